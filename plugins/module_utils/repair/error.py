"""The one error of a repair."""

from __future__ import annotations


class RepairError(Exception):
    """A repair cannot go on. The message names the cause."""
