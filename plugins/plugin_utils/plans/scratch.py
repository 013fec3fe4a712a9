"""What the tasks of one run hand to each other about a plan, in files that Ansible removes when it ends.

Variables would not do: the roles register nothing, facts may go to a cache, and a plan must not be templated.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from typing import Any

from ansible import constants

#: The topics. For the whole run: the plan's salt. For each host: its work in the plan, or why the plan has none; the
#: module calls and the changes of its dry run so far; and that dry run as it was before a drain.
SALT, WORK, CALLS, CHANGES, BEFORE_DRAIN = "salt", "work", "calls", "changes", "before-drain"


def _directory() -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, "nodemend-plan")


def _path(topic: str, host: str) -> str:
    # An inventory name may hold anything.
    return os.path.join(_directory(), f"{topic}-{hashlib.sha256(host.encode()).hexdigest()}")


def reset() -> None:
    """One playbook may import the repair twice."""
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(_directory())
    os.mkdir(_directory(), 0o700)


def put(topic: str, value: object, host: str = "") -> None:
    with open(_path(topic, host), "w", encoding="utf-8") as file:
        json.dump(value, file)


def get(topic: str, host: str = "") -> Any:
    """None if nothing was put there."""
    try:
        with open(_path(topic, host), encoding="utf-8") as file:
            return json.load(file)
    except FileNotFoundError:
        return None


def extend(topic: str, items: Iterable[object], host: str) -> None:
    put(topic, [*(get(topic, host) or ()), *items], host)


def pop(topic: str, host: str = "") -> Any:
    value = get(topic, host)
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_path(topic, host))
    return value
