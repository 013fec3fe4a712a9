"""Reads torchrun's summary of a failed worker, which is spread over several lines."""

import re

from nodemend.diagnose import lines

#: The signature of an entry's line with the rank. The other lines may be repeats of another host's, which are not read.
RANK_LINE = "roster.torchrun_worker"
REACH = 4000
ROOT_CAUSE = re.compile(
    r"Root Cause \(first observed failure\):\n.*\n.*\n"
    r".*host +: (?P<host>[\w.-]+)\n.*rank +: (?P<worker>\d{1,7}) .*\n.*exitcode +: (?P<code>-?\d+) .*"
)
LINES_ABOVE = 4
# In srun's words. A watchdog ends the ranks that wait with signal 6, and torchrun the bystanders with 15.
CRASHES = {
    "-4": "Illegal instruction",
    "-7": "Bus error",
    "-8": "Floating point exception",
    "-9": "Killed",
    "-11": "Segmentation fault",
}


def root_cause(chunk: bytes, start: int) -> dict[str, str]:
    """The host, rank and crash of the entry whose rank is on the line at `start`, if it failed first on its host."""
    above = chunk[max(0, start - REACH) : start].splitlines()[-LINES_ABOVE:]
    from_here = chunk[start : start + REACH].splitlines()[:2]
    found = ROOT_CAUSE.search("\n".join(map(lines.message, above + from_here)))
    if not found or found["host"].startswith("localhost"):
        return {}
    return {"host": found["host"], "worker": found["worker"], "crash": CRASHES.get(found["code"], "")}
