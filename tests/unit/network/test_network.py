import socket

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network import interfaces
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from support import network, rdma

LAN = {"eno1": "192.0.2.11"}
TWO_NODES = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_NODES": "2"}


def judge(node, check, **environ):
    node.environ = environ
    finding = node.finding(f"network.{check}")
    return str(finding.status), " | ".join((finding.summary, *finding.evidence))


@pytest.fixture(autouse=True)
def _gpu_node(node):
    node.gpu()
    network.healthy(node)


def test_the_real_getifaddrs_gives_the_loopback_and_only_real_names():
    found = interfaces.addresses(Node(timeout=60))
    assert ("lo", "127.0.0.1", True) in [(each.name, each.address, each.running) for each in found]
    assert {each.name.partition(":")[0] for each in found} <= {name for _, name in socket.if_nameindex()}


def test_a_node_without_gpus_or_settings_runs_nothing(node):
    rdma.delete(node, "/sys/bus/pci")
    assert {str(each.status) for each in node.findings("network").values()} == {"skipped"}
    assert node.ran == []


@pytest.mark.parametrize(
    ("value", "status"),
    [("eno", "ok"), ("=eno", "fault"), ("ib7,eno1", "ok"), ("^eno,lo", "fault"), ("ib0", "fault"), ("x", "skipped")],
)
def test_socket_ifname_must_match_an_interface_with_a_link(node, value, status):
    network.interfaces(node, {**LAN, "ib0": "10.0.0.1"}, down=["ib0"])
    assert judge(node, "socket_ifname", NCCL_SOCKET_IFNAME=value)[0] == status


def test_a_wrong_name_is_reported_once_as_advice(node):
    node.environ = {"NCCL_SOCKET_IFNAME": "ib7"}
    (finding,) = (each for each in node.findings("network").values() if each.remedy)
    assert finding.remedy.role is None
    assert "NCCL_SOCKET_IFNAME=eno1" in finding.remedy.text


def test_the_address_family_narrows_the_match(node):
    assert judge(node, "socket_ifname", NCCL_SOCKET_IFNAME="eno1", NCCL_SOCKET_FAMILY="AF_INET6")[0] == "fault"


def test_the_environment_beats_the_users_file_which_beats_the_systems(node):
    node.put("/etc/nccl.conf", 'NCCL_SOCKET_IFNAME="eno1"\nNCCL_SOCKET_IFNAME=eno1\n')
    status, text = judge(node, "socket_ifname")
    assert status == "fault"
    assert "/etc/nccl.conf:1" in text
    assert "quotes" in text
    node.put("/home/researcher/.nccl.conf", "NCCL_SOCKET_IFNAME=eno1\n")
    job = {"HOME": "/home/researcher", "SLURM_STEP_ID": "0"}
    assert judge(node, "socket_ifname", **job)[0] == "ok"
    assert judge(node, "socket_ifname", **job, NCCL_CONF_FILE="/absent")[0] == "fault"
    assert judge(node, "socket_ifname", **job, NCCL_SOCKET_IFNAME="ib7")[0] == "fault"


def test_roots_own_file_says_nothing_about_the_hosts_jobs(node):
    node.put("/root/.nccl.conf", "NCCL_SOCKET_IFNAME=ib7\n")
    assert judge(node, "socket_ifname", HOME="/root")[0] == "skipped"


@pytest.mark.parametrize(
    ("closed", "environ", "status"),
    [
        ("/root/.nccl.conf", {"SLURM_STEP_ID": "0"}, "fault"),
        ("/root/.nccl.conf", {}, "fault"),
        ("/etc/nccl.conf", {"SLURM_STEP_ID": "0"}, "skipped"),
        ("/etc/nccl.conf", {}, "unknown"),
    ],
)
def test_a_file_that_the_job_may_not_read_is_passed_over_as_nccl_does(node, monkeypatch, closed, environ, status):
    def guarded(path, *rest, real=open, **options):
        if path == node.locate(closed):
            raise PermissionError(13, "Permission denied")
        return real(path, *rest, **options)

    node.put("/etc/nccl.conf", "NCCL_SOCKET_IFNAME=ib7\n")
    node.is_root = False
    monkeypatch.setattr("builtins.open", guarded)
    assert judge(node, "socket_ifname", HOME="/root", **environ)[0] == status


