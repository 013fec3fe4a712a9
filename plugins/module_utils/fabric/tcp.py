"""Measure one TCP stream. The receiver counts, because what the sender has written may still be in a queue."""

from __future__ import annotations

import contextlib
import select
import socket
import struct
import time

from . import wire
from .model import DEAD, LARGE_HANG
from .order import Order, Result

_CHUNK = 1 << 20
#: Close with a reset, so that what is still queued for a slow link does not spoil the next measurement.
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_STALLED = Result(0, LARGE_HANG, "the connection opened, and stalled at the first full-sized packet")


def _flood(connection: socket.socket, seconds: float) -> None:
    """Until the receiver reports."""
    zeros, deadline, poller = bytes(_CHUNK), time.monotonic() + seconds, select.poll()
    poller.register(connection, select.POLLIN | select.POLLOUT)
    connection.setblocking(False)
    while time.monotonic() < deadline and all(events == select.POLLOUT for _, events in poller.poll(100)):
        with contextlib.suppress(BlockingIOError):
            connection.send(zeros)


def send(order: Order, key: bytes) -> Result:
    """The greeting and the reply are the small messages."""
    target = order.receiver.contact._replace(addresses=[order.receiver.address])
    has_answered = False
    try:
        with wire.connected(target, key, small=False) as channel:
            channel.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
            channel.send({"do": "receive", "pace": order.pace})
            reply = channel.receive(wire.CONNECT_TIMEOUT)
            if "result" in reply:
                return Result.of(reply)
            has_answered = True
            _flood(channel.connection, order.pace.one_run)
            return Result.of(channel.receive(wire.CONNECT_TIMEOUT))
    except OSError as error:
        if has_answered and isinstance(error, socket.timeout):
            return _STALLED  # So badly that the receiver's report did not come back either.
        return Result(0, DEAD, f"{'the stream broke off' if has_answered else 'no TCP connection'}: {error}")


def _count(connection: socket.socket, seconds: float) -> Result:
    buffer, total = bytearray(_CHUNK), 0
    connection.settimeout(wire.CONNECT_TIMEOUT)
    try:
        first = connection.recv_into(buffer)
    except socket.timeout:
        return _STALLED
    started = now = time.monotonic()
    with contextlib.suppress(socket.timeout):
        while now < started + seconds:
            connection.settimeout(started + seconds - now)
            size = connection.recv_into(buffer)
            if not size:
                raise ConnectionResetError
            total, now = total + size, time.monotonic()
    return Result((total or first) * 8 / max(seconds, now - started) / 1e9)


def receive(channel: wire.Channel, seconds: float) -> None:
    channel.send({})
    channel.send({"result": _count(channel.connection, seconds)})
    # Closing now would send a reset, which could overtake the result.
    poller = select.poll()
    poller.register(channel.connection, select.POLLHUP)
    poller.poll(1000 * wire.CONNECT_TIMEOUT)
