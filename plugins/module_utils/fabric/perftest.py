"""Measure RDMA writes with ib_write_bw.

Its two ends meet over TCP and would serve anyone. So each talks only to its own listener over the loopback, and the
listeners pass that talk on through the run's signed connection.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Iterator

from .. import waiting
from ..areas.network import gids, selection
from ..areas.rdma.perftest import WRITE_BW
from ..formats import hostlist
from ..formats import perftest as report
from ..node import CannotLook, Node, answers
from ..system import hardware, nccl_env, rdma
from . import describe, wire
from .model import DEAD, LARGE_HANG, UNMEASURED
from .order import TRIES, Order, Pace, Result

#: Bytes in a message. The small one fits any MTU.
LARGE, SMALL = 65536, 512
_LOOPBACK = "127.0.0.1"
_POLL = 0.05
#: Soft-RoCE drops what it cannot queue, and with a short time-out a slow link would look dead.
_FOR_SOFTWARE = ("--tx-depth=4", "--qp-timeout=18")
_FOR_HARDWARE = ("--qp=2",)
#: On a lossless fabric only the class that jobs use is lossless.
_FROM_NCCL = {"NCCL_IB_TC": "--tclass", "NCCL_IB_SL": "--sl"}
_ZERO = Result(0, UNMEASURED, f"{WRITE_BW} gave a rate of zero")


class _LinkDown(CannotLook):
    pass


def _not_run(error: Exception) -> Result:
    return Result(0, DEAD if isinstance(error, _LinkDown) else UNMEASURED, str(error))


def _find(node: Node, link: str) -> tuple[rdma.Adapter, rdma.Port]:
    node.forget()
    for adapter in rdma.adapters(node):
        for port in adapter.ports:
            if describe.name_of(port) == link and port.active:
                return adapter, port
    raise _LinkDown(f"{link} is no longer active")


def _options(node: Node, adapter: rdma.Adapter, port: rdma.Port) -> Iterator[str]:
    yield from (f"--ib-dev={port.adapter}", f"--ib-port={port.number}", "--CPU-freq", "--cq-mod=1")
    if port.layer == selection.ETHERNET:
        slot = gids.fixed_slot(node)
        yield f"--gid-index={next((gid.slot for gid in gids.candidates(node, port)), 0) if slot is None else slot}"
    for name, option in _FROM_NCCL.items():
        setting = nccl_env.setting(node, name)
        if setting and (setting.number or 0) > 0:
            yield f"{option}={setting.number}"


def _move_near(node: Node, port: rdma.Port) -> None:
    """From the other socket, a fast adapter cannot reach its rate. This binds only the thread, and what it starts."""
    listed = rdma.attribute(node, f"{hardware.INFINIBAND}/{port.adapter}/device/local_cpulist")
    near = {int(each) for each in hostlist.expand(f"[{listed}]") if each.isdigit()} & os.sched_getaffinity(os.getpid())
    if near:
        os.sched_setaffinity(0, near)


@contextlib.contextmanager
def _running(node: Node, link: str, pace: Pace, arguments: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    """`timeout` ends it even if this process is killed."""
    adapter, port = _find(node, link)
    _move_near(node, port)
    program = node.which(WRITE_BW) or WRITE_BW
    command = ["timeout", "-s", "KILL", f"{pace.one_run + 1:.0f}", program, *_options(node, adapter, port), *arguments]
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**node.environ, "LC_ALL": "C", "PATH": ":".join(node.search_path)},
        start_new_session=True,
    )
    try:
        yield process
    finally:
        # No long wait follows: a process that is stuck in a driver ignores even SIGKILL.
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait(1)


def _ending(process: subprocess.Popen[bytes], seconds: float) -> answers.Result | None:
    printed = waiting.output(process, seconds)
    return printed and answers.Result(process.returncode, *map(answers.decode, printed))


def _pass_on(first: socket.socket, second: socket.socket, deadline: float) -> None:
    """Until either end closes."""
    poller, other = select.poll(), {first.fileno(): (first, second), second.fileno(): (second, first)}
    for each in (first, second):
        each.settimeout(wire.CONNECT_TIMEOUT)
        poller.register(each, select.POLLIN)
    with contextlib.suppress(OSError):
        while time.monotonic() < deadline:
            for descriptor, _ in poller.poll(1000 * _POLL):
                source, sink = other[descriptor]
                data = source.recv(4096)
                if not data:
                    return
                sink.sendall(data)


def _meet_server(server: subprocess.Popen[bytes], tcp_port: int, deadline: float) -> socket.socket:
    """It listens only until its first connection."""
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection((_LOOPBACK, tcp_port), wire.CONNECT_TIMEOUT)
        time.sleep(_POLL)
    ended = _ending(server, _POLL)
    raise CannotLook(f"the receiver's {WRITE_BW} did not start: {ended.complaint if ended else 'it hangs'}")


def _shared_options(pace: Pace, size: int, software: bool) -> list[str]:
    """Both ends must be given these alike. Only numbers travel, so that no node chooses another's options."""
    return [f"--size={size:d}", f"--duration={pace.seconds:d}", *(_FOR_SOFTWARE if software else _FOR_HARDWARE)]


