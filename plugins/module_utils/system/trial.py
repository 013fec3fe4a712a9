"""Do what a job does, through ctypes: register memory, start CUDA, run an all-reduce.

Each trial is a child process that names every call before it makes it. So a crash or a hang costs one answer, and
still says where it happened.
"""

from __future__ import annotations

import json
import os
import signal
import stat
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ..node import CannotLook, Node, remembered
from . import job, snippet

#: A trial may take as long as this many commands. Starting CUDA on eight cold GPUs can take most of a minute.
TIMEOUT_FACTOR = 8
_MARK = "nodemend-trial "
_LOG_LINES = 6

#: What every trial starts with. All imports come first, because `nobody` may be unable to read this Python.
_PRELUDE = r"""
import ctypes, json, mmap, os, resource, signal, sys
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
given = json.loads(sys.argv[1])
signal.signal(signal.SIGALRM, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
signal.setitimer(signal.ITIMER_REAL, given["seconds"])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

def say(**words):
    os.write(1, ("\nnodemend-trial " + json.dumps(words) + "\n").encode())

def finish(**words):
    say(done=True, **words)
    ctypes.CDLL(None).fflush(None)
    os._exit(0)  # The libraries' exit handlers can hang after a failure.

def load(*names):
    say(call="dlopen")
    for name in names:
        try:
            return ctypes.CDLL(name, use_errno=True)
        except OSError as error:
            failure = str(error)
    finish(error=failure)

def bind(library, name, result, *arguments):
    def call(*values):
        say(call=name)
        if not hasattr(library, name):
            finish(error="the library has no such function")
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
        return function(*values)
    return call

if "limit" in given:
    try:
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (given["limit"], given["limit"]))
    except (OSError, ValueError):
        finish(obstacle="this process may not raise its limit to that of a job; run as root")
if given["user"]:
    try:
        os.setgroups(given["groups"])
        os.setgid(given["user"])
        os.setuid(given["user"])
    except OSError as error:
        finish(obstacle="root cannot become an ordinary user here: " + error.strerror)
"""

_REGISTER = r"""
verbs = load("libibverbs.so", "libibverbs.so.1")
IBV_ACCESS_LOCAL_WRITE = 1

def pointer(name, *types):
    def call(*values):
        result = bind(verbs, name, c_void_p, *types)(*values)
        return result or finish(code=ctypes.get_errno(), error=os.strerror(ctypes.get_errno()))
    return call

count, registered = c_int(), []
devices = ctypes.cast(pointer("ibv_get_device_list", POINTER(c_int))(byref(count)), POINTER(c_void_p))
memory = mmap.mmap(-1, given["bytes"], mmap.MAP_PRIVATE)
address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
for device in devices[:count.value]:
    name = os.fsdecode(bind(verbs, "ibv_get_device_name", c_char_p, c_void_p)(device))
    if name in given["devices"]:
        say(device=name)
        context = pointer("ibv_open_device", c_void_p)(device)
        domain = pointer("ibv_alloc_pd", c_void_p)(context)
        register = pointer("ibv_reg_mr", c_void_p, c_void_p, c_size_t, c_int)
        region = register(domain, address, given["bytes"], IBV_ACCESS_LOCAL_WRITE)
        for undo, thing in (("ibv_dereg_mr", region), ("ibv_dealloc_pd", domain), ("ibv_close_device", context)):
            bind(verbs, undo, c_int, c_void_p)(thing)
        registered.append(name)
finish(registered=registered)
"""

#: The driver's own interface, so that no CUDA runtime is needed.
_START_CUDA = r"""
cuda = load("libcuda.so.1")

def cu(name, *types):
    def call(*values):
        code = bind(cuda, name, c_int, *types)(*values)
        if code:
            text = c_char_p()
            if hasattr(cuda, "cuGetErrorString"):
                cuda.cuGetErrorString(c_int(code), byref(text))
            finish(code=code, error=os.fsdecode(text.value or b"CUDA error %d" % code))
    return call

count, contexts = c_int(), []
cu("cuInit", c_uint)(0)
cu("cuDeviceGetCount", POINTER(c_int))(byref(count))
for ordinal in range(count.value):
    device, context = c_int(), c_void_p()
    say(device="GPU %d" % ordinal)
    cu("cuDeviceGet", POINTER(c_int), c_int)(byref(device), ordinal)
    cu("cuDevicePrimaryCtxRetain", POINTER(c_void_p), c_int)(byref(context), device)
    contexts.append(context)
say(device="", gpus=len(contexts))
"""

