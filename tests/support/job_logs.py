"""Logs of constructed jobs in which one rank or host is at fault, worded as NCCL 2.21 and PyTorch 2.4 word them."""

import itertools
import json
import random
from dataclasses import dataclass

ADAPTERS = ("mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3")
STAMP = "2026-03-03T10:00:00.000000001Z"

#: What each launcher puts around a rank's line.
LAUNCHERS = {
    "bare": lambda job, rank, line: line,
    "srun": lambda job, rank, line: f"{rank:4}: {line}",
    "srun and torchrun": lambda job, rank, line: f"{rank // job.per_host}: [default{rank % job.per_host}]:{line}",
    "torchrun": lambda job, rank, line: f"[default{rank % job.per_host}]:{line}",
    "mpirun": lambda job, rank, line: f"[1,{rank}]<stdout>:{line}",
    "prterun": lambda job, rank, line: f"[prterun-gpu001-4711@1,{rank}]<stderr>: {line}",
    "ray": lambda job, rank, line: f"\x1b[36m(Worker pid={job.pid(rank)}, ip={job.address(rank)})\x1b[0m {line}",
    "pdsh": lambda job, rank, line: f"{job.host(rank)}: {line}",
    "compose": lambda job, rank, line: f"trainer-{rank // job.per_host}  | {line}",
    "kubectl": lambda job, rank, line: f"[pod/trainer-{rank // job.per_host}/main] {STAMP} {line}",
    "journald": lambda job, rank, line: f"Mar 03 10:00:00 {job.host(rank)} python[{job.pid(rank)}]: {line}",
    "cri": lambda job, rank, line: f"{STAMP} stdout F {line}",
    "docker": lambda job, rank, line: json.dumps({"log": line + "\n", "stream": "stdout", "time": STAMP}),
}


