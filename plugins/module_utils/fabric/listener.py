"""What runs on each node during the test. It obeys only requests signed with its run's key, and ends by itself."""

from __future__ import annotations

import contextlib
import errno
import os
import socket
import threading
import time
from collections.abc import Sequence
from typing import Callable

from .. import waiting
from ..node import CannotLook, Node
from ..system import rdma
from . import describe, perftest, tcp, wire
from .member import RDMA, Member
from .model import DEAD, UNMEASURED
from .order import Order, Pace, Result
from .wire import Message

#: Seconds after which it ends, whatever it is told.
LIFETIME = 2 * 3600
_MOST_CONNECTIONS = 64
_TICK = 0.2


def bind(tcp_ports: Sequence[int], address: str = "") -> socket.socket:
    """To the first of the ports that is free."""
    dual = not address and socket.has_dualstack_ipv6()
    for tcp_port in tcp_ports:
        try:
            family = socket.AF_INET6 if dual else socket.AF_INET
            return socket.create_server((address, tcp_port), family=family, backlog=128, dualstack_ipv6=dual)
        except OSError as error:
            hint = "; an earlier test's listener would end by itself" if error.errno == errno.EADDRINUSE else ""
            failure = CannotLook(f"cannot listen on TCP port {tcp_port}: {os.strerror(error.errno or 0)}{hint}")
    raise failure


class Listener:
    def __init__(
        self,
        node: Node,
        server: socket.socket,
        key: bytes,
        name: str,
        member: Member,
        jobs: Callable[[bool], list[str]],
    ) -> None:
        """`jobs(thorough)` says what has begun to use the node."""
        self.node, self.server, self.key, self.name, self.member, self.jobs = node, server, key, name, member, jobs
        self.stopped = threading.Event()
        #: The node that conducts the test, and when that claim runs out.
        self.conductor, self.claimed_until = "", 0.0
        self._deadline = 0.0
        self._busy: list[str] = []
        self._trial: waiting.Call[list[Result]] | None = None
        self._claiming, self._room = threading.Lock(), threading.Semaphore(_MOST_CONNECTIONS)

    def serve(self, patience: float) -> bool:
        """Until it is stopped, or has waited `patience` seconds for a first request. Returns whether it was stopped."""
        self.wait_at_least(patience)
        end_of_life = time.monotonic() + LIFETIME
        self.server.settimeout(_TICK)
        with self.server:
            while not self.stopped.is_set() and time.monotonic() < min(self._deadline, end_of_life):
                with contextlib.suppress(socket.timeout, ConnectionError):
                    connection = self.server.accept()[0]
                    if self._room.acquire(blocking=False):
                        threading.Thread(target=self._answer, args=(connection,), daemon=True).start()
                    else:
                        connection.close()
        return self.stopped.is_set()

    def wait_at_least(self, seconds: float) -> None:
        self._deadline = max(self._deadline, time.monotonic() + seconds)

    def _answer(self, connection: socket.socket) -> None:
        try:
            with connection, contextlib.suppress(OSError):
                channel = wire.greet(connection, self.key, self.name)
                request = channel.receive(wire.CONNECT_TIMEOUT)
                self.wait_at_least(request.get("patience", 0))
                if request["do"] == "receive":
                    self._receive(channel, request)
                    return
                channel.send(getattr(self, f"do_{request['do']}")(request))
                if request["do"] == "stop":
                    self.stopped.set()
        finally:
            self._room.release()

    def _receive(self, channel: wire.Channel, request: Message) -> None:
        pace = Pace(*request["pace"])
        self.wait_at_least(pace.one_turn)
        if self._busy:
            channel.send({"result": Result(0, UNMEASURED, f"{self.name} has a job")})
        elif pace.transport == RDMA:
            perftest.receive(self.node, channel, request)
        else:
            tcp.receive(channel, pace.seconds)

    def _send(self, order: Order) -> Result:
        if self._busy:
            return Result(0, UNMEASURED, f"{self.name} has a job")
        try:
            is_rdma = order.pace.transport == RDMA
            return perftest.send(self.node, order, self.key) if is_rdma else tcp.send(order, self.key)
        except Exception as error:  # To the partner, a connection that just closes would look like a dead link.
            return Result(0, UNMEASURED, f"nodemend crashed, which is a bug in it: {error!r}")

    def _both_ways(self, order: Order) -> list[Result]:
        there = self._send(order)
        if order.sender == order.receiver:
            return [there]
        try:
            request = {"do": "send", "order": order.reversed()}
            return [there, Result.of(wire.ask(order.receiver.contact, self.key, request, order.pace.one_way))]
        except wire.NoAnswer as error:
            return [there, Result(0, DEAD, f"no TCP connection: {error}")]

    def do_send(self, request: Message) -> Message:
        order = Order.from_json(request["order"])
        self.wait_at_least(order.pace.one_turn)
        return {"result": self._send(order)}

    def do_start(self, request: Message) -> Message:
        """Begin a trial and reply at once, so that a few connections can start thousands."""
        order = Order.from_json(request["order"])
        self._trial = waiting.Call(lambda: self._both_ways(order))
        return {}

    def do_collect(self, request: Message) -> Message:
        trial = self._trial
        return {"results": trial.result() if trial and trial.wait(request["seconds"]) else []}

    def do_report(self, request: Message) -> Message:
        """What has changed since the node described itself. A node that once had a job sends nothing more."""
        self._claim(request)
        self.node.forget()
        ours = [link.name for link in self.member.links if link.transport == RDMA == request["transport"]]
        try:
            self._busy = self._busy or self.jobs(request["thorough"])
            up = {describe.name_of(port) for port in rdma.ports(self.node) if port.active} if ours else set()
        except CannotLook as error:
            return {"trouble": str(error)}
        return {"jobs": self._busy, "down": [name for name in ours if name not in up]}

    def _claim(self, request: Message) -> None:
        if request.get("conductor"):
            self.conductor, self.claimed_until = request["conductor"], time.monotonic() + request["term"]

    def do_vote(self, request: Message) -> Message:
        """Follow this conductor, unless another's claim still holds."""
        with self._claiming:
            if self.conductor == request["conductor"] or time.monotonic() >= self.claimed_until:
                self._claim(request)
            return {"conductor": self.conductor, "member": self.member.to_json()}

    def do_forward(self, request: Message) -> Message:
        """Ask a node that the conductor cannot reach."""
        try:
            return wire.ask(wire.Contact(*request["contact"]), self.key, request["request"], wire.CONNECT_TIMEOUT)
        except wire.NoAnswer as error:
            return {"trouble": str(error)}

    def do_nothing(self, request: Message) -> Message:
        return {}

    #: It ends once the reply is sent.
    do_stop = do_nothing
