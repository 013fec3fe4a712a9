import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import plan
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from support import captures, driver, fabric_manager, iommu, rdma


def translating(node):
    iommu.groups(node, "DMA-FQ")
    iommu.grub(node)
    node.put("/proc/cmdline", f"{iommu.BOOTED} quiet\n")


@pytest.fixture
def workstation(node):
    iommu.geforce_pair(node)
    driver.healthy(node)
    iommu.peer_access(node, "CNS")
    translating(node)
    return node


@pytest.fixture
def server(node):
    iommu.switch_with_two_gpus(node, acs=0x001D)
    driver.healthy(node)
    translating(node)
    return node


def questions(node):
    return [command for command in node.ran if "topo" in command]


@pytest.mark.parametrize("refusal", ["CNS", "GNS", "NS"])
def test_a_stock_workstation_raises_no_alarm(workstation, refusal):
    iommu.peer_access(workstation, refusal)
    findings = workstation.findings("iommu")
    assert (findings["iommu.mode"].status, findings["iommu.acs"].status) == (Status.OK, Status.OK)
    assert plan.repairs(findings.values(), Policy()) == []
    assert questions(workstation) == ["nvidia-smi topo -p2p r"]


def test_geforce_cards_that_do_have_peer_access_are_a_fault(workstation):
    iommu.peer_access(workstation, "OK")
    findings = workstation.findings("iommu")
    assert (findings["iommu.mode"].status, findings["iommu.acs"].status) == (Status.FAULT, Status.WARN)


def test_one_bridged_pair_among_three_cards_is_enough(workstation):
    workstation.answer("nvidia-smi topo -p2p r", " GPU0\tX\tCNS\tCNS\n GPU1\tCNS\tX\tOK\n GPU2\tCNS\tOK\tX\n")
    assert workstation.finding("iommu.mode").status == Status.FAULT


SILENCES = {
    "refused": lambda node: node.answer("nvidia-smi topo -p2p r", Result(255, "Failed to run topology matrix\n")),
    "hung": lambda node: node.answer("nvidia-smi topo -p2p r", CannotLook("no answer within 15 s")),
    "undecided": lambda node: iommu.peer_access(node, "U"),
    "one GPU in sight": lambda node: iommu.peer_access(node, "CNS", gpus=1),
}


@pytest.mark.parametrize("silence", SILENCES)
def test_without_an_answer_geforce_cards_get_a_warning_that_repairs_nothing(workstation, silence):
    SILENCES[silence](workstation)
    finding = workstation.finding("iommu.mode")
    assert (finding.status, finding.remedy.role) == (Status.WARN, None)


@pytest.mark.parametrize("silence", SILENCES)
def test_without_an_answer_other_gpus_stay_a_fault(server, silence):
    SILENCES[silence](server)
    assert server.finding("iommu.mode").status == Status.FAULT


def test_a_capture_that_lacks_the_answer_stays_a_fault(server):
    captured = captures.of(server)
    captured["commands"] = [each for each in captured["commands"] if "-p2p" not in each["argv"]]
    assert captures.findings(captured)["iommu.mode"].status == Status.FAULT


def test_a_professional_graphics_card_is_no_geforce(workstation):
    iommu.geforce_pair(workstation, "NVIDIA RTX A6000")
    SILENCES["refused"](workstation)
    assert workstation.finding("iommu.mode").status == Status.FAULT


@pytest.mark.parametrize(
    ("plant", "variables", "status"),
    [
        (rdma.adapter, {}, Status.FAULT),
        (fabric_manager.switches, {}, Status.FAULT),
        (lambda node: None, {"iommu_mode": "passthrough"}, Status.FAULT),
        (iommu.healthy, {}, Status.OK),
    ],
    ids=["a fabric adapter", "NVSwitches", "an explicit mode", "passthrough"],
)
def test_the_driver_is_not_asked_where_its_answer_decides_nothing(server, plant, variables, status):
    iommu.peer_access(server, "CNS")
    plant(server)
    assert (server.findings("iommu", **variables)["iommu.mode"].status, questions(server)) == (status, [])


@pytest.mark.parametrize(("layer", "status"), [("Ethernet", Status.OK), ("InfiniBand", Status.FAULT)])
def test_a_workstations_connectx_counts_only_as_a_fabric_adapter(workstation, layer, status):
    rdma.adapter(workstation, layer=layer, gbps=25)
    assert workstation.finding("iommu.mode").status == status


@pytest.mark.parametrize("bound", ["nouveau", None])
def test_a_display_card_is_no_peer(node, bound):
    node.gpu()
    node.pci("0000:65:00.0", 0x10DE, 0x128B, 0x030000, bound)
    translating(node)
    assert {each.status for each in node.findings("iommu").values()} == {Status.SKIPPED}


@pytest.mark.parametrize(("kind", "status"), [(0x030000, Status.SKIPPED), (0x030200, Status.FAULT)])
def test_before_the_driver_is_there_only_compute_gpus_count(node, kind, status):
    for address in iommu.GPUS:
        node.pci(address, 0x10DE, 0x2684, kind, "nouveau")
    translating(node)
    assert node.finding("iommu.mode").status == status


@pytest.mark.parametrize(
    "split",
    [
        lambda node: node.mkdir("/sys/module/nvidia_vgpu_vfio"),
        lambda node: node.put(f"/sys/bus/pci/devices/{iommu.GPUS[0]}/sriov_numvfs", "16\n"),
        lambda node: node.symlink(f"{node.gpu('0000:03:00.4')}/physfn", f"../{iommu.GPUS[0]}"),
    ],
    ids=["its module", "functions enabled", "a function"],
)
def test_a_vgpu_host_without_mediated_devices_keeps_its_iommu_and_acs(server, split):
    split(server)
    assert {each.status for each in server.findings("iommu").values()} == {Status.SKIPPED}
    ordered = server.findings("iommu", iommu_acs="disable", iommu_mode="off")
    assert (ordered["iommu.acs"].remedy.role, ordered["iommu.mode"].remedy.role) == (None, None)


def test_a_gpu_that_merely_could_be_split_makes_no_vgpu_host(server):
    server.put(f"/sys/bus/pci/devices/{iommu.GPUS[0]}/sriov_numvfs", "0\n")
    assert server.finding("iommu.mode").status == Status.FAULT
