"""The file of a saved plan: JSON, in which hosts with the same work share an entry. docs/plans.md describes it."""

from __future__ import annotations

import json
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils.changes import atomic
from ...module_utils.formats import bounds
from ...module_utils.formats.text import error_line
from ...module_utils.policy import Policy, PolicyError
from .. import shape
from . import variables, work
from .work import Work

KIND, FORMAT = "nodemend plan", 1
MAX_BYTES = 64 << 20
_TOO_LARGE = f"it is larger than the limit of {MAX_BYTES >> 20} MiB"
#: How far into a file its kind is looked for, before the file is replaced.
_HEAD = 4096


class BadPlan(ValueError):
    """A plan cannot be read or written. The message is one line."""

    def __init__(self, message: str) -> None:
        super().__init__(error_line(message))


@dataclass(frozen=True)
class SavedPlan:
    saved_at: str
    salt: str
    #: The variables of the dry run's command line; see `variables.options`.
    options: Mapping[str, Any]
    work: Mapping[str, Work]
    #: For each other host of the dry run, why there is no work for it.
    no_work: Mapping[str, str]


def hosts_by_value(values: Mapping[str, Any]) -> list[tuple[list[str], Any]]:
    groups: dict[str, tuple[list[str], Any]] = {}
    for host, value in values.items():
        groups.setdefault(json.dumps(value, sort_keys=True), ([], value))[0].append(host)
    return list(groups.values())


def _dump(plan: SavedPlan) -> bytes:
    document = {
        "kind": KIND,
        "format": FORMAT,
        "saved_at": plan.saved_at,
        "options": plan.options,
        "work": [{"hosts": hosts, **each} for hosts, each in hosts_by_value(plan.work)],
        "no_work": [{"hosts": hosts, "why": why} for hosts, why in hosts_by_value(plan.no_work)],
        "salt": plan.salt,
    }
    return f"{json.dumps(document, indent=2)}\n".encode()


def _is_replaceable(path: str) -> bool:
    """An empty file, as from mktemp, or an earlier plan, even a damaged one."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        head = file.read(_HEAD)
    return not head or f'"{KIND}"' in head.decode(json.detect_encoding(head), "replace")


def destination(path: str) -> str:
    """The file that `write` would replace. Raises `BadPlan` if it could not, or must not."""
    real = os.path.realpath(os.path.expanduser(path))
    directory = os.path.dirname(real)
    try:
        if path.endswith("/") or os.path.isdir(real):
            raise BadPlan(f"cannot save the plan as {path}: that names a directory")
        if not os.path.isdir(directory):
            raise BadPlan(f"cannot save the plan as {path}: there is no directory {directory}")
        if os.path.lexists(real) and not _is_replaceable(real):
            raise BadPlan(f"{path} is there already and is not a plan, so it is kept; choose another name")
        # Only trying shows a read-only file system, or a name that is too long.
        with open(atomic.draft_of(real), "ab"):
            os.unlink(atomic.draft_of(real))
    except OSError as error:
        raise BadPlan(f"cannot save the plan as {path}: {error.strerror}") from None
    return real


def _mode_for(path: str) -> int:
    if os.path.exists(path):
        return stat.S_IMODE(os.stat(path).st_mode)
    umask = os.umask(0o077)
    os.umask(umask)
    return 0o666 & ~umask


def write(plan: SavedPlan, path: str) -> None:
    """If this fails, the file is as it was."""
    real, data = destination(path), _dump(plan)
    if len(data) > MAX_BYTES:
        raise BadPlan(f"cannot save the plan as {path}: {_TOO_LARGE}; save one for each group of hosts")
    try:
        atomic.replace(real, data, _mode_for(real))
    except OSError as error:
        raise BadPlan(f"cannot save the plan as {path}: {error.strerror}") from None


def _document(path: str) -> Any:
    real = os.path.expanduser(path)
    if os.path.exists(real) and not os.path.isfile(real):
        raise BadPlan(f"the plan {path} is not a regular file")
    try:
        with open(real, "rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise bounds.OverLimit(_TOO_LARGE)
        return bounds.from_json(data)
    except OSError as error:
        raise BadPlan(f"cannot read the plan {path}: {error.strerror}") from None
    except bounds.OverLimit as error:
        raise BadPlan(f"cannot read the plan {path}: {error}") from None
    except ValueError as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise BadPlan(f"{path} is damaged, or is not a plan: it is not valid JSON{where}") from None


def _require_known_format(document: Any, path: str) -> None:
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise BadPlan(f"{path} is not a plan; save one with `nodemend repair --dry-run --save-plan FILE`")
    if not isinstance(document.get("format"), int):
        raise BadPlan(f"the plan {path} is damaged: its `format` is not a whole number")
    if document["format"] != FORMAT:
        raise BadPlan(
            f"{path} has format {document.get('format')!r}, and this nodemend reads format {FORMAT}; "
            "apply it with the release that saved it, or save it again"
        )


def _problem_with_options(options: Mapping[str, Any]) -> str | None:
    """They go to Ansible as variables, so a plan may have only those that a dry run would have saved."""
    try:
        allowed = variables.options(Policy(options))
    except PolicyError as error:
        return f"in its options, {error}"
    refused = [name for name, value in options.items() if name not in allowed or not variables.is_inert(value)]
    return f"its options may not set {refused[0]} to that" if refused else None


def _problem(document: Mapping[str, Any]) -> str | None:
    def has_hosts(entry: Any) -> bool:
        return isinstance(entry, dict) and shape.is_lines(entry.get("hosts"))

    if not shape.has_text(document, "saved_at", "salt") or not document["salt"].isalnum():
        return "it lacks its time or its salt"
    if not shape.is_list_of(document.get("work"), lambda entry: has_hosts(entry) and work.is_valid(entry)):
        return "its `work` is malformed"
    if not shape.is_list_of(document.get("no_work"), lambda entry: has_hosts(entry) and shape.has_text(entry, "why")):
        return "its `no_work` is malformed"
    hosts = [host for entry in (*document["work"], *document["no_work"]) for host in entry["hosts"]]
    if len(hosts) != len(set(hosts)):
        return "it lists a host twice"
    if not isinstance(document.get("options"), dict):
        return "its `options` are malformed"
    return _problem_with_options(document["options"])


def read(path: str) -> SavedPlan:
    document = _document(path)
    _require_known_format(document, path)
    problem = _problem(document)
    if problem:
        raise BadPlan(f"the plan {path} is damaged: {problem}")
    work_by_host = {}
    for entry in document["work"]:
        work_by_host.update(dict.fromkeys(entry.pop("hosts"), entry))
    no_work = {host: entry["why"] for entry in document["no_work"] for host in entry["hosts"]}
    return SavedPlan(document["saved_at"], document["salt"], document["options"], work_by_host, no_work)
