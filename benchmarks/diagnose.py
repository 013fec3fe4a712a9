"""Measure `nodemend diagnose`: its time against grep's in the same run, its peak memory, and its start-up.

The input is built from the recorded H200 logs, with new host names, ranks, pids and pointers in every copy, so that
remembering whole lines would not help. It ends with one failure, which every run must find. Memory is that of the
reader and its workers together. Exits 1 on a missed target.
"""

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from support import job_logs

LOGS = Path(__file__).parents[1] / "tests/fixtures/logs/h200"
DIAGNOSE = [sys.executable, "-m", "nodemend", "diagnose", "--format", "json"]
GB = 10**9
HOSTS, GPUS, CULPRIT = 512, 8, 2501
MAX_RATIO, MAX_MEGABYTES, MAX_START = 1.5, 150, 0.5
FAILURE = b"gpu007:9:9 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"
LITERALS = [
    *("NCCL WARN", "Failed to open libibverbs", "ibv_reg_mr", "ibv_create_qp", "ibv_create_cq", "ibv_modify_qp"),
    *("Got completion", "posix_fallocate", "shared memory segment", "stub library", "system not yet initialized"),
    *("version mismatch", "out of memory", "Duplicate GPU", "no socket interface", "Connection closed", "NVRM: Xid"),
    *("IO_PAGE_FAULT", "could not select device driver", "Watchdog caught"),
]


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: bytes


