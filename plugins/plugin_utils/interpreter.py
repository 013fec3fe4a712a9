"""Find a Python that is new enough. EL8 comes with 3.6, and ansible-core up to 2.16 prefers it to any other."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from typing import Any

#: Our own fact. Ansible's stays as it is, because the play's dnf and SELinux tasks need the system's Python.
FACT = "python_for_nodemend"
OLDEST = (3, 8)

_TOO_OLD = re.compile(r"SyntaxError|(?:requires|needs) (?:a minimum of )?Python")
_MISSING = re.compile(r"python[\d.]*['\u2019]?: (?:command )?(?:not found|No such file)")
_ANSIBLE_NEEDS = re.compile(r"requires (?:a minimum of )?Python(?:3 version)? 3\.(\d+)")
_PATH = re.compile(r"/[\w./+-]+")
_CANDIDATES = (
    *(f"python3.{minor}" for minor in range(20, OLDEST[1] - 1, -1)),
    "python3",
    "/usr/bin/python3",
    "/usr/libexec/platform-python",
)


def _failure_output(result: Mapping[str, Any]) -> str:
    """Empty if one of our modules ran and failed in the ordinary way."""
    printed = f"{result.get('module_stdout', '')} {result.get('module_stderr', '')}".strip()
    message = str(result.get("msg", ""))
    from_ansible = message if message.lower().startswith("ansible") else ""
    return f"{printed} {from_ansible}" if result.get("failed") else ""


def is_too_old(result: Mapping[str, Any]) -> bool:
    return bool(_TOO_OLD.search(_failure_output(result)))


def is_missing(result: Mapping[str, Any]) -> bool:
    return bool(_MISSING.search(_failure_output(result)))


def needed(result: Mapping[str, Any]) -> tuple[int, int]:
    """The oldest usable Python version. A recent ansible-core needs a newer one than we do."""
    asked = _ANSIBLE_NEEDS.search(_failure_output(result))
    return max(OLDEST, (3, int(asked[1]))) if asked else OLDEST


def search_command(least: tuple[int, int]) -> str:
    """A shell command that prints the path of the newest Python, if that is at least `least`.

    It ignores the login's PATH, because that Python would run as root and be written into the health program.
    """
    test = shlex.quote(f"import sys; sys.exit(sys.version_info < {least})")
    return (
        f"PATH=/usr/bin:/usr/local/bin; for name in {' '.join(_CANDIDATES)}; do "
        f'path=$(command -v $name) && "$path" -c {test} 2>/dev/null && echo "{FACT}=$path" && break; done; true'
    )


def first_installed_as_arguments() -> str:
    """A shell command that puts the newest Python in "$@", and starts none to ask for its version."""
    search = f"for name in {' '.join(_CANDIDATES)}; do command -v $name && break; done"
    return f'python=$(PATH=/usr/bin:/usr/local/bin; {search}); set -- "${{python:-python3}}"'


def plain_path(text: object) -> str | None:
    """The path comes from the node, and Ansible would evaluate it as a template and put it into a shell command."""
    return str(text) if _PATH.fullmatch(str(text)) else None


def found(printed: str) -> str | None:
    """The answer to `search_command`, among whatever else the login prints."""
    line = re.search(rf"{FACT}=(\S+)", printed)
    return plain_path(line[1]) if line else None


def advice(least: tuple[int, int]) -> str:
    return (
        f"this node has no Python {least[0]}.{least[1]} or later; install one (on EL8: `dnf install python3.11`), "
        "or name it in ansible_python_interpreter"
    )
