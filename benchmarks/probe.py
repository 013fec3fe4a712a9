"""The probe's size and peak memory, and its time against that of `nodemend check` on this machine."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support import pythons

RUNS = 7
BUDGET_MB = 40
#: A small parent of its own, since a child's peak starts from the size of the process that forked it.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def seconds(*argv: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def peak_mb(*argv: str | Path) -> float:
    return int(subprocess.check_output([sys.executable, "-S", "-c", PEAK, *argv])) * 1024 / 1e6


def main() -> int:
    nodemend = (sys.executable, "-m", "nodemend")
    with tempfile.TemporaryDirectory() as directory:
        probe = Path(directory, "probe.py")
        probe.write_bytes(subprocess.check_output([*nodemend, "probe"]))
        print(f"size: {probe.stat().st_size / 1000:.0f} kB")
        peaks = {python: peak_mb(python, probe) for python in (pythons.oldest(), pythons.newest())}
        for python, peak in peaks.items():
            print(f"peak memory on {python.name}: {peak:.0f} MB (budget {BUDGET_MB})")
        ratios = [seconds(sys.executable, probe) / seconds(*nodemend, "check") for _ in range(RUNS)]
        print(f"time: {statistics.median(ratios):.1f} times that of `nodemend check` (median of {RUNS} pairs)")
    return int(max(peaks.values()) >= BUDGET_MB)


if __name__ == "__main__":
    sys.exit(main())