def job(size: int, pattern: str, hosts: int = HOSTS) -> Iterator[bytes]:
    text = b"".join(path.read_bytes() for path in sorted(LOGS.glob(pattern))).replace(b"%", b"%%")
    text = re.sub(rb"gpu01:\d+:\d+ \[0\]", b"gpu%(host)03d:%(pid)d:%(pid)d [%(gpu)d]", text)
    text = re.sub(
        rb"comm 0x\w+ rank \d+ (n[rR]anks) \d+", rb"comm 0x%%(pid)x rank %%(rank)d \1 %d" % (hosts * GPUS), text
    )
    text = text.replace(b"busId 60", b"busId %(gpu)d0")
    for copy in itertools.count():
        rank = copy % (hosts * GPUS)
        output = text % {b"host": rank // GPUS, b"gpu": rank % GPUS, b"rank": rank, b"pid": 1000 + copy}
        yield output
        if (size := size - len(output)) <= 0:
            break
    yield FAILURE


def one_silent_rank(size: int) -> Iterator[bytes]:
    """Under srun's labels, every rank connects its channels and trains, and then all but one time out."""
    ranks = job_logs.Job(HOSTS * GPUS, GPUS, "srun")
    *start, waiting = job_logs.silent_rank(ranks, CULPRIT)
    yield ranks.text(start).encode()
    channel = "NCCL INFO Channel 00/0 : {0}[0] -> {1}[0] [send] via NET/IB/1/GDRDMA"
    channels = ranks.text([[ranks.nccl(rank, channel.format(rank, ranks.next_host(rank))) for rank in ranks.ranks]])
    for step in itertools.count():
        steps = "".join(f"{rank:4}: step {step} loss {1 / (step + rank + 1):.6f}\n" for rank in ranks.ranks)
        yield (output := (channels + steps).encode())
        if (size := size - len(output)) <= 0:
            break
    yield ranks.text([waiting]).encode()


def repeats() -> Iterator[bytes]:
    for pid in range(10**6):
        yield b"gpu007:%d:9 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed\n" % pid


def one_line() -> Iterator[bytes]:
    return (output.replace(b"\n", b" ") for output in job(GB, "*.log"))


def megabytes_of(pid: int) -> float:
    """A process and its children, with shared pages counted once. ru_maxrss would include the benchmark's own."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    except OSError:
        return 0
    return (int(own[1]) if own else 0) * 1024 / 10**6 + sum(map(megabytes_of, map(int, children)))


def run(command: list[str], feed: Iterable[bytes] = (), weigh: bool = False) -> Run:
    """Weighing the memory slows the command, so a run is either timed or weighed."""
    peak, done = 0.0, threading.Event()

    def watch(pid: int) -> None:
        nonlocal peak
        while weigh and not done.wait(0.05):
            peak = max(peak, megabytes_of(pid))

    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, bufsize=1 << 20)
        assert child.stdin
        threading.Thread(target=watch, args=[child.pid]).start()
        with child.stdin:
            child.stdin.writelines(feed)
        usage = os.wait4(child.pid, 0)[2]
        wall = time.perf_counter() - start
        done.set()
        output.seek(0)
        return Run(wall, usage.ru_utime + usage.ru_stime, peak, output.read())


def diagnosed(source: str, feed: Iterable[bytes] = (), weigh: bool = False) -> Run:
    result = run([*DIAGNOSE, source], feed, weigh)
    found = json.loads(result.output)
    names_culprit = [suspect["rank"] for suspect in found["suspects"]] == [CULPRIT]
    if not (names_culprit or any(cause["area"] == "memlock" for cause in found["causes"])):
        sys.exit("the planted failure was not found")
    return result


def against_grep(title: str, output: Iterable[bytes], rounds: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        log, literals = Path(folder, "job.log"), Path(folder, "literals")
        with log.open("wb") as file:
            file.writelines(output)
            os.fsync(file)  # Or the kernel would still be writing it out during the first rounds.
        literals.write_text("\n".join(LITERALS) + "\n")
        pairs = [(run(["grep", "-c", "-F", "-f", str(literals), str(log)]), diagnosed(str(log))) for _ in range(rounds)]
        megabytes = diagnosed(str(log), weigh=True).megabytes
    grep, ours = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    ratios = [second.wall / first.wall for first, second in pairs]
    print(
        f"{title}: {ours.wall:.2f} s against grep's {grep.wall:.2f} s, ratio {ours.wall / grep.wall:.2f} "
        f"(single rounds {min(ratios):.2f} to {max(ratios):.2f}, CPU time {ours.cpu / grep.cpu:.2f}), "
        f"{megabytes:.0f} MB"
    )
    return ours.wall <= MAX_RATIO * grep.wall and megabytes < MAX_MEGABYTES


def piped(title: str, feed: Iterable[bytes]) -> bool:
    result = diagnosed("-", feed, weigh=True)
    print(f"{title}: {result.megabytes:.0f} MB, {result.cpu:.1f} s of CPU time")
    return result.megabytes < MAX_MEGABYTES


def start_up(rounds: int) -> bool:
    best = min(run([*DIAGNOSE, str(LOGS / "wrong-ifname.log")]) for _ in range(rounds))
    print(f"a short log: {best.wall:.2f} s")
    return best.wall < MAX_START


def cases(rounds: int) -> dict[str, Callable[[], bool]]:
    return {
        "short": lambda: start_up(3 * rounds),
        "healthy": lambda: against_grep("1 GB, 512 healthy hosts", job(GB, "healthy-*.log"), rounds),
        "failing": lambda: against_grep("1 GB, 16 failing hosts", job(GB, "*.log", hosts=16), rounds),
        "worst": lambda: against_grep("1 GB, 512 failing hosts", job(GB, "*.log"), rounds),
        "silent": lambda: against_grep("1 GB, 512 hosts and one silent rank", one_silent_rank(GB), rounds),
        "repeats": lambda: piped("a million repeats of one warning", repeats()),
        "line": lambda: piped("one line of 1 GB", one_line()),
        "huge": lambda: piped("10 GB through a pipe", job(10 * GB, "healthy-*.log")),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=cases(1), nargs="+", default=list(cases(1)))
    parser.add_argument("--rounds", type=int, default=3, help="timings are the best of this many")
    arguments = parser.parse_args()
    met = [cases(arguments.rounds)[name]() for name in arguments.only]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
