"""Flaps, errors and heat: what is recent warns, and what is old does not."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Clock
from support import captures, rdma

HOUR, DAY = 3600, 24 * 3600
ACCESS_REG = "mlx5_cmd_out_err:838:(pid 7): ACCESS_REG(0x805) op_mod(0x1) failed, syndrome (0x305684), err(-22)"


@pytest.fixture(autouse=True)
def _gpu_node(node):
    node.gpu()
    rdma.verbs(node)
    up_for(node, 6 * HOUR)
    node.pause = lambda seconds: pytest.fail("the check waited")


def up_for(node, seconds):
    node.clock = lambda: Clock(1.8e9, seconds, seconds, 0.01)


def log(node, *lines):
    """Each is a time, and what mlx5_1's driver says."""
    dated = (f"[{at:12.6f}] mlx5_core 0000:41:00.0{text}\n" for at, text in lines)
    node.answer("dmesg", "[    0.000000] Linux version 6.1.0\n" + "".join(dated))


def infiniband(node, counter, totals):
    rdma.rails(node, len(totals))
    for number, total in enumerate(totals):
        rdma.counters(node, f"mlx5_{number}", **{counter: total})


def roce(node, **of_the_second):
    rdma.rails(node, 2, "Ethernet")
    rdma.ethernet(node, "mlx5_0", "eth0")
    rdma.ethernet(node, "mlx5_1", "eth1", **of_the_second)


def status(node, finding_id):
    finding = node.finding(finding_id)
    assert str(finding.status) != "warn" or ("mlx5_1" in finding.summary and "mlx5_0" not in finding.summary)
    return str(finding.status)


@pytest.mark.parametrize(
    ("totals", "uptime", "expected"),
    [
        pytest.param([0, 5, 0], 6 * HOUR, "warn", id="today"),
        pytest.param([0, 4, 0], 6 * HOUR, "ok", id="few"),
        pytest.param([0, 120, 0], 10 * DAY, "warn", id="day after day"),
        pytest.param([0, 30, 0], 60 * DAY, "ok", id="an old total"),
        pytest.param([0, 255, 0], 6 * HOUR, "ok", id="a full counter"),
        pytest.param([9, 10, 9], 6 * HOUR, "ok", id="restarts of the switch"),
    ],
)
def test_counted_flaps(node, totals, uptime, expected):
    infiniband(node, "link_downed", totals)
    up_for(node, uptime)
    assert status(node, "rdma.flaps") == expected


def test_ethernet_flaps_are_counted_by_the_interface(node):
    roce(node, carrier_down_count=7)
    assert status(node, "rdma.flaps") == "warn"
    assert node.finding("rdma.flaps").evidence == ("/sys/class/net/eth1/carrier_down_count: 7",)


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        pytest.param([9 * DAY + 5, 9.5 * DAY, 9.9 * DAY], "warn", id="today"),
        pytest.param([DAY, 2 * DAY, 9.5 * DAY, 9.9 * DAY], "ok", id="last week"),
        pytest.param(range(9 * DAY + 5, 10 * DAY, 100), "warn", id="a flood"),
    ],
)
def test_the_times_in_the_log_outweigh_the_counter(node, times, expected):
    roce(node, carrier_down_count=900)
    up_for(node, 10 * DAY)
    log(node, *((at, " eth1: Link down") for at in times))
    assert status(node, "rdma.flaps") == expected


def test_drops_during_the_boot_are_no_flaps(node):
    roce(node)
    log(node, *((at, " eth1: Link down") for at in (12, 20, 31, 45)))
    assert status(node, "rdma.flaps") == "ok"


@pytest.mark.parametrize(
    ("counter", "totals", "expected"),
    [
        ("symbol_error", [0, 4000], "warn"),
        ("symbol_error", [0, 40], "ok"),
        ("symbol_error", [0, 65535], "ok"),
        ("port_rcv_errors", [14, 900], "warn"),
        ("port_rcv_errors", [900, 910], "ok"),
        ("link_error_recovery", [0, 25], "warn"),
        ("port_xmit_wait", [0, 10**9], "ok"),
    ],
)
def test_errors_on_the_day_of_a_boot(node, counter, totals, expected):
    infiniband(node, counter, totals)
    assert status(node, "rdma.errors") == expected


def test_ethernet_errors_are_those_of_the_crc(node):
    roce(node, **{"statistics/rx_crc_errors": 5000})
    assert status(node, "rdma.errors") == "warn"


@pytest.mark.parametrize(("later", "expected"), [(30000, "ok"), (30012, "warn")])
def test_an_older_total_warns_only_while_it_grows(node, monkeypatch, later, expected):
    monkeypatch.delenv("NODEMEND_REPLAY", raising=False)  # This node is not the same when it is read again.
    infiniband(node, "symbol_error", [0, 30000])
    up_for(node, 10 * DAY)
    counter = node.file("/sys/class/infiniband/mlx5_1/ports/1/counters/symbol_error")
    node.pause = lambda seconds: counter.write_text(f"{later}\n")
    assert status(node, "rdma.errors") == expected


def test_a_capture_holds_the_second_reading(node):
    infiniband(node, "symbol_error", [0, 30000])
    up_for(node, 10 * DAY)
    counter = node.file("/sys/class/infiniband/mlx5_1/ports/1/counters/symbol_error")

    def grow(seconds):
        with counter.open("r+") as file:
            total = int(file.read())
            file.seek(0)
            file.write(f"{total + 9}\n")

    node.pause = grow
    assert str(captures.findings(captures.of(node, captures.KEY))["rdma.errors"].status) == "warn"


def test_a_small_old_total_costs_no_wait(node):
    infiniband(node, "symbol_error", [0, 4000])
    up_for(node, 30 * DAY)
    assert status(node, "rdma.errors") == "ok"


def test_checks_and_captures_read_the_counters_of_fabric_ports_only(node):
    rdma.nvswitch_bridge(node, ("mlx5_8",))
    rdma.adapter(node, "mlx5_9", layer="Ethernet", gbps=25)
    rdma.rails(node, 3)
    node.put("/etc/nccl.conf", "NCCL_IB_HCA=^mlx5_2\n")
    log(node, (900, f": {ACCESS_REG}"))
    for number in (0, 1, 2, 8, 9):
        rdma.counters(node, f"mlx5_{number}", link_downed=0, symbol_error=0)
    paths, read = [], node.read_bytes
    node.read_bytes = lambda path: paths.append(path) or read(path)
    captures.of(node)
    assert {path.split("/")[4] for path in paths if "counters/" in path} == {"mlx5_0"}


@pytest.mark.parametrize(("at", "expected"), [(9.5 * DAY, "warn"), (2 * DAY, "ok")])
def test_heat_warns_for_a_day(node, at, expected):
    rdma.rails(node, 2)
    up_for(node, 10 * DAY)
    log(node, (at, ": Port module event[error]: module 0, Cable error, High Temperature"))
    assert status(node, "rdma.heat") == expected


def test_what_shows_no_counter_and_no_log_is_not_called_sound(node):
    rdma.rails(node, 2, "Ethernet")
    assert [status(node, f"rdma.{name}") for name in ("flaps", "errors", "heat")] == ["skipped"] * 3