#: Rank r gives (r + 1) * (i + 1) at index i, so a missing rank or a misplaced block changes the sum.
_ALL_REDUCE = r"""
nccl = load(given["library"])
NCCL_SUM, NCCL_UINT32, LENGTH = 0, 3, 1 << 18
Vector = c_uint * LENGTH

def nc(name, *types):
    def call(*values):
        code = bind(nccl, name, c_int, *types)(*values)
        if code:
            nccl.ncclGetErrorString.restype = c_char_p
            finish(code=code, error=os.fsdecode(nccl.ncclGetErrorString(c_int(code))))
    return call

def times(factor):
    return Vector(*range(factor, factor * LENGTH + 1, factor))

def on_gpu(vector):
    address = c_uint64()
    cu("cuMemAlloc_v2", POINTER(c_uint64), c_size_t)(byref(address), ctypes.sizeof(vector))
    cu("cuMemcpyHtoD_v2", c_uint64, c_void_p, c_size_t)(address, vector, ctypes.sizeof(vector))
    return address.value

ranks, buffers = len(contexts), []
use, wait = cu("cuCtxSetCurrent", c_void_p), cu("cuCtxSynchronize")
communicators = (c_void_p * ranks)()
nc("ncclCommInitAll", POINTER(c_void_p), c_int, POINTER(c_int))(communicators, ranks, None)
for rank, context in enumerate(contexts):
    use(context)
    stream = c_void_p()
    cu("cuStreamCreate", POINTER(c_void_p), c_uint)(byref(stream), 0)
    buffers.append((on_gpu(times(rank + 1)), on_gpu(Vector()), stream))
    wait()
all_reduce = nc("ncclAllReduce", c_void_p, c_void_p, c_size_t, c_int, c_int, c_void_p, c_void_p)
nc("ncclGroupStart")()
for context, (source, target, stream), communicator in zip(contexts, buffers, communicators):
    use(context)
    all_reduce(source, target, LENGTH, NCCL_UINT32, NCCL_SUM, communicator, stream)
nc("ncclGroupEnd")()
expected, result, wrong = times(ranks * (ranks + 1) // 2), Vector(), []
for rank, (context, (_, target, _)) in enumerate(zip(contexts, buffers)):
    use(context)
    wait()
    cu("cuMemcpyDtoH_v2", c_void_p, c_uint64, c_size_t)(result, target, ctypes.sizeof(result))
    if bytes(result) != bytes(expected):
        at = next(index for index in range(LENGTH) if result[index] != expected[index])
        wrong.append("GPU %d has %d at index %d, where the sum is %d" % (rank, result[at], at, expected[at]))
for communicator in communicators:
    nc("ncclCommDestroy", c_void_p)(communicator)
finish(wrong=wrong)
"""

#: The user's settings stay, except those that would write to their files, open a port or join another job.
_QUIET = {
    "CUDA_CACHE_DISABLE": "1",
    "NCCL_DEBUG": "WARN",
    "NCCL_DEBUG_FILE": "/dev/stderr",
    "NCCL_TOPO_DUMP_FILE": "/dev/null",
    "NCCL_GRAPH_DUMP_FILE": "/dev/null",
    "NCCL_RAS_ENABLE": "0",
    "NCCL_COMM_BLOCKING": "1",
}
_ALONE = 'os.environ.pop("NCCL_COMM_ID", None)\n'