@dataclass
class Job:
    size: int
    per_host: int
    launcher: str = "bare"

    @property
    def ranks(self):
        return range(self.size)

    def host(self, rank):
        return f"gpu{rank // self.per_host + 1:03}"

    def address(self, rank):
        return "10.0.{}.{}".format(*divmod(rank // self.per_host + 11, 250))

    def pid(self, rank):
        return 5000 + rank % self.per_host  # Hosts that booted together give out the same pids.

    def others(self, rank):
        return [other for other in self.ranks if other != rank]

    def elsewhere(self, rank):
        return [other for other in self.ranks if self.host(other) != self.host(rank)]

    def next_host(self, rank):
        return (rank + self.per_host) % self.size

    def nccl(self, rank, message):
        return rank, f"{self.host(rank)}:{self.pid(rank)}:{self.pid(rank) + 70} [{rank % self.per_host}] {message}"

    def comm(self, rank, stage, size=None):
        gpu, size = rank % self.per_host, size or self.size
        where = f"rank {rank % size} nranks {size} cudaDev {gpu} nvmlDev {gpu} busId {gpu + 1}b000"
        return self.nccl(rank, f"NCCL INFO comm 0x55{rank:04x} {where} commId 0x1c2d - Init {stage}")

    def setup(self, rank, adapters=ADAPTERS, version="2.21.5"):
        using = "".join(f" [{number}]{name}:1/IB" for number, name in enumerate(adapters))
        messages = [
            f"Bootstrap : Using eth0:{self.address(rank)}<0>",
            f"NCCL version {version}+cuda12.4",
            f"NET/IB : Using{using} [RO]; OOB eth0:{self.address(rank)}<0>" if using else "NET/IB : No device found.",
            f"Using network {'IB' if using else 'Socket'}",
        ]
        return [self.nccl(rank, f"NCCL INFO {message}") for message in messages]

    def start(self, odd=None, **setup):
        """A whole start-up, in which the host of rank `odd` has another `setup`."""
        is_odd = lambda rank: odd is not None and self.host(rank) == self.host(odd)  # noqa: E731
        return [
            [line for rank in self.ranks for line in self.setup(rank, **setup if is_odd(rank) else {})],
            [self.comm(rank, "START") for rank in self.ranks],
            [self.comm(rank, "COMPLETE") for rank in self.ranks],
            [(0, "step 100 loss 2.31")],
        ]

    def torch(self, rank, message, second=0):
        return rank, f"[rank{rank}]:[E303 10:{second // 60:02}:{second % 60:02}.1 ProcessGroupNCCL.cpp:607] {message}"

    def timeout(self, rank, work=8812, second=600):
        caught = f"WorkNCCL(SeqNum={work}, OpType=ALLREDUCE, Timeout(ms)=600000) ran for 600012 milliseconds"
        counts = f"at work: {work}, last enqueued NCCL work: {work + rank % 3}, last completed NCCL work: {work - 1}."
        return [
            self.torch(rank, f"[Rank {rank}] Watchdog caught collective operation timeout: {caught}", second),
            self.torch(rank, f"[PG 0 Rank {rank}] Exception (either an error or timeout) detected {counts}", second),
            (rank, "terminate called after throwing an instance of 'c10::DistBackendError'"),
        ]

    def retries(self, rank, peer, adapter="mlx5_1"):
        status = f"status=12 opcode=129 len=47104 vendor err 129 (Send) hca {adapter}"
        message = f"NET/IB : Got completion from peer {self.address(peer)}<4{rank:04}> with {status}"
        return self.nccl(rank, f"transport/net_ib.cc:1698 NCCL WARN {message}")

    def closed(self, rank, peer):
        message = f"socketProgress: Connection closed by remote peer {self.host(peer)}.example.org<4{rank:04}>"
        return self.nccl(rank, f"misc/socket.cc:50 NCCL WARN {message}")

    def text(self, phases):
        """Within a phase, ranks write in any order, and each keeps its own."""
        order = random.Random(self.size).sample(self.ranks, self.size)
        lines = [line for phase in phases for line in sorted(phase, key=lambda line: order[line[0]])]
        return "".join(LAUNCHERS[self.launcher](self, rank, line) + "\n" for rank, line in lines)


def timeouts(job, ranks):
    return [line for rank in ranks for line in job.timeout(rank)]


def dead_port(job, rank):
    """Its neighbours on the ring cannot reach it, nor it them, and the rest wait."""
    neighbours = {job.next_host(rank), (rank - job.per_host) % job.size}
    errors = [job.retries(other, rank) for other in neighbours]
    errors += [job.retries(rank, job.next_host(rank))] if len(neighbours) > 1 else []
    return [*job.start(), errors, timeouts(job, set(job.others(rank)) - neighbours)]


def dead_process(job, rank):
    """Each host loses the one before it, all the way round."""
    chain = [(rank + step) % job.size for step in range(0, job.size, job.per_host)]
    return [*job.start(), [job.closed(later, earlier) for earlier, later in itertools.pairwise(chain)]]


def silent_rank(job, rank):
    return [*job.start(), timeouts(job, job.others(rank))]


def rank_behind(job, rank):
    return [*job.start(), timeouts(job, job.others(rank)) + job.timeout(rank, work=8811)]


def rank_told_to_dump(job, rank):
    told = (
        f"[PG ID 0 PG GUID 0(default_pg) Rank {rank}] Received a dump signal due to a collective timeout from rank 0."
    )
    counts = "Last enqueued NCCL work: 8811, last completed NCCL work: 8811."
    return [*silent_rank(job, rank), [job.torch(rank, f"{told} {counts}", 601)]]


def never_joined(job, rank):
    return [job.start()[0], [job.comm(other, "START") for other in job.others(rank)]]


def stuck_joining(job, rank):
    return [*job.start()[:2], [job.comm(other, "COMPLETE") for other in job.others(rank)]]


def own_error(job, rank):
    error = [(rank, f"[rank{rank}]: Traceback (most recent call last):"), (rank, f"[rank{rank}]: FlangeError: loose")]
    return [*job.start(), error, timeouts(job, job.others(rank)[:3])]


def first_by_time(job, rank):
    lines = [job.torch(each, "FlangeError: loose", 0 if each == rank else 30 + each % 7) for each in job.ranks]
    return [*job.start(), lines]


def node_fault(job, rank):
    error = job.nccl(rank, "misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory")
    return [*job.start()[:2], [error], [job.closed(other, rank) for other in job.elsewhere(rank)[:5]]]


def missing_adapter(job, rank):
    return job.start(rank, adapters=[name for name in ADAPTERS if name != "mlx5_1"])


def on_sockets(job, rank):
    return job.start(rank, adapters=[])


def other_nccl(job, rank):
    return job.start(rank, version="2.20.5")
