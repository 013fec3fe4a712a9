"""Like nodes are compared by their fabric's ports, rates, MTU and firmware."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from nodemend.report.drift import with_drift
from support import rdma
from support.results import result

PORT = "/sys/class/infiniband/mlx5_1/ports/1"


def facts(node):
    node.forget()
    return survey.survey(node, catalogue.policy_from({"nodemend_only": ["rdma"]})).facts


def drift(nodes):
    found = ((node["name"], each) for node in with_drift(nodes) for each in node["findings"] if "drift" in each["id"])
    return [(name, each["id"], each["summary"], *each["evidence"]) for name, each in found]


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        (f"{PORT}/state", "1: DOWN", ("rdma.port_drift", "has an active port count of 3; 3 others have 4")),
        (
            f"{PORT}/rate",
            "200 Gb/sec (2X NDR)",
            ("rdma.rate_drift", "has fabric ports at 400 and 200 Gb/s; 3 others have 400 Gb/s"),
        ),
        ("/sys/class/net/eth1/mtu", 1500, ("rdma.mtu_drift", "has a RoCE MTU of 9000 and 1500; 3 others have 9000")),
        (
            "/sys/class/infiniband/mlx5_1/fw_ver",
            "28.36",
            ("rdma.firmware_drift", "has adapter firmware 28.36 and 28.41 on MT_838; 3 others have 28.41 on MT_838"),
        ),
        ("/sys/class/infiniband/mlx5_9/ports/1/state", "1: DOWN", None),
    ],
)
def test_one_difference_in_the_fabric_is_one_warning_on_that_node(node, path, value, expected):
    node.gpu()
    rdma.verbs(node)
    rdma.rails(node, 4, "Ethernet", firmware="28.41", board="MT_838")
    rdma.adapter(node, "mlx5_9", layer="Ethernet", gbps=25)
    rdma.adapter(node, "mlx5_10", "0000:18:00.1", layer="Ethernet", gbps=25)
    for number in range(4):
        rdma.ethernet(node, f"mlx5_{number}", f"eth{number}")
    usual = [result(f"gpu{number}", **facts(node)) for number in range(3)]
    node.put(path, f"{value}\n")
    assert drift([*usual, result("odd", **facts(node))]) == ([("odd", *expected)] if expected else [])


def test_firmware_is_compared_only_among_the_nodes_that_have_the_board():
    usual = [result(f"gpu{number}", adapter_firmware="A: 1, B: 2") for number in range(3)]
    others = [result("newer", adapter_firmware="A: 1, C: 7"), result("odd", adapter_firmware="A: 3, B: 4")]
    assert drift([*usual, *others]) == [
        (
            "odd",
            "rdma.firmware_drift",
            "has adapter firmware 3 on A; 4 others have 1 on A",
            "has adapter firmware 4 on B; 3 others have 2 on B",
        )
    ]


def test_many_nodes_below_a_failed_switch_are_all_told():
    nodes = [result(f"gpu{number}", fabric_ports="7" if number < 3 else "8") for number in range(8)]
    assert [each[0] for each in drift(nodes)] == ["gpu0", "gpu1", "gpu2"]