class Outcome(NamedTuple):
    #: The last function that was called. Empty if the child could not even be killed, and so told nothing.
    call: str
    #: Why it did not succeed, in words that follow the function's name. Empty if it did.
    failure: str
    hung: bool
    #: All that the child said, later words over earlier ones.
    said: Mapping[str, Any]
    #: What the libraries printed first. NCCL names the cause, and then each function that it fails in.
    log: list[str]

    @property
    def code(self) -> int | None:
        return self.said.get("code")

    def __str__(self) -> str:
        device = f" on {self.said['device']}" if self.said.get("device") else ""
        return f"{self.call or 'the trial'}{device} {self.failure}"


def _is_roots_own(node: Node, path: str) -> bool:
    """Whether only root can have put this file here."""
    while True:
        status = node.stat(path)
        if status is None or status.st_uid or (status.st_mode & 0o022 and not status.st_mode & stat.S_ISVTX):
            return False
        if path == "/":
            return True
        path = os.path.dirname(path)


def changes_user(node: Node, libraries: Iterable[str]) -> bool:
    """Root bypasses limits and modes, and must not run what a user could write. In a container, root is the job."""
    if not job.is_real_root(node):
        return False
    return not (job.is_engine_container(node) and all(_is_roots_own(node, path) for path in libraries))


def _device_groups(node: Node) -> list[int]:
    """A site may keep its devices for a group, which its users then have."""
    found = map(node.stat, (*node.glob("/dev/nvidia*"), *node.glob("/dev/infiniband/*")))
    return sorted({each.st_gid for each in found if each and each.st_gid and each.st_mode & 0o066 == 0o060})


def _run(node: Node, source: str, loads: Iterable[str], **given: object) -> Outcome:
    seconds = TIMEOUT_FACTOR * node.timeout
    user = snippet.NOBODY if changes_user(node, loads) else None
    arguments = json.dumps({"seconds": seconds, "user": user, "groups": _device_groups(node), **given})
    late = f"did not return within {seconds:g} s"
    try:
        result = node.execute(snippet.command(node, _PRELUDE + source, arguments), seconds + node.timeout, _QUIET)
    except CannotLook as error:
        if error.__cause__:
            raise
        return Outcome("", f"{late}, and is stuck in the kernel", True, {}, [])
    lines = [line for line in f"{result.out}\n{result.err}".splitlines() if line.strip()]
    said = {key: it for line in lines if line.startswith(_MARK) for key, it in json.loads(line[len(_MARK) :]).items()}
    log = list(dict.fromkeys(line for line in lines if not line.startswith(_MARK)))[:_LOG_LINES]
    if "obstacle" in said or "call" not in said:
        raise CannotLook(said.get("obstacle") or f"the trial did not start: {result.complaint}")
    if said.get("done"):
        return Outcome(said["call"], f"failed: {said['error']}" if "error" in said else "", False, said, log)
    if result.rc == -signal.SIGALRM:
        return Outcome(said["call"], late, True, said, log)
    if result.rc == -signal.SIGKILL:
        raise CannotLook(f"the trial was killed in {said['call']}, perhaps for lack of memory")
    ending = f"crashed ({signal.strsignal(-result.rc)})" if result.rc < 0 else f"ended it with exit code {result.rc}"
    return Outcome(said["call"], ending, False, said, log)


def register(node: Node, library: str, devices: Iterable[str], amount: int, limit: int | None) -> Outcome:
    """Pin `amount` bytes on each device in turn, under `limit`, or with None under this process's own."""
    under = {} if limit is None else {"limit": limit}
    return _run(node, _REGISTER, [library], devices=list(devices), bytes=amount, **under)


@remembered
def start_cuda(node: Node, libcuda: str) -> Outcome:
    """Make a context on each GPU."""
    return _run(node, _START_CUDA + "finish()", [libcuda])


def all_reduce(node: Node, libcuda: str, libnccl: str) -> Outcome:
    """Sum 1 MiB over all the GPUs, from one process. `said["wrong"]` lists those that end up with another sum."""
    return _run(node, _ALONE + _START_CUDA + _ALL_REDUCE, [libcuda, libnccl], library=libnccl)
