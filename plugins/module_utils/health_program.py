"""The health program as it is installed: `health.main` under a supervisor."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence

from . import supervisor
from .node import CannotLook

#: Slurm kills its health check after 60 s, and then nobody learns why.
STALL = 30
_UNKNOWN = 3


def main(arguments: Sequence[str], defaults: Mapping[str, object], output: str = "") -> int:
    def work() -> int:
        from . import health  # In the child, which would otherwise copy every page of it from its parent.

        return health.main(arguments, defaults, output)

    try:
        return supervisor.run(work, STALL)
    except CannotLook as error:
        print(f"nodemend-health: {error}", file=sys.stderr)
        return _UNKNOWN
