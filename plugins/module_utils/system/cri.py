"""Ask containerd's CRI plugin for the configuration that it runs with.

This is the one gRPC call behind `crictl info`, made directly because few nodes have crictl and none has a gRPC library.
"""

from __future__ import annotations

import io
import json
import struct
from collections.abc import Iterator
from typing import IO, Any

from ..node import Node, recorded

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DATA, _HEADERS, _RESET, _SETTINGS, _GO_AWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
_END_STREAM, _END_HEADERS = 1, 4
_INITIAL_WINDOW_SIZE, _WINDOW = 4, 1 << 24
#: gRPC's five-byte prefix, then `StatusRequest{verbose: true}`.
_REQUEST = b"\x00\x00\x00\x00\x02\x08\x01"
_PREFIX = 5
_INFO_FIELD = 2


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def _request(api: str) -> bytes:
    headers = {
        ":method": "POST",
        ":scheme": "http",
        ":path": f"/runtime.{api}.RuntimeService/Status",
        ":authority": "localhost",
        "content-type": "application/grpc",
        "te": "trailers",
    }
    literals = "".join(f"\0{len(name):c}{name}{len(value):c}{value}" for name, value in headers.items())
    return (
        _PREFACE
        + _frame(_SETTINGS, 0, 0, struct.pack(">HI", _INITIAL_WINDOW_SIZE, _WINDOW))
        + _frame(_WINDOW_UPDATE, 0, 0, struct.pack(">I", _WINDOW))
        + _frame(_HEADERS, _END_HEADERS, 1, literals.encode())
        + _frame(_DATA, _END_STREAM, 1, _REQUEST)
    )


def _reply(stream: IO[bytes]) -> bytes:
    """The response message. An error has none, so its trailers need no decoding."""
    body = b""
    while len(head := stream.read(9)) == 9:
        kind, flags, payload = head[3], head[4], stream.read(int.from_bytes(head[:3], "big"))
        if kind == _DATA:
            body += payload
        if kind in (_RESET, _GO_AWAY) or (kind in (_DATA, _HEADERS) and flags & _END_STREAM):
            break
    return body[_PREFIX:]


def _varint(stream: IO[bytes]) -> int:
    byte = int.from_bytes(stream.read(1), "big")
    return byte if byte < 0x80 else byte & 0x7F | _varint(stream) << 7


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """The fields of a protobuf message that has only strings and messages."""
    stream = io.BytesIO(message)
    while tag := _varint(stream):
        yield tag >> 3, stream.read(_varint(stream))


@recorded("cri")
def live_config(node: Node, address: str) -> dict[str, Any] | None:
    """The plugin's configuration, registry passwords included, or None if no CRI plugin serves at `address`."""
    for api in ("v1", "v1alpha2"):
        message = node.exchange(address, _request(api), _reply)
        if message is None:
            return None
        for number, entry in _fields(message):
            pair = dict(_fields(entry)) if number == _INFO_FIELD else {}
            if pair.get(1) == b"config":
                return dict(json.loads(pair[2]))
    return None
