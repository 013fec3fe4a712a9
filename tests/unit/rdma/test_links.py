"""Each port and card is judged by its like: state, rate, PCIe link and firmware."""

import pytest

from support import rdma
from support.rdma import NO_CABLE, NO_MANAGER

DOWN = {"link": NO_CABLE, "gbps": 10}
HALF = {"gbps": 200}


@pytest.fixture(autouse=True)
def _gpu_node(node):
    node.gpu()
    rdma.verbs(node)


def gpus(node, count):
    for index in range(1, count):
        node.gpu(f"0000:a{index}:00.0")


def named(node, finding_id, **variables):
    """The adapters that a warning is about."""
    finding = node.finding(finding_id, **variables)
    assert str(finding.status) in ("ok", "warn"), finding
    words = finding.summary.replace(",", " ").split()
    return [word for word in words if word.startswith("mlx5_")] if str(finding.status) == "warn" else []


@pytest.mark.parametrize("layer", ["InfiniBand", "Ethernet"])
@pytest.mark.parametrize(("count", "down"), [(8, [5]), (8, [2, 7]), (4, [1, 2]), (3, [0]), (8, [1, 2, 3, 4, 5, 6, 7])])
def test_rails_that_are_down_beside_their_like_are_named(node, layer, count, down):
    rdma.rails(node, count, layer, odd=dict.fromkeys(down, DOWN))
    assert named(node, "rdma.link") == [f"mlx5_{number}" for number in down]
    assert named(node, "rdma.rate") == []


def test_one_port_of_eight_dual_port_rails_is_missed(node):
    rdma.rails(node, 8, "Ethernet", ports=2, odd={11: DOWN})
    assert named(node, "rdma.link") == ["mlx5_11"]


def test_cards_that_each_have_one_of_two_ports_cabled_are_whole(node):
    rdma.rails(node, 4, ports=2, odd=dict.fromkeys([1, 3, 4, 7], DOWN))
    assert named(node, "rdma.link") == []


@pytest.mark.parametrize(("rails", "storage"), [(8, {"ports": 2}), (8, {}), (4, {}), (6, {"board": "MT_0000000834"})])
@pytest.mark.parametrize("state", [DOWN, HALF])
def test_storage_cards_beside_the_rails_may_be_uncabled_or_slower(node, rails, storage, state):
    gpus(node, rails if rails == 4 else 8)
    rdma.rails(node, rails)
    rdma.rails(node, 2, first=8, **storage, **state)
    assert named(node, "rdma.link") == named(node, "rdma.rate") == []


def test_a_slower_storage_card_of_the_same_model_neither_counts_as_a_rail_nor_stands_in_for_one(node):
    rdma.rails(node, 10, odd={8: HALF, 9: DOWN})
    assert named(node, "rdma.link") == []
    node.put("/sys/class/infiniband/mlx5_3/ports/1/state", "1: DOWN\n")
    assert "mlx5_3" in named(node, "rdma.link")


def test_an_active_storage_card_does_not_hide_that_all_rails_are_down(node):
    rdma.rails(node, 8, **DOWN)
    rdma.rails(node, 2, first=8, ports=2)
    assert named(node, "rdma.link") == [f"mlx5_{number}" for number in range(8)]


def test_a_bond_is_not_compared_with_the_rails(node):
    rdma.rails(node, 4, "Ethernet")
    rdma.adapter(node, "mlx5_bond_0", layer="Ethernet", gbps=200)
    assert named(node, "rdma.rate") == []


def test_ports_that_nccl_is_told_to_leave_out_are_not_missed(node):
    rdma.rails(node, 5, odd={3: DOWN, 4: HALF})
    node.put("/etc/nccl.conf", "NCCL_IB_HCA=^=mlx5_3,mlx5_4\n")
    assert named(node, "rdma.link") == named(node, "rdma.rate") == []
    node.put("/etc/nccl.conf", "NCCL_IB_HCA=ibp\n")
    assert (named(node, "rdma.link"), named(node, "rdma.rate")) == (["mlx5_3"], ["mlx5_4"])


def test_a_port_without_a_subnet_manager_does_not_hide_one_that_is_down(node):
    rdma.rails(node, 8, odd={1: DOWN, 2: {"link": NO_MANAGER}})
    assert named(node, "rdma.link") == ["mlx5_1", "mlx5_2"]
    advice = node.finding("rdma.link").remedy.text
    assert "subnet manager" in advice
    assert "cable" in advice


@pytest.mark.parametrize(("downs", "missed"), [(0, []), (1, ["mlx5_1"])])
def test_of_two_infiniband_cards_one_is_missed_only_if_it_had_a_link(node, downs, missed):
    rdma.rails(node, 2, odd={1: DOWN})
    rdma.counters(node, "mlx5_1", link_downed=downs)
    assert named(node, "rdma.link") == missed


@pytest.mark.parametrize(
    ("interface", "missed"), [({}, ["mlx5_1"]), ({"carrier_up_count": 0}, []), ({"flags": "0x1002"}, [])]
)
def test_of_two_roce_cards_one_is_missed_only_if_it_had_a_link_and_is_not_switched_off(node, interface, missed):
    rdma.rails(node, 2, "Ethernet", odd={1: DOWN})
    rdma.ethernet(node, "mlx5_1", "eth1", **interface)
    assert named(node, "rdma.link") == missed


@pytest.mark.parametrize(("count", "slow"), [(8, [3]), (2, [1]), (8, [0, 1, 2, 3, 4])])
def test_a_port_at_half_the_rate_of_its_like_is_named(node, count, slow):
    rdma.rails(node, count, odd=dict.fromkeys(slow, HALF))
    assert named(node, "rdma.rate") == [f"mlx5_{number}" for number in slow]
    assert "200 Gb/s, where like ports have 400 Gb/s" in node.finding("rdma.rate").evidence[0]


