"""The ports that labs are given."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import host, ports


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(host, "CACHE", tmp_path)
    # Far from where the real labs of this run are counting.
    monkeypatch.setattr(ports, "PORTS", ports.PORTS[-100:])


def test_labs_that_start_together_get_different_ports_that_the_kernel_does_not_hand_out():
    with ThreadPoolExecutor(8) as pool:
        given = list(pool.map(lambda _: ports.free_port(), range(40)))

    assert len(set(given)) == 40
    assert max(given) < 32768


def test_the_count_starts_again_at_the_end_and_passes_over_a_port_in_use(monkeypatch):
    two = [ports.free_port(), ports.free_port()]
    monkeypatch.setattr(ports, "PORTS", two)

    with socket.create_server(("127.0.0.1", two[0])):
        assert ports.free_port() == two[1]
        with socket.create_server(("127.0.0.1", two[1])), pytest.raises(host.LabError, match="no loopback port"):
            ports.free_port()
