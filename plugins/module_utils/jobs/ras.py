"""Ask the RAS port of a running job on this node, with the rights of the job's owner.

Every NCCL job on a node listens on the same port, and the kernel hands a connection to any of them. So an answer counts
only if a process of this job holds the other end.
"""

from __future__ import annotations

import contextlib
import ipaddress
import json
import os
import re
import socket
import struct
import time
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

from ..node import CannotLook, Node
from . import as_user, ras_status
from .model import Job, Laggard, Ras

PORT = 28028
#: Seconds between the two questions.
INTERVAL = 5.0
#: NCCL waits 5 s for a silent rank, and gives a whole report up after 10.
_PATIENCE = 20.0
_LARGEST_REPORT = 64 << 20
_CONNECTIONS = 32
_LISTENING = "0A"


class _Socket(NamedTuple):
    address: str
    port: int
    peer_port: int
    state: str
    inode: str


def _sockets() -> Iterator[_Socket]:
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with contextlib.suppress(FileNotFoundError), open(table) as file:
            for words in (line.split() for line in list(file)[1:]):
                address, port = words[1].split(":")
                raw = b"".join(struct.pack("=I", int(word, 16)) for word in re.findall(".{8}", address))
                peer_port = int(words[2].partition(":")[2], 16)
                yield _Socket(str(ipaddress.ip_address(raw)), int(port, 16), peer_port, words[3], words[9])


def _processes(job: Job) -> dict[str, int]:
    """The job's, each with the port that its environment gives RAS."""
    found = {}
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as file:
            variables = {name: value for name, _, value in (each.partition(b"=") for each in file.read().split(b"\0"))}
            if variables.get(b"SLURM_JOB_ID", b"").decode("latin-1") in job.numbers:
                port = variables.get(b"NCCL_RAS_ADDR", b"").rpartition(b":")[2]
                found[pid] = int(port[:5]) if port.isdigit() else PORT
    return found


def _held(pids: dict[str, int]) -> set[str]:
    """The inodes of their sockets."""
    held = set()
    for pid in pids:
        with contextlib.suppress(OSError):
            for number in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    held.update(re.findall(r"^socket:\[([0-9]+)\]", os.readlink(f"/proc/{pid}/fd/{number}")))
    return held


def _receive(connection: socket.socket, deadline: float, one_line: bool) -> str:
    received = bytearray()
    while not (one_line and received.endswith(b"\n")):
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        piece = connection.recv(1 << 16)
        if not piece:
            break
        received += piece
        if len(received) > _LARGEST_REPORT:
            raise CannotLook(f"its report is larger than {_LARGEST_REPORT >> 20} MiB")
        if time.monotonic() > deadline:
            raise socket.timeout
    return received.decode(errors="replace")


def _report(listener: _Socket, pids: dict[str, int]) -> ras_status.Status:
    deadline = time.monotonic() + _PATIENCE
    family = socket.AF_INET6 if ":" in listener.address else socket.AF_INET
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(listener.address, listener.address)
    # A stopped process still takes connections and never greets, so another one is tried.
    is_shared = False
    for _ in range(_CONNECTIONS):
        with socket.socket(family) as connection:
            connection.settimeout(_PATIENCE)
            connection.connect((address, listener.port))
            connection.sendall(b"CLIENT PROTOCOL 2\n")
            try:
                greeting = _receive(connection, min(deadline, time.monotonic() + _PATIENCE / 10), one_line=True)
            except socket.timeout:
                if time.monotonic() < deadline:
                    continue
                raise
            if not greeting.startswith("SERVER PROTOCOL"):
                raise CannotLook(f"what listens on port {listener.port} is not NCCL")
            ours = (listener.port, connection.getsockname()[1])
            if _held(pids).isdisjoint(each.inode for each in _sockets() if (each.port, each.peer_port) == ours):
                is_shared = True
                continue
            # A release without JSON answers with an error, and then reports in text.
            connection.sendall(b"SET FORMAT json\n")
            _receive(connection, deadline, one_line=True)
            connection.sendall(b"VERBOSE STATUS\n")
            return ras_status.parse(_receive(connection, time.monotonic() + _PATIENCE, one_line=False))
    if is_shared:
        raise CannotLook(f"another job answers on port {listener.port}; give each job its own NCCL_RAS_ADDR")
    raise socket.timeout


def _ask_twice(job: Job) -> Iterator[bytes]:
    pids = _processes(job)
    if not pids:
        raise CannotLook("no process of the job can be seen")
    held, ports = _held(pids), set(pids.values())
    listeners = (each for each in _sockets() if each.state == _LISTENING and each.port in ports and each.inode in held)
    listener = next(listeners, None)
    if listener is None:
        raise CannotLook(
            f"the job does not listen on port {min(ports)}: its NCCL is older than 2.24 or has not started, "
            "RAS is off, or another user's job has the port"
        )
    try:
        first = _report(listener, pids)
        time.sleep(INTERVAL)
        second = _report(listener, pids)
    except socket.timeout:
        raise CannotLook(f"port {listener.port} did not answer within {_PATIENCE:g} s") from None
    yield json.dumps(asdict(ras_status.compare(first, second, INTERVAL))).encode()


def ask(job: Job) -> Ras:
    try:
        answer = json.loads(b"".join(as_user.stream(job.owner, lambda: _ask_twice(job), 5 * _PATIENCE + INTERVAL)))
    except CannotLook as error:
        return Ras("silent", str(error))
    return Ras(**{**answer, "laggards": [Laggard(**each) for each in answer["laggards"]]})


def addresses(node: Node) -> list[str]:
    """This node's."""
    found = re.findall(r"-- ([0-9.]+)\n +/32 host LOCAL", node.read("/proc/net/fib_trie") or "")
    packed = re.findall("^[0-9a-f]{32}", node.read("/proc/net/if_inet6") or "", re.MULTILINE)
    return list(dict.fromkeys([*found, *(str(ipaddress.ip_address(bytes.fromhex(each))) for each in packed)]))