def test_a_login_node_that_shares_the_file_only_warns(node):
    rdma.delete(node, "/sys/bus/pci")
    node.put("/etc/nccl.conf", "NCCL_SOCKET_IFNAME=ib0\nNCCL_IB_HCA=mlx5\n")
    assert [judge(node, check)[0] for check in ("socket_ifname", "ib_hca")] == ["warn", "warn"]


@pytest.mark.parametrize(
    ("value", "status", "words"),
    [
        ("mlx5", "ok", "mlx5_1, mlx5_10"),
        ("=mlx5_1:1", "ok", "matches mlx5_1 |"),
        ("mlx5_1,mlx5_10", "ok", "mlx5_1, mlx5_10"),
        ("^mlx5_2,mlx5_7", "ok", "mlx5_1, mlx5_10"),
        ("mlx5_1", "warn", "also matches mlx5_10"),
        ("=mlx5_1,mlx5_2", "warn", "mlx5_2 matches no active port"),
        ("mlx5_2", "fault", "TCP"),
        ("=mlx5_1:2", "fault", "TCP"),
        ("ibp", "fault", "active: mlx5_1:1, mlx5_10:1"),
    ],
)
def test_ib_hca_is_matched_against_the_active_ports(node, value, status, words):
    rdma.adapter(node, "mlx5_1", "0000:21:00.0")
    rdma.adapter(node, "mlx5_10", "0000:22:00.0")
    rdma.adapter(node, "mlx5_2", "0000:23:00.0", link=rdma.NO_CABLE)
    found, text = judge(node, "ib_hca", NCCL_IB_HCA=value)
    assert found == status
    assert words in text


@pytest.mark.parametrize("off", [{"NCCL_IB_DISABLE": "1"}, {"NCCL_NET": "socket"}])
def test_ib_hca_is_not_judged_when_rdma_is_turned_off(node, off):
    rdma.adapter(node)
    assert judge(node, "ib_hca", NCCL_IB_HCA="absent", **off)[0] == "skipped"


def test_a_dead_link_is_left_to_the_rdma_area(node):
    rdma.adapter(node, link=rdma.NO_CABLE)
    assert judge(node, "ib_hca", NCCL_IB_HCA="mlx5")[0] == "skipped"


@pytest.mark.parametrize(
    ("addresses", "status", "words"),
    [
        ({"docker0": "172.17.0.1", **LAN}, "ok", "choose eno1"),
        ({"br-1a2b": "172.18.0.1", **LAN, "ib0": "10.0.0.1"}, "ok", "choose ib0"),
        ({"br0": "192.0.2.11"}, "ok", "choose br0"),
        ({"br-1a2b": "172.18.0.1", **LAN}, "fault", "choose br-1a2b, which is a bridge"),
        ({"docker0": "172.17.0.1"}, "fault", "choose docker0"),
        ({}, "fault", "choose lo, which is the loopback"),
        ({"usb0": "169.254.0.2", **LAN}, "warn", "choose usb0, which has only a link-local"),
        ({**LAN, "veth0a1b": "fe80::12"}, "warn", "also send over a veth"),
        ({"virbr0": "192.168.122.1", **LAN}, "warn", "NCCL before 2.28 would choose virbr0"),
    ],
)
def test_what_nccl_would_choose_in_a_job_on_two_nodes(node, addresses, status, words):
    for name in ("docker0", "br-1a2b", "virbr0"):
        network.bridge(node, name, "veth0a1b")
    network.bridge(node, "br0", "bond0")
    node.mkdir("/sys/class/net/bond0/lower_eno2")
    node.mkdir("/sys/class/net/eno2/device")
    network.interfaces(node, addresses)
    found, text = judge(node, "interface", **TWO_NODES)
    assert found == status
    assert words in text


def test_the_loopback_is_only_a_warning_since_it_serves_one_node(node):
    assert judge(node, "interface", NCCL_SOCKET_IFNAME="lo")[0] == "warn"


def test_with_rdma_only_the_first_interface_matters(node):
    rdma.adapter(node)
    network.interfaces(node, {**LAN, "veth0a1b": "fe80::12"})
    assert judge(node, "interface")[0] == "ok"


def test_older_releases_also_take_an_interface_without_a_link(node):
    network.interfaces(node, {**LAN, "ib0": "10.0.0.1"}, down=["ib0"])
    assert "NCCL before 2.28 would choose ib0, which has no link" in judge(node, "interface")[1]
