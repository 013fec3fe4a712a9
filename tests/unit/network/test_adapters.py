"""Ports that NCCL would take although they are not the fabric's: slow Ethernet, and a B200's NVSwitch bridge."""

import pytest

from support import network, rdma

SWITCH = ["0000:15:01.0", "0000:16:00.0"]


@pytest.fixture(autouse=True)
def _gpu_node(node):
    node.gpu(behind=SWITCH)
    network.healthy(node)


def judge(node, check, **environ):
    node.environ = environ
    return node.finding(f"network.{check}")


def management(node, gbps=25, **more):
    return rdma.adapter(node, "mlx5_9", "0000:e0:00.0", "Ethernet", gbps=gbps, **more)


@pytest.mark.parametrize("layer", ["InfiniBand", "Ethernet"])
def test_a_slow_port_as_near_as_the_fabric_is_named_and_the_advice_ends_it(node, layer):
    rdma.adapter(node, layer=layer)
    management(node)
    finding = judge(node, "slow_port")
    assert (str(finding.status), "mlx5_9, Ethernet at 25 Gb/s" in finding.summary) == ("warn", True)
    advised = finding.remedy.text.rpartition("NCCL_IB_HCA=")[2].removeprefix("=")
    assert advised == "mlx5_0"
    assert str(judge(node, "slow_port", NCCL_IB_HCA=f"={advised}").status) == "ok"


@pytest.mark.parametrize("port", [{"gbps": 100}, {"link": rdma.NO_CABLE}])
def test_a_storage_port_or_an_unplugged_one_is_no_slow_port(node, port):
    rdma.adapter(node)
    management(node, **port)
    assert str(judge(node, "slow_port").status) == "ok"


def test_a_slow_port_is_harmless_while_each_gpu_has_the_fabric_nearer(node):
    rdma.adapter(node, behind=SWITCH)
    management(node)
    assert str(judge(node, "slow_port").status) == "ok"
    assert str(judge(node, "slow_port", NCCL_IB_HCA="mlx5_9").status) == "warn"
    node.gpu("0000:97:00.0")
    assert str(judge(node, "slow_port").status) == "warn"


@pytest.mark.parametrize(("cpu", "status"), [(0, "warn"), (1, "ok")])
def test_a_port_on_the_other_processor_is_further_away(node, cpu, status):
    for device, number in (("/sys/bus/pci/devices/0000:17:00.0", 0), (rdma.adapter(node), 0), (management(node), cpu)):
        node.put(f"{device}/numa_node", f"{number}\n")
    assert str(judge(node, "slow_port").status) == status


@pytest.mark.parametrize("environ", [{"NCCL_TOPO_FILE": "/opt/topology.xml"}, {"NCCL_IB_DISABLE": "0x1"}])
def test_distance_is_not_judged_where_sysfs_does_not_decide(node, environ):
    rdma.adapter(node)
    management(node)
    assert str(judge(node, "slow_port", **environ).status) == "skipped"


def test_slow_ports_without_a_fabric_are_not_judged(node):
    rdma.adapter(node, layer="Ethernet", gbps=50)
    management(node)
    assert str(judge(node, "slow_port").status) == "skipped"


def test_a_node_without_gpus_has_no_distances_to_judge(node):
    rdma.delete(node, "/sys/bus/pci/devices/0000:17:00.0")
    rdma.adapter(node)
    management(node)
    assert str(judge(node, "slow_port", NCCL_IB_HCA="mlx5").status) == "skipped"


def test_the_advice_names_the_port_of_an_adapter_that_has_both_kinds(node):
    rdma.adapter(node, "mlx4_0", gbps=56)
    for name, value in {"state": "4: ACTIVE", "link_layer": "Ethernet", "rate": "10 Gb/sec (1X QDR)"}.items():
        node.put(f"/sys/class/infiniband/mlx4_0/ports/2/{name}", f"{value}\n")
    assert judge(node, "slow_port").remedy.text.endswith("NCCL_IB_HCA==mlx4_0:1")


@pytest.mark.parametrize(
    ("value", "status"),
    [
        (None, "warn"),
        ("mlx5", "warn"),
        ("mlx5_1,mlx5_4", "warn"),
        ("=mlx5_0,mlx5_1", "fault"),
        ("=mlx5_4,mlx5_10", "ok"),
        ("^=mlx5_0,mlx5_1,mlx5_2,mlx5_3", "ok"),
    ],
)
def test_the_nvswitch_bridge_must_be_left_out(node, value, status):
    rdma.nvswitch_bridge(node)
    rdma.adapter(node, "mlx5_4", "0000:21:00.0")
    rdma.adapter(node, "mlx5_10", "0000:22:00.0")
    finding = judge(node, "ib_hca", **({"NCCL_IB_HCA": value} if value else {}))
    assert str(finding.status) == status
    if status != "ok":
        assert "NVSwitch bridge" in finding.summary
        assert str(judge(node, "ib_hca", NCCL_IB_HCA=finding.remedy.text.partition("NCCL_IB_HCA=")[2]).status) == "ok"


def test_without_a_fabric_the_advice_is_to_exclude_the_bridge(node):
    rdma.nvswitch_bridge(node)
    finding = judge(node, "ib_hca")
    assert str(finding.status) == "warn"
    assert str(judge(node, "ib_hca", NCCL_IB_HCA=finding.remedy.text.partition("NCCL_IB_HCA=")[2]).status) == "ok"
    assert str(judge(node, "ib_hca", NCCL_IB_DISABLE="1").status) == "skipped"
