import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network.arp import SYSCTL_FILE
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.undo import Restorer
from support import network

PORTS, ADDRESSES = ("rdma0", "rdma1"), ("10.0.1.1", "10.0.1.2")
APART = {"arp_ignore": 1, "arp_announce": 2}


@pytest.fixture(autouse=True)
def _one_subnet(node):
    node.gpu()
    network.roce(node, *(f"{address}/24" for address in ADDRESSES))
    network.sysctl(node)


def live(node):
    return {path: node.value(path) for path in node.glob(f"{network.CONF}/*/*")}


def separate(node, *names, **options):
    with node.writer(**options) as writer:
        repair.separate_arp(writer, names or PORTS)
    return writer.changes


@pytest.mark.parametrize(
    ("settings", "rules", "words"),
    [
        ({}, (), "ARP flux: rdma0, rdma1"),
        ({}, ADDRESSES, "ARP flux"),
        ({"arp_ignore": 1}, (), "ARP flux"),
        ({"arp_ignore": 3, "arp_announce": 2}, (), "ARP flux"),
        ({**APART, "rp_filter": 1}, (), "dropped on rdma1"),
        ({**APART, "rp_filter": 1}, ("10.0.1.0/24",), "dropped on rdma1"),
        ({"arp_filter": 1}, (), "dropped on rdma1"),
        (APART, (), None),
        ({"arp_ignore": 2, "arp_announce": 2, "rp_filter": 2}, (), None),
        ({**APART, "rp_filter": 1}, ADDRESSES, None),
        ({"arp_ignore": 1}, ADDRESSES, None),
        ({"arp_filter": 1}, ADDRESSES, None),
    ],
)
@pytest.mark.parametrize("where", [PORTS, ("all",)])
def test_each_port_must_answer_for_itself_and_for_no_other(node, where, settings, rules, words):
    network.arp(node, *where, **settings)
    network.source_rules(node, *rules)
    finding = node.finding("network.arp")
    assert str(finding.status) == ("warn" if words else "ok")
    assert (words or "") in finding.summary


def test_a_loose_filter_on_the_interface_beats_a_strict_one_for_all(node):
    network.arp(node, "all", **APART, rp_filter=1)
    network.arp(node, *PORTS, rp_filter=2)
    assert str(node.finding("network.arp").status) == "ok"
    assert node.ran.count("ip -j rule") == 0


@pytest.mark.parametrize(
    "routes",
    [
        [("rdma0", "10.0.1.0/31"), ("rdma1", "10.0.1.2/31")],
        [("rdma0", "169.254.0.0/16"), ("rdma1", "169.254.0.0/16")],
        [],
    ],
    ids=["a link for each rail", "zeroconf routes", "VRFs"],
)
def test_ports_that_share_no_subnet_need_nothing(node, routes):
    network.routes(node, *routes)
    assert str(node.finding("network.arp").status) == "skipped"


def test_infiniband_needs_nothing(node):
    for name in ("mlx5_0", "mlx5_1"):
        node.put(f"/sys/class/infiniband/{name}/ports/1/link_layer", "InfiniBand\n")
    assert str(node.finding("network.arp").status) == "skipped"


def test_an_ordinary_interface_in_the_subnet_is_set_too(node):
    network.interfaces(node, {"eno1": "10.0.1.9", **dict(zip(PORTS, ADDRESSES, strict=True))})
    network.routes(node, *((name, "10.0.1.0/24") for name in ("eno1", *PORTS)))
    network.arp(node, *PORTS, **APART)
    assert node.finding("network.arp", network_manage_arp=True).remedy.params == {"interfaces": ["eno1", *PORTS]}


def test_it_is_repaired_only_on_request_and_on_an_empty_node(node):
    assert node.finding("network.arp").remedy.role is None
    finding = node.finding("network.arp", network_manage_arp=True)
    assert (str(finding.status), str(finding.remedy.applying)) == ("fault", "drain")
    assert not catalogue.breaks_most_jobs(finding.id)


def test_every_filter_is_loose_before_any_port_stops_answering_for_the_others(node):
    network.arp(node, "all", rp_filter=1)
    separate(node)
    settings = [command.rpartition("/")[2] for command in node.ran if command.startswith("sysctl")]
    assert settings[-2:] == ["arp_ignore=1"] * 2
    assert settings[:-2].count("rp_filter=2") == 2
    assert str(node.finding("network.arp").status) == "ok"
    assert separate(node, run="r2") == []


def test_a_port_with_a_source_rule_stays_strict(node):
    network.arp(node, *PORTS, rp_filter=1)
    network.source_rules(node, ADDRESSES[0])
    separate(node)
    assert [node.value(f"{network.CONF}/{name}/rp_filter") for name in PORTS] == ["1", "2"]
    assert "rdma0/rp_filter" not in node.read(SYSCTL_FILE)


def test_the_lines_of_an_earlier_repair_stay(node):
    node.put(SYSCTL_FILE, "net/ipv4/conf/rdma7/arp_ignore = 1\nnet/ipv4/conf/rdma0/arp_ignore = 0\n")
    separate(node)
    assert [line for line in node.read(SYSCTL_FILE).splitlines() if "arp_ignore" in line] == [
        f"net/ipv4/conf/{name}/arp_ignore = 1" for name in ("rdma7", *PORTS)
    ]


def test_undo_restores_the_live_values(node):
    network.arp(node, "rdma1", rp_filter=1, arp_announce=1)
    before = live(node)
    assert separate(node, check_mode=True)
    assert live(node) == before
    separate(node)
    assert live(node) != before
    Restorer(node, catalogue.policy_from({}), "r1", check_mode=False).restore()
    assert (live(node), node.exists(SYSCTL_FILE)) == (before, False)


def no_link(node):
    network.interfaces(node, dict(zip(PORTS, ADDRESSES, strict=True)), down=["rdma1"])


@pytest.mark.parametrize(
    ("plant", "words"),
    [
        (no_link, "rdma1 has no link"),
        (lambda node: network.arp(node, "all", arp_filter=1), "needs a source rule"),
        (lambda node: network.arp(node, "all", arp_ignore=3), "overrides"),
    ],
)
def test_settings_that_would_cut_a_port_off_or_not_take_are_refused(node, plant, words):
    plant(node)
    before, remedy = live(node), node.finding("network.arp", network_manage_arp=True).remedy
    assert (remedy.role, words in remedy.text) == (None, True)
    with pytest.raises(RepairError, match=words):
        separate(node)
    assert (live(node), node.exists(SYSCTL_FILE)) == (before, False)


@pytest.mark.parametrize("name", ["eno1", "all", "../../ip_forward"])
def test_the_module_takes_only_interfaces_of_a_shared_subnet(node, name):
    with pytest.raises(RepairError, match="no subnet is shared"):
        separate(node, name)
