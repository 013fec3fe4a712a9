"""How the nodes of one test talk: a request and a reply on each TCP connection, both signed with the run's key.

The listener speaks first, so nothing is ever sent to another program. The key does not travel, and a request is good
for one connection to one node.
"""

from __future__ import annotations

import contextlib
import errno
import hmac
import json
import os
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Dict, NamedTuple

Message = Dict[str, Any]
#: Seconds for a connection and its greeting. A lost SYN is sent again after one second, and after three.
CONNECT_TIMEOUT = 5
_GREETING = b"nodemend-fabric-1 "
_LONGEST_LINE = 1 << 17
#: Orders go in segments of this size, so that they get through where the MTU is wrong.
_SMALL_SEGMENT = 536


class NoAnswer(OSError):
    """The message says what happened instead."""


class NotListening(NoAnswer):
    """The machine answers, but no listener of this run does."""


class Contact(NamedTuple):
    name: str
    addresses: Sequence[str]
    #: The ports on which it may listen.
    tcp_ports: Sequence[int]


def read_line(connection: socket.socket, seconds: float) -> bytes:
    """Takes nothing beyond the line, because traffic may follow it."""
    line, deadline = b"", time.monotonic() + seconds
    while not line.endswith(b"\n"):
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        waiting = connection.recv(4096, socket.MSG_PEEK)
        if not waiting or len(line) > _LONGEST_LINE:
            raise NotListening("the connection was closed")
        line += connection.recv(waiting.find(b"\n") + 1 or len(waiting))
    return line[:-1]


class Channel:
    """One connection. A signature covers the listener's name and all that was said before, with both nonces."""

    def __init__(self, connection: socket.socket, key: bytes, name: str, greeting: bytes) -> None:
        self.connection = connection
        self._said = hmac.new(key, f"{name}\n".encode() + greeting, "sha256")

    def _sign(self, body: bytes) -> bytes:
        self._said.update(b"\n" + body)
        return self._said.hexdigest().encode()

    def send(self, message: Mapping[str, Any]) -> None:
        body = json.dumps({**message, "nonce": os.urandom(8).hex()}).encode()
        self.connection.settimeout(CONNECT_TIMEOUT)
        self.connection.sendall(self._sign(body) + b" " + body + b"\n")

    def receive(self, seconds: float) -> Message:
        signature, _, body = read_line(self.connection, seconds).partition(b" ")
        if not hmac.compare_digest(signature, self._sign(body)):
            raise NotListening("it belongs to another run")
        message: Message = json.loads(body)
        del message["nonce"]
        return message


def greet(connection: socket.socket, key: bytes, name: str) -> Channel:
    """The listener's side."""
    greeting = _GREETING + os.urandom(16).hex().encode()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.settimeout(CONNECT_TIMEOUT)
    connection.sendall(greeting + b"\n")
    return Channel(connection, key, name, greeting)


def _open(address: str, tcp_port: int, key: bytes, name: str, small: bool) -> Channel:
    family, kind, _, _, target = socket.getaddrinfo(address, tcp_port, type=socket.SOCK_STREAM)[0]
    with contextlib.ExitStack() as unless_greeted:
        connection = unless_greeted.enter_context(socket.socket(family, kind))
        if small:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, _SMALL_SEGMENT)
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(CONNECT_TIMEOUT)
        connection.connect(target)
        try:
            greeting = read_line(connection, CONNECT_TIMEOUT)
        except socket.timeout:
            raise NotListening("it accepts a connection and says nothing") from None
        if not greeting.startswith(_GREETING):
            raise NotListening("another program listens there")
        unless_greeted.pop_all()
    return Channel(connection, key, name, greeting)


@contextlib.contextmanager
def connected(contact: Contact, key: bytes, small: bool = True) -> Iterator[Channel]:
    """To the first of the contact's addresses that greets."""
    failure = NoAnswer("it has no address")
    for address in contact.addresses:
        for tcp_port in contact.tcp_ports:
            try:
                channel = _open(address, tcp_port, key, contact.name, small)
            except (ConnectionError, NotListening) as error:
                failure = NotListening(f"{address} port {tcp_port}: {error.strerror or error}")
                continue
            except OSError as error:
                why = "a route discards its packets" if error.errno == errno.EINVAL else error.strerror or error
                if not isinstance(failure, NotListening):
                    failure = NoAnswer(f"{address} port {tcp_port}: {why}")
                break
            with channel.connection:
                yield channel
            return
    raise failure


def ask(contact: Contact, key: bytes, request: Mapping[str, Any], seconds: float) -> Message:
    """Raises `NoAnswer` if there is no reply within `seconds` of connecting."""
    try:
        with connected(contact, key) as channel:
            channel.send(request)
            return channel.receive(seconds)
    except NoAnswer:
        raise
    except ConnectionError as error:
        raise NotListening(error.strerror) from None
    except OSError as error:
        raise NoAnswer(error.strerror or f"no reply within {seconds:g} s") from None
