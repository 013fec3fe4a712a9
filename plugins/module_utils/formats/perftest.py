"""What ib_write_bw prints. Its table has kept its columns, while its JSON is malformed before release 24.01."""

from __future__ import annotations

import re
from typing import NamedTuple

_TABLE = re.compile(
    r"BW average\[(?P<unit>Gb|MB|MiB)/sec\].*\n(?:.*\n)*?"
    r" *[0-9]+[ \t]+(?P<messages>[0-9]+)[ \t]+\S+[ \t]+(?P<average>[0-9]+\.[0-9]+|-?nan|-?inf)\s"
)
#: Its `MB` is 2^20 bytes too.
_GBPS = {"Gb": 1, "MB": (8 << 20) / 1e9, "MiB": (8 << 20) / 1e9}
#: The partner did not acknowledge, or on RoCE did not answer ARP.
_NO_ANSWER = re.compile(r"Failed status 12\b|Failed to modify QP [0-9]+ to RTR")


class Report(NamedTuple):
    #: How many messages were acknowledged.
    messages: int
    #: 0 also if perftest has failed to estimate the processor's clock.
    gbps: float


def parse(output: str) -> Report | None:
    """None if the run failed for a reason of its own."""
    table = _TABLE.search(output)
    if table:
        average = float(table["average"]) if table["average"][0].isdigit() else 0
        return Report(int(table["messages"]), average * _GBPS[table["unit"]])
    return Report(0, 0) if _NO_ANSWER.search(output) else None