def test_a_roce_rail_that_is_as_slow_as_ordinary_ethernet_is_known_by_its_board(node):
    rdma.rails(node, 8, "Ethernet", gbps=100, board="MT_0000000010", odd={6: {"gbps": 50}})
    assert named(node, "rdma.rate") == ["mlx5_6"]


def test_second_ports_may_lead_to_a_slower_fabric(node):
    rdma.rails(node, 3, ports=2, odd=dict.fromkeys([1, 3, 5], HALF))
    assert named(node, "rdma.rate") == []


def test_faster_storage_cards_do_not_make_the_rails_slow(node):
    rdma.rails(node, 8, gbps=200)
    rdma.rails(node, 2, first=8)
    assert named(node, "rdma.rate") == []


def test_an_only_port_that_fell_back_to_sdr_is_named(node):
    rdma.rails(node, 1, gbps=10)
    assert named(node, "rdma.rate") == ["mlx5_0"]


def test_no_guess_is_made_where_the_stated_ports_are_there(node):
    rdma.rails(node, 7, odd={5: DOWN, 6: HALF})
    stated = {"rdma_ports": [{"rate": 400, "count": 5}]}
    assert named(node, "rdma.link", hardware_expected=stated) == []
    assert named(node, "rdma.rate", hardware_expected=stated) == []
    stated = {"rdma_ports": [{"rate": 400, "count": 7}]}
    assert named(node, "rdma.link", hardware_expected=stated) == ["mlx5_5"]
    assert named(node, "rdma.rate", hardware_expected=stated) == ["mlx5_6"]


def pcie_link(node, path, now, most):
    for when, (width, speed) in (("current", now), ("max", most)):
        node.put(f"{path}/{when}_link_width", f"{width}\n")
        node.put(f"{path}/{when}_link_speed", f"{speed}.0 GT/s PCIe\n" if speed else "Unknown\n")


def in_slot(node, now, slot, card=(16, 16), number=0, **port):
    """A card whose link runs at `now`. Each is (lanes, GT/s); without a `slot` no port shows above the card."""
    bridge = f"0000:00:0{number + 1}.0"
    if slot:
        pcie_link(node, node.pci(bridge, 0x8086, 0x347A, 0x060400, "pcieport"), now, slot)
    address, behind = f"0000:4{number}:00.0", [bridge] if slot else []
    pcie_link(node, rdma.adapter(node, f"mlx5_{number}", address, behind=behind, **{"gbps": 200, **port}), now, card)


@pytest.mark.parametrize(
    ("link", "warns"),
    [
        pytest.param({"now": (16, 16), "slot": (16, 32)}, False, id="full"),
        pytest.param({"now": (8, 16), "slot": (16, 16), "gbps": 100}, True, id="lanes lost"),
        pytest.param({"now": (16, 8), "slot": (16, 16)}, True, id="speed lost"),
        pytest.param({"now": (8, 16), "slot": (8, 16)}, True, id="narrow slot"),
        pytest.param({"now": (8, 16), "slot": (8, 16), "gbps": 100}, False, id="narrow slot that is enough"),
        pytest.param({"now": (8, 16), "slot": None}, True, id="narrow, slot hidden"),
        pytest.param({"now": (8, 16), "slot": None, "gbps": 100}, False, id="enough, slot hidden"),
        pytest.param({"now": (8, 16), "slot": (8, 16), "card": (8, 16)}, False, id="Socket Direct"),
        pytest.param({"now": (16, 32), "slot": (16, 32), "card": (16, 64), "gbps": 800}, False, id="Grace"),
        pytest.param({"now": (8, 16), "slot": (16, 16), "link": NO_MANAGER}, True, id="not yet active"),
    ],
)
def test_a_pcie_link_warns_when_it_is_degraded_or_needlessly_holds_the_port_back(node, link, warns):
    in_slot(node, **link)
    assert named(node, "rdma.pcie") == (["mlx5_0"] if warns else [])


def test_an_older_slot_warns_when_a_like_card_has_a_newer_one(node):
    in_slot(node, (16, 16), (16, 16))
    in_slot(node, (16, 8), (16, 8), number=1)
    assert named(node, "rdma.pcie") == ["mlx5_1"]


def test_the_emulated_port_of_a_virtual_machine_is_not_held_against_the_card(node):
    in_slot(node, (16, 16), (32, 16))
    pcie_link(node, "/sys/bus/pci/devices/0000:00:01.0", (1, 2), (32, 16))
    assert named(node, "rdma.pcie") == []


@pytest.mark.parametrize("link", [{"now": (0, 0), "slot": None}, {"now": (4, 8), "slot": (16, 16), "link": NO_CABLE}])
def test_the_pcie_link_of_a_virtual_function_or_a_spare_card_is_not_judged(node, link):
    in_slot(node, **link)
    assert str(node.finding("rdma.pcie").status) == "skipped"


def test_firmware_is_compared_within_a_board(node):
    rdma.rails(node, 4, firmware="28.41.1000", board="MT_0000000838")
    rdma.rails(node, 1, first=4, firmware="28.39.1002", board="MT_0000000834")
    assert str(node.finding("rdma.firmware").status) == "ok"
    node.put("/sys/class/infiniband/mlx5_2/fw_ver", "28.36.1010\n")
    finding = node.finding("rdma.firmware")
    assert (str(finding.status), finding.evidence[1]) == ("warn", "MT_0000000838 28.36.1010: mlx5_2")
