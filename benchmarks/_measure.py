"""Time a command and its memory, and print a figure beside its target."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

BIN = Path(sys.executable).parent
#: A small parent of its own, since a child's peak starts from the size of the process that forked it.
_PARENT = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
seconds, cpu = time.perf_counter() - start, used.ru_utime + used.ru_stime
print(seconds, cpu, used.ru_maxrss * 1024 / 1e6, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    #: Of the command and all that it waited for.
    cpu: float
    #: Of the largest process.
    peak_mb: float


def measure(*argv: str | Path, codes: Sequence[int] = (0,)) -> Cost:
    done = subprocess.run([sys.executable, "-S", "-c", _PARENT, *argv], capture_output=True, text=True, check=True)
    *figures, code = done.stdout.split()
    if int(code) not in codes:
        raise SystemExit(f"{' '.join(map(str, argv))} exited {code}, so its time means nothing:\n{done.stderr}")
    return Cost(*map(float, figures))


def in_turns(rounds: int, contenders: Mapping[str, Callable[[], Cost]]) -> dict[str, Cost]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all of them."""
    runs = [{name: run() for name, run in contenders.items()} for _ in range(rounds)]
    costs = {name: Cost(*map(statistics.median, zip(*(run[name] for run in runs), strict=True))) for name in contenders}
    for name, cost in costs.items():
        print(f"  {name:34} {cost.seconds:7.2f} s {cost.cpu:7.2f} s CPU {cost.peak_mb:5.0f} MB", flush=True)
    return costs


def judge(what: str, figure: float, *, at_most: float | None = None, at_least: float | None = None) -> None:
    met = figure <= at_most if at_most is not None else figure >= (at_least or 0)
    target = f"at most {at_most:g}" if at_most is not None else f"at least {at_least:g}"
    print(f"{what}: {figure:.2f} (target: {target}, {'met' if met else 'MISSED'})", flush=True)
