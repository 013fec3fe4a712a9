"""Which adapters count, and how much."""

import pytest

from support import rdma
from support.rdma import NO_CABLE, NO_MANAGER


def trouble(node, **variables):
    found = node.findings("rdma", **variables).values()
    return {each.id: str(each.status) for each in found if str(each.status) not in ("ok", "skipped")}


def skipped(node, **variables):
    return {str(each.status) for each in node.findings("rdma", **variables).values()} == {"skipped"}


@pytest.fixture(autouse=True)
def _without_libibverbs(node):
    rdma.verbs(node, release=None)


def test_without_an_adapter_nothing_is_judged_or_run(node):
    node.gpu()
    assert skipped(node)
    assert node.ran == []


def test_required_rdma_without_an_adapter_is_a_fault_and_the_library_is_still_repaired(node):
    assert trouble(node, rdma_required=True) == {"rdma.adapter": "fault", "rdma.library": "fault"}
    assert node.finding("rdma.library", rdma_required=True).remedy.role == "rdma"


def test_rdma_that_is_not_required_is_not_judged(node):
    rdma.adapter(node)
    assert skipped(node, rdma_required=False)


def test_a_connectx_on_ethernet_only_warns_until_rdma_is_asked_for(node):
    node.gpu()
    rdma.adapter(node, layer="Ethernet", gbps=100)
    rdma.adapter(node, "mlx5_1", "0000:18:00.1", layer="Ethernet", gbps=100)
    assert trouble(node) == {"rdma.library": "warn"}
    assert trouble(node, rdma_required=True) == {"rdma.library": "fault"}
    node.put("/etc/nccl.conf", "NCCL_IB_HCA=mlx5\n")
    assert trouble(node) == {"rdma.library": "fault"}


@pytest.mark.parametrize(("gpu", "gbps", "status"), [(True, 400, "fault"), (True, 25, "warn"), (False, 400, "warn")])
def test_only_fast_ethernet_cards_beside_gpus_are_a_roce_fabric(node, gpu, gbps, status):
    if gpu:
        node.gpu()
    for index in range(4):
        rdma.adapter(node, f"mlx5_{index}", f"0000:2{index}:00.0", layer="Ethernet", gbps=gbps)
    assert trouble(node) == {"rdma.library": status}


def test_two_fast_connectx_cards_are_a_fabric_unless_they_are_a_bonded_uplink(node):
    node.gpu()
    cards = [rdma.adapter(node, f"mlx5_{index}", f"0000:2{index}:00.0", layer="Ethernet") for index in range(2)]
    assert trouble(node) == {"rdma.library": "fault"}
    for card in cards:
        node.mkdir(f"{card}/net/eth0/master")
    assert trouble(node) == {"rdma.library": "warn"}


@pytest.mark.parametrize(("vendor", "driver", "name"), [(0x8086, "ice", "irdma"), (0x14E4, "bnxt_en", "bnxt_re")])
def test_ordinary_cards_that_register_an_rdma_device_are_left_alone(node, vendor, driver, name):
    node.gpu()
    for index in range(2):
        card = node.pci(f"0000:3{index}:00.0", vendor, 0x159B, 0x020000, driver)
        rdma.register(node, f"{name}{index}", card, "Ethernet", gbps=100)
    assert skipped(node)
    rdma.verbs(node)
    assert name in node.finding("rdma.provider", rdma_required=True).summary


@pytest.mark.parametrize("driver", ["vfio-pci", "mlx5_vfio_pci", "pci-stub"])
def test_an_adapter_that_is_bound_for_a_guest_is_not_the_hosts(node, driver):
    rdma.adapter(node, None, driver=driver)
    assert skipped(node)


def test_virtual_functions_count_in_a_guest_but_not_on_their_host(node):
    rdma.verbs(node)
    function = rdma.adapter(node, None, "0000:19:00.1", driver=None)
    assert trouble(node) == {"rdma.modules": "fault"}
    node.symlink(f"{function}/physfn", rdma.adapter(node))
    assert trouble(node) == {}


def test_the_second_port_of_a_bond_has_no_device_of_its_own(node):
    rdma.verbs(node)
    rdma.adapter(node, "mlx5_bond_0", layer="Ethernet")
    rdma.adapter(node, None, "0000:18:00.1", layer="Ethernet")
    assert trouble(node, rdma_required=True) == {}


def test_a_spare_infiniband_port_does_not_make_an_ethernet_card_a_fabric(node):
    rdma.verbs(node)
    rdma.adapter(node, layer="Ethernet")
    rdma.adapter(node, "mlx5_1", "0000:18:00.1", link=NO_CABLE)
    assert trouble(node) == {}


def test_ethernet_cards_whose_rdma_module_is_blacklisted_are_left_alone(node):
    rdma.adapter(node, None, layer="Ethernet")
    rdma.adapter(node, None, "0000:18:00.1")
    node.put("/etc/modprobe.d/site.conf", "blacklist mlx5_ib\n")
    assert skipped(node)


def test_soft_roce_is_there_on_purpose(node):
    rdma.register(node, "rocep1s0", layer="Ethernet", gbps=2.5)
    assert trouble(node) == {"rdma.library": "fault"}
    rdma.verbs(node)
    assert "rxe provider" in node.finding("rdma.provider").summary


@pytest.mark.parametrize(("driver", "status"), [(None, "fault"), ("mlx5_core", "warn")])
def test_an_adapter_that_did_not_register_beside_one_that_did(node, driver, status):
    rdma.healthy(node)
    rdma.adapter(node, None, driver=driver)
    assert trouble(node) == {"rdma.adapter": status}
    assert node.finding("rdma.adapter").remedy.role is None


def test_an_uncabled_second_port_is_harmless(node):
    rdma.healthy(node)
    rdma.adapter(node, "mlx5_1", link=NO_CABLE)
    assert trouble(node) == {}


def test_a_cabled_port_that_is_stuck_warns(node):
    rdma.healthy(node)
    rdma.adapter(node, "mlx5_1", link=NO_MANAGER)
    assert trouble(node) == {"rdma.link": "warn"}


@pytest.mark.parametrize(("link", "advice"), [(NO_CABLE, "cable"), (NO_MANAGER, "subnet manager")])
def test_a_dead_fabric_is_advice_and_the_management_card_does_not_hide_it(node, link, advice):
    rdma.verbs(node)
    rdma.adapter(node, link=link)
    rdma.adapter(node, "mlx5_1", "0000:31:00.0", layer="Ethernet", gbps=25)
    assert trouble(node) == {"rdma.link": "fault"}
    remedy = node.finding("rdma.link").remedy
    assert remedy.role is None
    assert advice in remedy.text


def test_an_uncabled_ethernet_card_is_no_dead_link(node):
    rdma.verbs(node)
    rdma.adapter(node, layer="Ethernet", link=("1: DOWN", "3: Disabled"))
    assert trouble(node) == {}
