"""Which ports and which interface a node offers for the test."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.describe import describe
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.member import Member
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import perftest
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from support import machines, network, rdma

HEAD = " #bytes     #iterations    BW peak[{0}/sec]    BW average[{0}/sec]   MsgRate[Mpps]\n"


def described(node, **variables):
    node.forget()
    return Member.from_json(describe(node, Policy(variables)).to_json())


def ports(member):
    return [link.name for link in member.links if link.transport == "rdma"]


@pytest.mark.parametrize(
    ("machine", "prefers", "count"),
    [
        (machines.dgx_h100, "rdma", 10),  # Without NCCL_IB_HCA, NCCL takes the two for storage too.
        (machines.hgx_b200, "rdma", 8),
        (machines.aws_p5, "tcp", 0),
        (machines.google_a3, "tcp", 0),
        (machines.workstation, "tcp", 0),
    ],
)
def test_whole_machines_offer_what_nccl_would_use(node, machine, prefers, count):
    machine(node)
    member = described(node)
    assert (member.prefers, len(ports(member)), member.no_tcp) == (prefers, count, "")


def test_the_settings_of_nccl_and_of_the_site_choose_the_ports(node):
    network.healthy(node)
    rdma.rails(node, 4)
    node.put("/etc/nccl.conf", "NCCL_IB_HCA=^mlx5_1\n")
    assert ports(described(node)) == ["mlx5_0", "mlx5_2", "mlx5_3"]
    assert ports(described(node, nodemend_fabric_adapters="=mlx5_1")) == ["mlx5_1"]
    assert "install the package perftest" in described(node).no_rdma
    node.put("/etc/nccl.conf", "NCCL_IB_DISABLE=1\n")
    assert described(node).prefers == "tcp"


def test_a_roce_port_that_has_become_slow_is_still_tested(node):
    network.roce(node, *(f"198.51.100.{n}/24" for n in range(1, 5)))
    node.gpu()
    for n in range(4):
        node.put(f"/sys/class/infiniband/mlx5_{n}/board_id", "MT_0000000838\n")
    node.put("/sys/class/infiniband/mlx5_2/ports/1/rate", "100 Gb/sec (1X NDR)\n")
    assert [link.link_gbps for link in described(node).links[:4]] == [400, 400, 100, 400]


@pytest.mark.parametrize(("rate", "pcie", "due"), [(400, "32.0", 400), (200, "8.0", 107), (40, "8.0", 32)])
def test_no_more_is_expected_than_the_slot_and_the_line_code_leave(node, rate, pcie, due):
    network.healthy(node)
    device = rdma.adapter(node, gbps=rate)
    node.put(f"{device}/current_link_speed", f"{pcie} GT/s PCIe\n")
    node.put(f"{device}/current_link_width", "16\n")
    assert round(described(node).links[0].gbps) == due
    assert described(node, nodemend_fabric_gbps="25 Gb/s").links[0].gbps == 25


def test_tcp_takes_nccls_interface_and_orders_take_the_management_network_first(node):
    network.interfaces(node, {"docker0": "172.17.0.1", "ib0": "198.51.100.1", "eno1": "192.0.2.11"})
    network.bridge(node, "docker0")
    network.routes(node)
    node.put("/sys/class/net/ib0/speed", "100000\n")
    node.mkdir("/sys/class/net/ib0/device")
    member = described(node)
    assert (member.links[0].name, member.links[0].gbps, member.addresses) == ("ib0", 10, ["192.0.2.11", "198.51.100.1"])
    assert described(node, nodemend_fabric_interface="eno").links[0].name == "eno1"
    node.put("/etc/nccl.conf", "NCCL_SOCKET_IFNAME=docker\n")
    assert "docker0, which is a bridge inside this machine" in described(node).no_tcp
    assert "172.17.0.1" not in described(node).addresses


def test_a_vlan_on_a_bond_has_the_rate_of_one_card_and_a_lost_interface_is_offered_too(node):
    network.interfaces(node, {"bond0.7": "192.0.2.11", "ib0": "198.51.100.1"}, down=["ib0"])
    for path in ("bond0.7/lower_bond0", "bond0/lower_eno1", "bond0/lower_eno2", "eno1/device", "eno2/device"):
        node.mkdir(f"/sys/class/net/{path}")
    for name, speed in {"bond0.7": 2000, "eno1": 1000, "eno2": -1}.items():
        node.put(f"/sys/class/net/{name}/speed", f"{speed}\n")
    assert [(it.name, it.link_gbps, it.down) for it in described(node).links] == [
        ("bond0.7", 1, ""),
        ("ib0", 0, "down"),
    ]


def test_a_far_end_that_cannot_be_asked_says_why(node):
    network.healthy(node)
    rdma.adapter(node)
    assert described(node).links[0].far_end == "install infiniband-diags to have it named"
    node.answer("smpquery", Result(255, "", "ibwarn: mad_rpc_open_port: can't open UMAD port"))
    link = described(node).links[0]
    assert (link.switch, "can't open UMAD port" in link.far_end) == ("", True)


@pytest.mark.parametrize(
    ("output", "report"),
    [
        (
            HEAD.format("Gb") + " 65536      1490000          0.00               390.59 \t\t   0.744995\n",
            (1490000, 390.59),
        ),
        (HEAD.format("MB") + " 65536      7                0.00               0.44   \t\t   0.000007\n", (7, 0.0037)),
        (HEAD.format("MiB") + "Conflicting CPU frequency values\n 65536  9  0.00  1024.00\t\t 0.1\n", (9, 8.5899)),
        (HEAD.format("MB") + " 65536      900              0.00               0.00   \t\t   0.000000\n", (900, 0)),
        (HEAD.format("MB") + " 65536      900              0.00               -nan   \t\t   -nan\n", (900, 0)),
        (HEAD.format("MB") + " Completion with error at client\n Failed status 12: wr_id 0 syndrom 0x81\n", (0, 0)),
        ("Failed to modify QP 25 to RTR\n Unable to Connect the HCA's through the link\n", (0, 0)),
        ("Couldn't allocate MR\nfailed to create mr\n", None),
        (HEAD.format("MB"), None),
    ],
)
def test_perftests_output_is_read_in_any_unit(output, report):
    found = perftest.parse(output)
    assert (found and (found.messages, round(found.gbps, 4))) == report
