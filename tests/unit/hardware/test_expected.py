"""A node against `hardware_expected`."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import health_drain
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy, PolicyError
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from support import driver, rdma
from support.smi import IN_MIG_MODE, links

SECOND = "0000:b3:00.0"


@pytest.fixture
def built(node):
    """Two H200s on driver 550.127.05, ports of 400, 400 and 200 Gb/s and a spare one, 16 CPUs and 500 GiB."""
    driver.healthy(node)
    for index, gbps in enumerate((400, 400, 200)):
        rdma.adapter(node, f"mlx5_{index}", f"0000:c{index}:00.0", gbps=gbps)
        node.put(f"/sys/class/infiniband/mlx5_{index}/fw_ver", "28.39.1002\n")
    rdma.adapter(node, "mlx5_3", "0000:c2:00.1", link=rdma.NO_CABLE, gbps=400)
    node.put("/sys/class/infiniband/mlx5_3/fw_ver", "28.39.1002\n")
    node.put("/sys/devices/system/cpu/online", "0-6,8,10-17\n")
    node.put("/proc/meminfo", f"MemTotal: {500 * 2**20} kB\n")
    return node


def judged(node, **stated):
    return node.finding("hardware.expected", hardware_expected=stated)


def ports(**counts):
    return [{"rate": int(rate[2:]), "count": count} for rate, count in counts.items()]


@pytest.mark.parametrize(
    ("key", "met", "unmet"),
    [
        ("gpus", [2, "2"], [1, 3, 0]),
        ("gpu_model", ["H200", "nvidia h200", ["H100", "H200"]], ["H20", "GH200", "H200 NVL"]),
        ("nvlinks", [18, 12], [19]),
        (
            "rdma_ports",
            [ports(at400=2, at200=1), ports(at200=3), ports(at100=1), {"count": 3}, [{"rate": "400G", "count": 2}]],
            [ports(at400=3), ports(at200=2, at400=2), ports(at800=1), {"count": 4}],
        ),
        (
            "driver",
            ["550.127.05", 550, "550.*", ">=550.90", ">= 535, <570", "<=550", ["535", "550"]],
            ["550.12", "55", ">=550.128", ">550", "!=550.127", "<550.127.05"],
        ),
        ("kernel", ["6.1.0-28-amd64", "6.1", ">=5.15", ">=6.1.0-9"], ["6.1.0-28-arm64", ">=6.10", ">=6.1.0-100"]),
        ("vbios", ["96.00.a5.00.03", ">=96.00.9F", "<96.00.B0"], [">=96.00.AF", "96.00.A5.00.01"]),
        ("adapter_firmware", [">=28.39", "28.39.1002"], [">=28.100"]),
        ("cpus", [16, 8], [17]),
        ("memory", ["500G", "0.4 TiB", 500 * 2**20], ["501G", "1T"]),
    ],
)
def test_what_is_stated_and_not_met_is_a_fault(built, key, met, unmet):
    assert [value for value in met if judged(built, **{key: value}).status != Status.OK] == []
    assert [value for value in unmet if judged(built, **{key: value}).status != Status.FAULT] == []


@pytest.mark.parametrize(
    "stated",
    [
        {"gpus": 8},
        {"gpu_model": "H100"},
        {"nvlinks": 18},
        {"driver": ">=550"},
        {"vbios": "96"},
        {"rdma_ports": {"count": 1}},
    ],
)
def test_a_node_with_no_gpu_at_all_is_a_fault_and_the_health_check_drains_it(node, stated):
    assert health_drain.fault(survey(node, Policy())) is None
    assert health_drain.fault(survey(node, Policy({"hardware_expected": stated}))).startswith("hardware.expected: ")


def test_every_shortfall_is_told_with_its_parts(built):
    driver.smi(built, {SECOND: {"nvlink": links(inactive=[4])}})
    finding = judged(built, gpus=8, nvlinks=18, rdma_ports=ports(at400=3))
    assert finding.summary == (
        "the node has 2 GPUs, expected 8; a GPU with 17 active NVLinks, expected 18; "
        "2 active RDMA ports at 400 Gb/s, expected 3"
    )
    named = [SECOND, "mlx5_2", "mlx5_3"]
    assert [line.split()[0] for line in finding.evidence[1:]] == named


def test_a_gpu_in_mig_mode_is_not_asked_for_nvlinks(built):
    driver.smi(built, every={"nvlink": IN_MIG_MODE, "mig.mode.current": "Enabled"})
    assert judged(built, nvlinks=18).status == Status.OK


def test_a_card_for_the_screen_is_not_counted_and_a_gpu_for_a_guest_is_missed(built):
    built.pci("0000:02:00.0", 0x10DE, 0x1CB3, 0x030000, "nouveau")
    assert judged(built, gpus=2).status == Status.OK
    built.gpu(SECOND, driver="vfio-pci")
    assert judged(built, gpus=2).status == Status.FAULT


def test_what_cannot_be_read_is_unknown_and_hides_no_fault(built):
    rdma.delete(built, "/proc/meminfo")
    assert judged(built, gpus=2, memory="1G").status == Status.UNKNOWN
    assert judged(built, gpus=3, memory="1G").status == Status.FAULT


def test_the_model_is_known_without_nvidia_smi(built):
    del built.commands["nvidia-smi",]
    rdma.delete(built, "/usr/bin/nvidia-smi")
    for address in ("0000:17:00.0", SECOND):
        built.put(f"/proc/driver/nvidia/gpus/{address}/information", "Model: \t\t NVIDIA A10\nIRQ: \t\t 11\n")
    assert [judged(built, gpu_model=model).status for model in ("A10", "A100")] == [Status.OK, Status.FAULT]


@pytest.mark.parametrize(
    ("stated", "error"),
    [
        ({"gpu": 8}, "it has no key 'gpu'; the keys are gpus, "),
        ({"gpus": "eight"}, "gpus: give a whole number"),
        ({"gpus": True}, "gpus: give a whole number"),
        ({"driver": 550.90}, "driver: YAML read it as a number"),
        ({"driver": "latest"}, "driver: give a version"),
        ({"driver": "=>550"}, "driver: give a version"),
        ({"memory": 2048}, "memory: give a unit, such as 2048G"),
        ({"rdma_ports": 8}, "rdma_ports: give a list such as"),
        ({"rdma_ports": [{"speed": 400, "count": 8}]}, "rdma_ports: give a list such as"),
        ({"rdma_ports": [{"rate": "NDR", "count": 8}]}, "rdma_ports: give the rate in Gb/s"),
        ({"gpu_model": []}, "gpu_model: the list is empty"),
        ("8", "give a mapping such as"),
    ],
)
def test_a_wrong_statement_is_refused_with_its_cause(stated, error):
    with pytest.raises(PolicyError, match=f"^hardware_expected.*{error}"):
        Policy({"hardware_expected": stated})


def test_a_statement_reaches_the_node_as_it_was_read():
    stated = (
        '{"gpus": "8", "cpus": null, "memory": "1.5t", "driver": "v550.x", "rdma_ports": {"rate": 2.5, "count": 1}}'
    )
    read = Policy({"hardware_expected": stated})
    assert read.hardware_expected == Policy(read.to_json()).hardware_expected
    assert read.hardware_expected == {
        "gpus": 8,
        "rdma_ports": [{"rate": 2.5, "count": 1}],
        "driver": "550",
        "memory": "1536 GiB",
    }


@pytest.mark.parametrize(
    ("reply", "status"),
    [(Result(255, "Failed to initialize NVML: Unknown Error\n"), Status.UNKNOWN), ("", Status.FAULT)],
)
def test_a_failed_listing_of_nvlinks_is_not_an_empty_one(built, reply, status):
    built.answer("nvidia-smi nvlink", reply)
    assert judged(built, nvlinks=18).status == status
