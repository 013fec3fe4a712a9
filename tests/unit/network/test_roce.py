"""GIDs and the MTU."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from support import nccl, network, rdma

RAILS = ("10.0.1.1/24", "10.0.2.1/24")
CONF = "/etc/nccl.conf"


@pytest.fixture(autouse=True)
def _two_rails(node):
    node.gpu()
    nccl.healthy(node)
    network.roce(node, *RAILS)


def gid_index(node, index=None, **variables):
    if index is not None:
        node.put(CONF, f"NCCL_IB_GID_INDEX={index}\n")
    return node.finding("network.gid_index", **variables)


def replace_table(node, number, *addresses):
    rdma.delete(node, *(f"/sys/class/infiniband/mlx5_{number}/ports/1/{name}" for name in ("gids", "gid_attrs")))
    network.gid_table(node, f"mlx5_{number}", f"rdma{number}", *addresses)


@pytest.mark.parametrize(
    ("index", "status", "words"),
    [
        (3, "ok", "IPv4 RoCE v2"),
        ("0x3", "ok", "IPv4 RoCE v2"),
        (None, "ok", "find a routable GID"),
        (-1, "ok", "find a routable GID"),
        ("", "ok", "find a routable GID"),
        (0, "warn", "link-local RoCE v1"),
        ('"3"', "warn", "link-local RoCE v1"),
        (1, "warn", "link-local RoCE v2"),
        (2, "warn", "IPv4 RoCE v1"),
        (5, "fault", "empty GID on mlx5_0, mlx5_1"),
        (999, "fault", "empty GID"),
    ],
)
def test_the_index_must_select_a_routable_gid(node, index, status, words):
    finding = gid_index(node, index)
    assert (str(finding.status), words in finding.summary) == (status, True)
    assert (finding.remedy and finding.remedy.role) == (None if status == "ok" else "network")


def test_a_slot_that_moved_on_one_port_names_that_port(node):
    replace_table(node, 1, None, "10.0.2.1")
    finding = gid_index(node, 3)
    assert "empty GID on mlx5_1," in finding.summary
    assert finding.remedy.role == "network"
    assert str(gid_index(node, "").status) == "ok"


def test_an_index_that_means_another_family_on_one_port_is_a_warning(node):
    replace_table(node, 1, "2001:db8::1", "10.0.2.1")
    finding = gid_index(node, 3)
    assert str(finding.status) == "warn"
    assert "IPv4 RoCE v2 and IPv6 RoCE v2" in finding.summary


def test_only_an_empty_slot_on_a_port_that_jobs_surely_use_drains_the_node(node):
    assert catalogue.breaks_most_jobs("network.gid_index")
    assert not gid_index(node, 5).spares_most_jobs
    replace_table(node, 1)
    assert gid_index(node, 3).spares_most_jobs
    node.put(CONF, "NCCL_IB_GID_INDEX=3\nNCCL_IB_HCA=mlx5_0,mlx5_1\n")
    assert not gid_index(node).spares_most_jobs


def test_a_login_node_that_shares_the_file_only_warns(node):
    rdma.delete(node, "/sys/bus/pci/devices/0000:17:00.0")
    assert str(gid_index(node, 5).status) == "warn"


@pytest.mark.parametrize("index", [3, None])
def test_a_port_that_lost_its_address_needs_it_back(node, index):
    replace_table(node, 1)
    remedy = gid_index(node, index).remedy
    assert (remedy.role, "Give the interface of mlx5_1 an IP address" in remedy.text) == (None, True)


def test_a_fabric_on_which_the_host_has_no_addresses_is_not_judged(node):
    replace_table(node, 0)
    replace_table(node, 1)
    assert str(gid_index(node).status) == "skipped"


def test_ports_that_jobs_do_not_use_are_not_judged(node):
    rdma.adapter(node, "mlx5_7", "0000:e0:00.0", "Ethernet", gbps=100)
    network.gid_table(node, "mlx5_7", "storage0")
    assert str(gid_index(node, 3).status) == "ok"
    replace_table(node, 1)
    node.put(CONF, "NCCL_IB_GID_INDEX=3\nNCCL_IB_HCA=^mlx5_1\n")
    assert str(gid_index(node).status) == "ok"


def test_beside_infiniband_only_a_named_ethernet_port_is_judged(node):
    rdma.adapter(node, "mlx5_7", "0000:e0:00.0", gbps=200)
    assert str(gid_index(node, 5).status) == "skipped"
    node.put(CONF, "NCCL_IB_GID_INDEX=5\nNCCL_IB_HCA=mlx5_1\n")
    assert str(gid_index(node).status) == "fault"


def test_an_iwarp_port_has_no_gid_to_choose(node):
    for name in ("mlx5_0", "mlx5_1"):
        node.put(f"/sys/class/infiniband/{name}/node_type", "4: RNIC\n")
    assert str(gid_index(node, 5).status) == "skipped"


@pytest.mark.parametrize("index", [5, None])
def test_an_old_nccl_is_told_the_right_index(node, index):
    nccl.system_package(node, "2.20.5-1+cuda12.4")
    remedy = gid_index(node, index).remedy
    assert (remedy.role, "NCCL_IB_GID_INDEX=3" in remedy.text) == (None, True)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"nccl_version": "2.19.3"}, "NCCL 2.19.3 cannot choose"),
        ({"nccl_environments": ["/opt/old"]}, "NCCL 2.18.1 cannot choose"),
        ({"nccl_settings": {"NCCL_IB_GID_INDEX": 5}}, "to null in nccl_settings"),
    ],
)
def test_the_index_stays_where_the_policy_needs_or_sets_it(node, variables, words):
    nccl.wheel(node, "/opt/old", "2.18.1")
    remedy = gid_index(node, 5, **variables).remedy
    assert (remedy.role, words in remedy.text) == (None, True)


def test_the_index_stays_if_no_release_of_nccl_is_known(node):
    rdma.delete(node, f"{nccl.LIBRARIES}/libnccl.so.2")
    remedy = gid_index(node, 5).remedy
    assert (remedy.role, "an older one, set NCCL_IB_GID_INDEX=3" in remedy.text) == (None, True)


def test_an_index_from_the_environment_gets_advice(node):
    node.environ = {"NCCL_IB_GID_INDEX": "5"}
    remedy = gid_index(node).remedy
    assert (remedy.role, "the job's environment" in remedy.text) == (None, True)


def test_the_index_stays_if_nccl_might_choose_another_of_a_ports_addresses(node):
    replace_table(node, 1, "10.0.2.1", "172.16.0.1")
    remedy = gid_index(node, 1).remedy
    assert (remedy.role, "several addresses" in remedy.text) == (None, True)


def test_on_ipv6_nccl_chooses_alone_only_if_it_is_told_the_family(node):
    replace_table(node, 0, "2001:db8:1::1")
    replace_table(node, 1, "2001:db8:2::1")
    assert "NCCL_IB_ADDR_FAMILY" in gid_index(node).remedy.text
    assert gid_index(node, 5).remedy.role is None
    node.environ = {"NCCL_IB_ADDR_FAMILY": "AF_INET6"}
    assert gid_index(node, 5).remedy.role == "network"
    assert str(gid_index(node, "").status) == "ok"


def test_a_choice_that_the_site_steers_is_not_predicted(node):
    node.environ = {"NCCL_IB_ADDR_RANGE": "10.0.0.0/8"}
    assert str(gid_index(node).status) == "skipped"
    assert gid_index(node, 5).remedy.role is None


@pytest.mark.parametrize(
    ("first", "second", "small"),
    [
        (9000, 9000, None),
        (4200, 9000, None),
        (2300, 2300, None),
        (1500, 1500, "rdma0, rdma1 limits RoCE packets to 1024"),
        (9000, 4096, "of rdma1 limits RoCE packets to 2048"),
    ],
)
def test_an_mtu_is_small_by_itself_or_beside_the_other_ports(node, first, second, small):
    node.put("/sys/class/net/rdma0/mtu", f"{first}\n")
    node.put("/sys/class/net/rdma1/mtu", f"{second}\n")
    finding = node.finding("network.roce_mtu")
    assert str(finding.status) == ("warn" if small else "ok")
    assert (small or "") in finding.summary


def test_the_mtu_is_that_of_the_vlan_which_has_the_address(node):
    network.gid_table(node, "mlx5_1", "rdma1.100", "10.0.2.1")
    node.put("/sys/class/net/rdma1.100/mtu", "1500\n")
    assert "of rdma1.100 limits" in node.finding("network.roce_mtu").summary


def test_one_port_counts_as_a_second_network_but_not_as_the_only_uplink(node):
    rdma.delete(node, "/sys/class/infiniband/mlx5_1", "/sys/bus/pci/devices/0000:c1:00.0")
    node.put("/sys/class/net/rdma0/mtu", "1500\n")
    assert str(node.finding("network.roce_mtu").status) == "warn"
    assert str(node.finding("network.roce_mtu", rdma_required=False).status) == "skipped"
    network.interfaces(node, {"rdma0": "10.0.1.1"})
    assert str(node.finding("network.roce_mtu").status) == "skipped"
