"""The health program as it is installed: `health.main` under a supervisor."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence

from . import health, supervisor
from .finding import Status, exit_code
from .node import CannotLook

#: Slurm kills its health check after 60 s, and then nobody learns why.
STALL = 30


def main(arguments: Sequence[str], defaults: Mapping[str, object], output: str = "") -> int:
    try:
        return supervisor.run(lambda: health.main(arguments, defaults, output), STALL)
    except CannotLook as error:
        print(f"nodemend-health: {error}", file=sys.stderr)
        return exit_code([Status.UNKNOWN])
