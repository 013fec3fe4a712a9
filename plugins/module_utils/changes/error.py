"""The one error of a repair."""

from __future__ import annotations

from collections.abc import Sequence


class RepairError(Exception):
    """A repair cannot go on. The message names the cause."""

    #: What the failed step has changed all the same, as `Writer.changes` lists it.
    changes: Sequence[dict[str, str]] = ()
