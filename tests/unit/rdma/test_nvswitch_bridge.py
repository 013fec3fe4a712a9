"""The ConnectX-7 that manages a B200's NVSwitches is no part of the fabric."""

import base64
import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Forbidden
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.system import hardware
from ansible_collections.nodemend.gpu.plugins.module_utils.system import rdma as system_rdma
from support import captures, rdma

FUNCTIONS = [f"0000:05:00.{index}" for index in range(4)]


def bridges(node):
    return [device.address for device in hardware.nvswitch_bridges(node)]


def test_the_marker_on_one_function_takes_in_the_whole_card(node):
    rdma.nvswitch_bridge(node)
    rdma.adapter(node, "mlx5_4")
    assert bridges(node) == FUNCTIONS
    assert [str(each) for each in system_rdma.adapters(node)] == ["mlx5_4"]
    assert [port.adapter for port in system_rdma.ports(node)] == ["mlx5_4"]
    assert [port.adapter for port in system_rdma.bridge_ports(node)] == ["mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3"]
    facts = survey(node, catalogue.policy_from({"nodemend_only": ["rdma"]})).facts
    assert (facts["adapters"], facts["active_ports"]) == (1, 1)


def test_its_active_ports_do_not_hide_a_dead_fabric(node):
    rdma.nvswitch_bridge(node)
    rdma.adapter(node, "mlx5_4", link=rdma.NO_CABLE)
    assert str(node.finding("rdma.link").status) == "fault"


@pytest.mark.parametrize("names", [("mlx5_0", "mlx5_1"), (None,)])
def test_a_machine_with_only_the_bridge_has_no_rdma(node, names):
    node.gpu()
    rdma.nvswitch_bridge(node, names)
    rdma.verbs(node, release=None)
    node.put("/etc/security/limits.conf", "* - memlock 64\n")
    assert not hardware.has_rdma(node)
    found = node.findings("rdma", "memlock").values()
    assert [each.id for each in found if each.status.broken] == []
    assert {each.summary for each in found if each.area == "rdma"} == {"no RDMA adapter"}


def test_without_product_data_four_infiniband_functions_are_a_bridge_and_two_are_an_adapter(node):
    rdma.nvswitch_bridge(node, vpd=False)
    rdma.adapter(node, "mlx5_4", "0000:18:00.0")
    rdma.adapter(node, "mlx5_5", "0000:18:00.1")
    assert bridges(node) == FUNCTIONS


def test_a_user_who_may_not_read_the_marker_finds_the_bridge_too(node, monkeypatch):
    rdma.nvswitch_bridge(node)
    read = node.read_bytes

    def as_user(path):
        if path.endswith("/vpd"):
            raise Forbidden(f"cannot read {path}")
        return read(path)

    monkeypatch.setattr(node, "read_bytes", as_user)
    assert bridges(node) == FUNCTIONS


def test_product_data_without_the_marker_outweighs_the_shape(node):
    for path in rdma.nvswitch_bridge(node):
        node.put(f"{path}/vpd", b"\x82\x0a\x00ConnectX-7x")
    assert bridges(node) == []


def test_a_capture_holds_the_marker_and_not_the_serial_number(node):
    rdma.nvswitch_bridge(node, ("mlx5_0",))
    capture = captures.of(node)
    assert bridges(CapturedNode(capture)) == FUNCTIONS[:1]
    assert "SERIAL" not in json.dumps(capture)
    assert not any(b"SERIAL" in base64.b64decode(data) for data in capture["binary"].values())


def test_an_adapter_has_its_firmware_and_board(node):
    rdma.adapter(node, firmware="28.41.1000", board="MT_0000000838")
    assert [(each.firmware, each.board) for each in system_rdma.adapters(node)] == [("28.41.1000", "MT_0000000838")]
