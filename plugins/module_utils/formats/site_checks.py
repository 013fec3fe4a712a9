"""Read `nodemend_site_checks`. The reader also accepts its own output."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, Callable, NamedTuple

from . import values

AREA = "site"
#: In place of a command, where the policy is shown or stored.
WITHHELD = "********"
_ID = "[a-z0-9_]{1,64}"
_EXAMPLE = "{id: scratch, command: mountpoint -q /scratch}"


class SiteCheck(NamedTuple):
    """One entry. docs/areas/site.md says what each key means."""

    id: str
    command: str
    severity: str = "fault"
    summary: str | None = None
    advice: str | None = None
    role: str | None = None
    #: A role that does not say what it needs is taken to need an empty node.
    disruption: str = "drain"
    timeout: int | None = None
    fail_codes: list[int] | None = None
    expensive: bool = False
    drains: bool = True
    in_job: bool = True

    @property
    def finding(self) -> str:
        return f"{AREA}.{self.id}"


def is_finding(name: str) -> bool:
    """Whether a site could have given a check this finding id."""
    return bool(re.fullmatch(rf"{AREA}\.{_ID}", name))


def _id(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(_ID, value.strip()):
        raise ValueError(f"give a name of at most 64 lower-case letters, digits and _, without `{AREA}.`")
    return value.strip()


def _command(value: object) -> str:
    if isinstance(value, bool):
        raise ValueError("YAML read it as true or false; put it in quotes")
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("give a shell command, as text")
    return str(value)


def _prose(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("give text; YAML needs quotes around one that holds `: `")
    return " ".join(value.split())


def _role(value: object) -> str:
    if not re.fullmatch(r"[\w/][\w./-]*", values.line(value), re.ASCII):
        raise ValueError("give the name of one role")
    if values.line(value).startswith("nodemend.gpu."):
        raise ValueError("give a role of the site's; nodemend's own follow from its own checks")
    return values.line(value)


def _codes(value: object) -> list[int]:
    codes = [values.at_least(1, 255)(code) for code in values.words([value] if isinstance(value, int) else value)]
    if not codes:
        raise ValueError("give at least one exit code")
    return codes


_READERS: dict[str, Callable[[object], Any]] = {
    "id": _id,
    "command": _command,
    "severity": values.one_of("fault", "warn"),
    "summary": _prose,
    "advice": _prose,
    "role": _role,
    "disruption": values.one_of("none", "restart", "drain", "reboot"),
    "timeout": values.at_least(1, 86400),
    "fail_codes": _codes,
    "expensive": values.boolean,
    "drains": values.boolean,
    "in_job": values.boolean,
}


def _entry(given: object) -> dict[str, Any]:
    """No message repeats a value, because a slip in YAML can put a command anywhere."""
    if not isinstance(given, Mapping):
        raise ValueError(f"give a mapping such as {_EXAMPLE}")
    entry = {}
    for key, value in given.items():
        if key not in _READERS:
            named = f"`{key}`" if re.fullmatch(r"[\w-]{1,20}", str(key)) else "one of its keys"
            raise ValueError(f"{named} is not known; the keys are {', '.join(_READERS)}")
        try:
            if value is not None and value != "":
                entry[str(key)] = _READERS[key](value)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None
    for key in ("id", "command"):
        if key not in entry:
            raise ValueError(f"`{key}` is missing")
    if entry.get("expensive") and "role" in entry:
        raise ValueError("an expensive check takes no `role`, because a repair asks its check again at every step")
    return entry


def read(value: object) -> list[dict[str, Any]]:
    listed = values._structure(value)
    if not isinstance(listed, (list, tuple)):
        raise ValueError(f"give a list such as [{_EXAMPLE}]")
    entries: dict[str, dict[str, Any]] = {}
    for number, given in enumerate(listed, 1):
        name = given.get("id") if isinstance(given, Mapping) else None
        which = f"check {number}" + (f" ({name})" if re.fullmatch(r"[\w. -]{1,64}", str(name or "")) else "")
        try:
            entry = _entry(given)
        except ValueError as error:
            raise ValueError(f"{which}: {error}") from None
        if entry["id"] in entries:
            raise ValueError(f"{which}: an earlier check has the same id")
        entries[entry["id"]] = entry
    return list(entries.values())


def commands(policy: Mapping[str, Any]) -> dict[str, str]:
    """By the checks' ids. This and the two below take a policy in JSON."""
    return {entry["id"]: entry["command"] for entry in _entries(policy)}


def with_commands(policy: Mapping[str, Any], known: Mapping[str, str]) -> dict[str, Any]:
    """Each check with its command from `known`, if that has one."""
    entries = [{**entry, "command": known.get(entry["id"], entry["command"])} for entry in _entries(policy)]
    return {**policy, "nodemend_site_checks": entries} if entries else dict(policy)


def without_commands(policy: Mapping[str, Any]) -> dict[str, Any]:
    """A command may hold a password."""
    return with_commands(policy, dict.fromkeys(commands(policy), WITHHELD))


def _entries(policy: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
    return policy.get("nodemend_site_checks") or ()
