import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import driver, nccl, packages, rdma

#: PCI device id, PCI class and compute capability.
P100, V100, T4, H100 = (
    (0x15F9, 0x030200, "6.0"),
    (0x1DB5, 0x030200, "7.0"),
    (0x1EB8, 0x030200, "7.5"),
    (0x2330, 0x030200, "9.0"),
)
GTX_1080, RTX_4090, RTX_5090 = (0x1B80, 0x030000, "6.1"), (0x2684, 0x030000, "8.9"), (0x2B85, 0x030000, "12.0")
B200, RTX_PRO_6000 = (0x2901, 0x030200, "10.0"), (0x2BB5, 0x030200, "12.0")
FOR_12, FOR_13 = "2.28.9-1+cuda12.9", "2.28.9-1+cuda13.0"


def fit(node, *models, version="580.95.05"):
    rows = {}
    for index, (device, kind, capability) in enumerate(models):
        address = f"0000:{0x41 + index:02x}:00.0"
        node.pci(address, 0x10DE, device, kind, "nvidia")
        rows[address] = {"compute_cap": capability}
    driver.healthy(node, version)
    driver.smi(node, rows)


def offer(node, *versions):
    packages.apt(node, dict.fromkeys(("libnccl2", "libnccl-dev"), versions))


def installed_for(node, pin, check_mode=True):
    with node.writer(check_mode=check_mode) as writer:
        repair.hold_at(writer, pin)
    return " ".join(change["summary"] for change in writer.changes)


@pytest.mark.parametrize(
    ("models", "build"),
    [([V100], FOR_12), ([P100], FOR_12), ([T4], FOR_13), ([H100, V100], FOR_12), ([H100, GTX_1080], FOR_13)],
    ids=["V100", "P100", "T4", "old beside new", "an old card for the screen"],
)
def test_the_pin_takes_a_build_with_code_for_the_gpus(node, models, build):
    fit(node, *models)
    offer(node, FOR_12, FOR_13)
    assert f"libnccl2 {build}" in installed_for(node, "2.28.9")


def test_the_device_id_tells_where_nvidia_smi_does_not(node):
    fit(node, (*V100[:2], "[N/A]"))
    offer(node, FOR_12, FOR_13)
    assert FOR_12 in installed_for(node, "2.28.9")


def test_nvidia_smi_overrules_the_device_id(node):
    fit(node, (*H100[:2], "7.0"))
    offer(node, FOR_12, FOR_13)
    assert FOR_12 in installed_for(node, "2.28.9")


def test_a_held_build_without_code_for_the_gpus_is_a_fault_that_the_pin_mends(node):
    fit(node, V100, V100)
    nccl.system_package(node, FOR_13, held=True)
    offer(node, FOR_12, FOR_13)
    findings = node.findings("nccl", nccl_version="2.28.9")
    assert [(findings[name].status, findings[name].remedy.role) for name in ("nccl.pin", "nccl.cuda")] == [
        (Status.FAULT, "nccl")
    ] * 2
    assert "compute capability 7.0" in findings["nccl.cuda"].summary
    assert FOR_12 in installed_for(node, "2.28.9")


def test_a_release_that_has_only_such_builds_is_refused(node):
    fit(node, V100)
    offer(node, FOR_13)
    assert node.finding("nccl.pin", nccl_version=FOR_13).remedy.role is None
    with pytest.raises(RepairError, match="no build with code for GPUs as old as these"):
        installed_for(node, "2.28.9", check_mode=False)


@pytest.mark.parametrize(
    ("models", "status"), [([T4], Status.OK), ([RTX_4090, GTX_1080], Status.WARN), ([GTX_1080], Status.FAULT)]
)
def test_cuda_13_is_a_fault_only_if_no_gpu_can_run_it(node, models, status):
    fit(node, *models)
    nccl.system_package(node, FOR_13)
    assert node.finding("nccl.cuda").status is status


def test_a_wheel_for_cuda_13_is_a_warning(node):
    fit(node, V100)
    nccl.wheel(node, "/env", "2.28.9", cuda=13)
    assert node.finding("nccl.cuda", nccl_environments="/env").status is Status.WARN


@pytest.mark.parametrize(("adapters", "status"), [(0, Status.OK), (1, Status.WARN), (2, Status.FAULT)])
def test_the_corruption_of_2_18_1_takes_an_adapter_for_each_gpu(node, adapters, status):
    fit(node, H100, H100)
    rdma.healthy(node, adapters)
    nccl.system_package(node, "2.18.1-1+cuda12.1")
    assert node.finding("nccl.known_bugs").status is status


@pytest.mark.parametrize(
    ("model", "status"),
    [(RTX_5090, Status.FAULT), (RTX_PRO_6000, Status.FAULT), (RTX_4090, Status.WARN), (B200, Status.WARN)],
)
def test_2_25_1_fails_only_on_rtx_blackwell(node, model, status):
    fit(node, model, model)
    nccl.system_package(node, "2.25.1-1+cuda12.8")
    finding = node.finding("nccl.known_bugs")
    assert (finding.status, "2.26.2" in finding.remedy.text) == (status, status is Status.FAULT)


def test_a_pin_is_not_followed_into_a_bug_of_this_hardware(node):
    fit(node, RTX_5090, RTX_5090)
    nccl.system_package(node, "2.20.3-1+cuda12.2")
    assert node.finding("nccl.known_bugs", nccl_version="2.25.1").remedy.role is None


@pytest.mark.parametrize(("version", "status"), [("550.127.05", Status.OK), ("560.35.03", Status.WARN)])
def test_the_bug_in_host_memory_takes_a_driver_for_cuda_12_6(node, version, status):
    fit(node, H100, version=version)
    nccl.system_package(node, "2.24.3-1+cuda12.4")
    assert node.finding("nccl.known_bugs").status is status
