"""Loopback ports for the lab's servers.

A port that the kernel picks can go to an outgoing connection, or to another lab, before its server binds it.
So these lie below the kernel's own range, and all labs take them in turn.
"""

import socket
from contextlib import suppress

from lab import host

# Linux picks from 32768 upwards.
PORTS = range(20000, 32768)


def free_port() -> int:
    record = host.CACHE / "last-port"
    with host.building("ports"):
        record.touch()
        last = int(record.read_text() or 0)
        for port in sorted(PORTS, key=lambda port: port <= last):
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                break
        else:
            raise host.LabError(f"no loopback port from {PORTS[0]} to {PORTS[-1]} is free")
        record.write_text(str(port))
    return port
