import pytest

from support import arp_peer

pytestmark = pytest.mark.on("debian13")


def test_the_stale_index_is_gone_and_the_other_settings_stay(node):
    assert [line for line in node.read("/etc/nccl.conf").splitlines() if "_IB_" in line] == ["NCCL_IB_TC=106"]


def test_a_peer_learns_each_ports_own_mac_address(node):
    learnt = arp_peer.learns(node, ["198.51.100.1", "198.51.100.2"])
    assert learnt == arp_peer.mac_addresses(node, ["rdma0", "rdma1"])


def test_the_nodes_other_interface_is_left_alone(node):
    assert "eth0" not in node.read("/etc/sysctl.d/zz-nodemend-arp.conf")


def test_check_agrees(lab, node):
    (report,) = lab.nodemend("check", "--only", "network", "-l", node.name, "--format", "json").json()["nodes"]
    statuses = {finding["id"]: finding["status"] for finding in report["findings"]}
    assert [statuses[f"network.{name}"] for name in ("gid_index", "roce_mtu", "arp")] == ["ok"] * 3
