"""Names and headers for the files that are nodemend's own."""

from __future__ import annotations

import os
from collections.abc import Iterable

HEADER = "# Written by nodemend. `nodemend undo` takes it back.\n"


def last_name(others: Iterable[str], topic: str, suffix: str = ".conf") -> str:
    """A name for our drop-in that sorts after all `others`, so that it wins. Our own earlier one is reused."""
    ours = f"nodemend-{topic}{suffix}"
    last = max((os.path.basename(other) for other in others), default="")
    if last.endswith(ours):
        return last
    if last < f"zz-{ours}":
        return f"zz-{ours}"
    longer = "z" * (len(last) - len(last.lstrip("z")) + 1) + f"-{ours}"
    return longer if longer > last else f"{last}-{ours}"
