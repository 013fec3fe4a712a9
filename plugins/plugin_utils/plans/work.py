"""One host's work as a plan keeps it: what its dry run showed, and fingerprints of what a dry run hides."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Dict

from ...module_utils.finding import Disruption
from ...module_utils.formats.fingerprint import fingerprint
from ...module_utils.policy import Policy
from .. import shape
from . import variables

Work = Dict[str, Any]
_DISRUPTIONS = tuple(map(str, Disruption))


def _is_the_sites(item: Mapping[str, Any]) -> bool:
    return str(item["id"]).startswith("site.")


def _item(item: Mapping[str, Any], salt: str) -> dict[str, Any]:
    return {
        **{key: item[key] for key in ("id", "text", "role", "disruption", "steps", "writes")},
        "deferred": item["held"],
        "parameters": variables.kept(item["params"], salt, may_show=not _is_the_sites(item)),
    }


def _change(change: Mapping[str, str]) -> dict[str, Any]:
    """With a line of the file for each line of the diff, for the reviewer's sake."""
    return {**change, "diff": change["diff"].splitlines()} if "diff" in change else dict(change)


def paths(changes: Iterable[Mapping[str, Any]]) -> list[str]:
    return list(dict.fromkeys(change["path"] for change in changes if "path" in change))


def writes(changes: Sequence[Mapping[str, str]], state: Mapping[str, Any]) -> Work:
    """The part of the work that is the roles'."""
    return {"changes": list(map(_change, changes)), "files": state["files"]}


def of_dry_run(
    plan: Mapping[str, Any], changes: Sequence[Mapping[str, str]], state: Mapping[str, Any], policy: Policy, salt: str
) -> Work:
    """`plan` is from the step `begin`, `changes` are the roles', and `state` is from the module `saved_plan`."""
    return {
        "disruption": plan["disruption"],
        "unfinished": state["unfinished"],
        "items": [_item(item, salt) for item in plan["items"]],
        **writes(changes, state),
        "policy": variables.binding(policy, salt),
    }


def site_roles(roles: Iterable[Mapping[str, Any]], plan: Mapping[str, Any], salt: str) -> dict[str, str]:
    """The files of those of the site's roles that the plan runs, to be compared like its variables."""
    planned = {item["id"] for item in plan["items"]}
    digests = {name: role["digest"] for role in roles for name in role["ids"] if name in planned}
    return {f"the role of {name}": fingerprint(digest, salt) for name, digest in digests.items()}


def approval(work: Work) -> dict[str, object]:
    """As `maintenance_approved` takes it."""
    ids = [item["id"] for item in work["items"] if item["writes"]]
    return {"ids": ids, "disruption": work["disruption"], "why": "it is not in the saved plan"}


def _is_item(item: Any) -> bool:
    return (
        shape.has_text(item, "id", "text", "disruption")
        and item["disruption"] in _DISRUPTIONS
        and shape.is_lines(item.get("steps"))
        and isinstance(item.get("writes"), bool)
        and isinstance(item.get("deferred", False), (str, type(None)))
        and {"role", "parameters"} <= item.keys()
    )


def _is_change(change: Any) -> bool:
    return (
        shape.has_text(change, "summary")
        and isinstance(change.get("path", ""), str)
        and shape.is_lines(change.get("diff", []))
    )


def _is_unfinished_run(run: Any) -> bool:
    return shape.has_text(run, "run", "task") and shape.is_lines(run.get("ids")) and "failed" in run


def is_valid(work: Any) -> bool:
    return (
        shape.has_text(work, "disruption")
        and work["disruption"] in _DISRUPTIONS
        and (work.get("unfinished", False) is None or _is_unfinished_run(work.get("unfinished")))
        and shape.is_list_of(work.get("items"), _is_item)
        and shape.is_list_of(work.get("changes"), _is_change)
        and all(isinstance(work.get(key), dict) for key in ("files", "policy"))
        and shape.is_lines(work.get("only", []))
    )
