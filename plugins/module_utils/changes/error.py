"""The exception that a failed repair raises."""

from __future__ import annotations

from collections.abc import Sequence


class RepairError(Exception):
    """A repair cannot go on. The message names the cause."""

    #: What the step changed before it failed and did not roll back, in the form of `Writer.changes`.
    changes: Sequence[dict[str, str]] = ()