def receive(node: Node, channel: wire.Channel, request: wire.Message) -> None:
    link, pace = request["link"], Pace(*request["pace"])
    arguments, deadline = _shared_options(pace, request["size"], request["software"]), time.monotonic() + pace.one_run
    with socket.create_server((_LOOPBACK, 0)) as unused:
        tcp_port = unused.getsockname()[1]
    try:
        with _running(node, link, pace, [*arguments, f"--port={tcp_port}"]) as server:
            with _meet_server(server, tcp_port, deadline) as local:
                channel.send({})
                _pass_on(channel.connection, local, deadline)
            _ending(server, 1)
    except (CannotLook, OSError) as error:
        channel.send({"result": _not_run(error)})


def _meet_client(client: subprocess.Popen[bytes], listener: socket.socket, deadline: float) -> socket.socket | None:
    listener.settimeout(_POLL)
    while client.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(socket.timeout):
            return listener.accept()[0]
    return None


def _result(ended: answers.Result | None, pace: Pace) -> Result:
    if ended is None:
        return Result(0, DEAD, f"{WRITE_BW} hung for {pace.one_run:g} s")
    found = report.parse(f"{ended.out}\n{ended.err}")
    if found is None:
        return Result(0, UNMEASURED, f"{WRITE_BW} failed: {ended.complaint}")
    if not found.messages:
        return Result(0, DEAD, "no message was acknowledged" if ended.ok else f"{WRITE_BW}: {ended.complaint}")
    return Result(found.gbps) if found.gbps else _ZERO


def _run(node: Node, order: Order, key: bytes, size: int) -> Result:
    pace, deadline = order.pace, time.monotonic() + order.pace.one_run
    software = _find(node, order.sender.link)[0].software
    request = {"do": "receive", "pace": pace, "link": order.receiver.link, "size": size, "software": software}
    with contextlib.ExitStack() as stack:
        try:
            channel = stack.enter_context(wire.connected(order.receiver.contact, key))
            channel.send(request)
            reply = channel.receive(pace.one_run + 1)
        except OSError as error:
            return Result(0, DEAD, f"no TCP connection, which NCCL needs too: {error}")
        if "result" in reply:
            return Result.of(reply)
        listener = stack.enter_context(socket.create_server((_LOOPBACK, 0)))
        arguments = [*_shared_options(pace, size, software), f"--port={listener.getsockname()[1]}", _LOOPBACK]
        client = stack.enter_context(_running(node, order.sender.link, pace, arguments))
        local = _meet_client(client, listener, deadline)
        if local:
            with local:
                _pass_on(channel.connection, local, deadline)
        return _result(_ending(client, max(deadline - time.monotonic(), _POLL)), pace)


def send(node: Node, order: Order, key: bytes) -> Result:
    try:
        for _ in range(TRIES):
            result = _run(node, order, key, LARGE)
            if result.symptom != UNMEASURED:
                break
        if result.symptom != DEAD:
            return result
        small = _run(node, order, key, SMALL)
    except (CannotLook, OSError) as error:
        return _not_run(error)
    # Even without a rate, messages that were counted have passed.
    if not small.symptom or small == _ZERO:
        return Result(0, LARGE_HANG, f"writes of {SMALL} bytes pass, and at {LARGE}: {result.detail}")
    return result
