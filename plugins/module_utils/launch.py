"""Start a module's work in a supervised child, from Ansible's wrapper or from a bundle."""

from __future__ import annotations

import importlib
import json
import os
import signal
import sys
from typing import Callable, NoReturn

from . import supervisor
from .formats.text import redacted
from .node import CannotLook

#: In a bundle: the JSON of the validated `params`, `check_mode` and `diff`. Otherwise AnsibleModule has those.
request: str | None = None


def supervised(main: Callable[[], int | None]) -> NoReturn:
    if sys.version_info < (3, 8):  # noqa: UP036  Python 3.7 gets this far, and would fail in the middle of a step.
        sys.exit("nodemend needs Python 3.8 or later")
    # A lost connection must not stop a step half-way.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # A hardened root's umask would reach the tools that we run, and hide what they write from users' jobs.
    os.umask(0o022)
    try:
        sys.exit(supervisor.run(main))
    except CannotLook as error:
        print(json.dumps({"failed": True, "msg": redacted(str(error))}))
        sys.exit(1)


def from_bundle(module: str, given: str) -> NoReturn:
    """The child imports the module. It would otherwise copy every page of it from its parent."""
    global request
    request = given
    supervised(lambda: importlib.import_module(module).main())
