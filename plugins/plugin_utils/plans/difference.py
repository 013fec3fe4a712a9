"""How a host's work differs from what a plan has for it. With any difference the host is left alone."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils.finding import Disruption
from ...module_utils.formats.text import first_few
from ...module_utils.maintenance.plan import REPAIR
from .work import Work, paths

Change = Mapping[str, Any]
#: playbooks/tasks/planned_turn.yml knows this failure by these words.
OUTDATED = "the host changed while it was drained for the saved plan"
_LINES_SHOWN, _DIFFERENCES_SHOWN = 4, 8


def _value(name: str, values: Mapping[str, Any]) -> str:
    if name not in values:
        return "at its default"
    return values[name] if isinstance(values[name], str) else json.dumps(values[name])


def _in_policy(planned: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for name in sorted({*planned, *now}):
        if planned.get(name) != now.get(name):
            was, it_is = _value(name, planned), _value(name, now)
            is_hidden = any(each.startswith("fingerprint ") for each in (was, it_is))
            yield f"{name} has changed" if is_hidden else f"{name} was {was}, and is {it_is}"


def _key(change: Change) -> tuple[str, str | None]:
    return change["summary"], change.get("path")


def _named(change: Change) -> str:
    summary, path = str(change["summary"]), change.get("path", "")
    return summary if path in summary else f"{summary} ({path})"


def _gone(planned: Work, now: Work) -> list[Change]:
    still_due = set(map(_key, now["changes"]))
    return [change for change in planned["changes"] if _key(change) not in still_due]


def _left_by_this_work(planned: Work, run: Mapping[str, Any]) -> bool:
    """Whether the unfinished run was doing what the plan says, and was only interrupted."""
    ids = {item["id"] for item in planned["items"] if not item["deferred"]}
    ids |= set(planned["unfinished"]["ids"] if planned["unfinished"] else ())
    may_take_node_out = planned["disruption"] in ("drain", "reboot") or planned["unfinished"] is not None
    return may_take_node_out and run["task"] == REPAIR and not run["failed"] and set(run["ids"]) <= ids


def _is_begun(planned: Work, now: Work, in_place: Sequence[Change]) -> bool:
    """Whether nodemend has itself done a part of the work, so that only the rest can be expected."""
    gone, run = _gone(planned, now), now["unfinished"]
    was_interrupted = run is not None and run != planned["unfinished"] and _left_by_this_work(planned, run)
    return (bool(gone) or was_interrupted) and set(map(_key, gone)) <= set(map(_key, in_place))


def _in_unfinished_run(planned: Work, now: Work) -> Iterator[str]:
    """Finishing a run gives the node back to its scheduler, which is work too."""
    run = now["unfinished"]
    if run is None and planned["unfinished"] is not None:
        yield f"run {planned['unfinished']['run']} has been finished"
    elif run != planned["unfinished"] and not _left_by_this_work(planned, run):
        yield f"run {run['run']} has {'failed, and ' if run['failed'] else ''}left the node out of service"


def _in_item(planned: Mapping[str, Any], now: Mapping[str, Any], is_begun: bool) -> Iterator[str]:
    name = now["id"]
    if now["deferred"] and not planned["deferred"]:
        yield f"{name} must now wait, since {now['deferred']}"
    elif planned["deferred"] and not now["deferred"]:
        yield f"{name} was to wait, and would now go ahead"
    elif planned["writes"] != now["writes"] and not (is_begun and planned["writes"]):
        yield f"the files of {name} would {'now' if now['writes'] else 'no longer'} be written"

    was, it_is = (Disruption.named(each["disruption"]) for each in (planned, now))
    if it_is > was or (it_is < was and not is_begun):
        yield f"the disruption of {name} was {was}, and is {it_is}"
    has_new_step = not set(now["steps"]) <= set(planned["steps"])
    if has_new_step or (now["steps"] != planned["steps"] and not is_begun):
        before, after = (", ".join(each["steps"]) or "no step" for each in (planned, now))
        yield f"{name} needed {before}, and needs {after}"

    if now["role"] != planned["role"]:
        yield f"the role for {name} was {planned['role']}, and is {now['role']}"
    # A remedy that is half done is worded differently. What it still writes is compared all the same.
    if not is_begun and now["text"] != planned["text"]:
        yield f'the remedy for {name} was "{planned["text"]}", and is "{now["text"]}"'
    elif not is_begun and now["parameters"] != planned["parameters"]:
        yield f"the parameters of {name} have changed"


def _in_items(planned: Work, now: Work, is_begun: bool) -> Iterator[str]:
    before, after = ({item["id"]: item for item in each["items"]} for each in (planned, now))
    for name, item in after.items():
        if name in before:
            yield from _in_item(before[name], item, is_begun)
        else:
            yield f"{name} is new"
    if not is_begun:
        yield from (f"{name} is no longer to be repaired" for name in before if name not in after)


def _lines_only_in(diff: Sequence[str], other: Sequence[str]) -> str:
    lines = [f"`{line}`" for line in diff if line not in other and not line.startswith("@@")]
    return first_few(lines, _LINES_SHOWN)


def _in_diff(planned: Change, now: Change) -> str:
    before, after = planned.get("diff", ()), now.get("diff", ())
    lost, gained = _lines_only_in(before, after), _lines_only_in(after, before)
    parts = [f"{words} {lines}" for words, lines in (("has lost", lost), ("has gained", gained)) if lines]
    return f"the diff of {now.get('path')} {' and '.join(parts) or 'has moved'}"


def in_changes(planned: Work, now: Work, is_begun: bool = False) -> Iterator[str]:
    alike = {_key(change): change for change in planned["changes"]}
    for change in now["changes"]:
        if _key(change) not in alike:
            yield f"it would now {_named(change)}"
        elif change not in planned["changes"]:
            yield _in_diff(alike[_key(change)], change)
    if not is_begun:
        yield from (f"it would no longer {_named(change)}" for change in _gone(planned, now))
    for path in paths(now["changes"]):
        if path in paths(planned["changes"]) and now["files"].get(path) != planned["files"].get(path):
            yield f"{path} has changed"


def between(planned: Work, now: Work, in_place: Sequence[Change] = ()) -> list[str]:
    """Causes come before their effects. `in_place` lists the changes that nodemend has made on the host."""
    is_begun = _is_begun(planned, now, in_place)
    found = [
        *_in_policy(planned["policy"], now["policy"]),
        *_in_unfinished_run(planned, now),
        *_in_items(planned, now, is_begun),
        *in_changes(planned, now, is_begun),
    ]
    if not found and Disruption.named(now["disruption"]) > Disruption.named(planned["disruption"]):
        return [f"the disruption was {planned['disruption']}, and is {now['disruption']}"]
    return found


def listed(differences: Sequence[str]) -> str:
    rest = len(differences) - _DIFFERENCES_SHOWN
    return "; ".join(differences[:_DIFFERENCES_SHOWN]) + (f"; and {rest} more" if rest > 0 else "")
