import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver import repair as nouveau
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import nvidia
from support import driver

BLACKLIST = "/etc/modprobe.d/nodemend-nouveau.conf"
INITRD = "/boot/initrd.img-6.1.0-28-amd64"
MISMATCH = Result(18, "Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 550.144\n")


def broken(node):
    """The ids of the area's findings that are worse than `ok`, and of those that its neighbours add."""
    findings = node.findings("driver", "hardware", "fabric_manager")
    return {name: str(each.status) for name, each in findings.items() if each.status > Status.OK}


def programs_run(node):
    """Without the one `systemctl show` that all areas share."""
    return sorted(command.split()[0] for command in node.ran if not command.startswith("systemctl show"))


@pytest.mark.parametrize("version", ["565.77", "550.127.05"])
@pytest.mark.parametrize("open_module", [True, False])
def test_both_layouts_of_the_version_file_are_read(node, version, open_module):
    driver.loaded(node, version, open_module)
    node.file("/sys/module/nvidia/version").unlink()
    assert (nvidia.driver_version(node), nvidia.is_open_module(node)) == (version, open_module)


def test_a_healthy_driver_costs_one_nvidia_smi(node):
    driver.healthy(node)
    findings = node.findings("driver", "fabric_manager", "hardware.gpus", "hardware.xid", "hardware.ecc")
    assert {each.status for each in findings.values() if each.area != "fabric_manager"} == {Status.OK}
    assert programs_run(node) == ["dmesg", "nvidia-smi"]


@pytest.mark.parametrize("bound", [None, "vfio-pci"])
def test_a_node_without_gpus_of_its_own_is_skipped_and_runs_nothing(node, bound):
    if bound:
        node.gpu(driver=bound)
    assert {each.status for each in node.findings("driver", "hardware", "fabric_manager").values()} == {Status.SKIPPED}
    assert programs_run(node) == []


@pytest.mark.parametrize(
    ("kernel", "words"),
    [(None, "no NVIDIA driver is installed"), ("6.1.0-27-amd64", "not built for"), ("6.1.0-28-amd64", "not loaded")],
)
def test_a_missing_driver_is_one_fault_that_says_why(node, kernel, words):
    node.gpu(driver=None)
    driver.smi(node)
    driver.kernel_log(node)
    if kernel:
        driver.on_disk(node, kernel=kernel, name="nvidia-current.ko.xz")
    assert broken(node) == {"driver.loaded": "fault"}
    finding = node.finding("driver.loaded")
    assert words in finding.summary
    assert finding.remedy.role is None
    assert not [command for command in node.ran if "nvidia-smi" in command], "nvidia-smi would load the module"


@pytest.fixture
def held(node):
    node.gpu(driver="nouveau")
    driver.on_disk(node)
    driver.kernel_log(node)
    node.put(INITRD)
    driver.touch(node, INITRD, driver.BEFORE_BOOT)
    node.answer("update-initramfs", lambda argv: node.put(INITRD, "rebuilt"))
    return node


@pytest.mark.parametrize("rival", ["nouveau", "NovaCore"])
def test_a_rival_is_blacklisted_and_then_pending_a_reboot(held, rival):
    held.gpu(driver=rival)
    assert broken(held) == {"driver.nouveau": "fault"}
    with held.writer() as writer:
        nouveau.blacklist(writer)
    assert held.read(INITRD) == "rebuilt"
    remedy = held.finding("driver.nouveau").remedy
    assert (broken(held), remedy.disruption, remedy.params) == ({"driver.nouveau": "pending"}, Disruption.REBOOT, {})


def test_an_interrupted_rebuild_is_finished(held):
    with held.writer() as writer:
        nouveau.blacklist(writer)
    held.put(INITRD, "old")
    driver.touch(held, INITRD, driver.BEFORE_BOOT)
    assert broken(held) == {"driver.nouveau": "fault"}
    with held.writer("r2") as writer:
        nouveau.blacklist(writer)
    assert (held.read(INITRD), broken(held)) == ("rebuilt", {"driver.nouveau": "pending"})


def test_a_blacklist_that_a_boot_has_ignored_asks_for_no_second_reboot(held):
    held.put("/etc/modprobe.d/site.conf", "blacklist nouveau\n")
    driver.touch(held, "/etc/modprobe.d/site.conf", driver.BEFORE_BOOT - 60)
    finding = held.finding("driver.nouveau")
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    assert "`module_blacklist=nouveau,nova_core,nova_drm`" in finding.remedy.text


def test_a_failed_rebuild_takes_the_blacklist_back(held):
    held.answer("update-initramfs", Result(1, err="No space left on device"))
    with pytest.raises(RepairError, match="No space left"), held.writer() as writer:
        nouveau.blacklist(writer)
    assert not held.exists(BLACKLIST)


@pytest.mark.parametrize(("kind", "status"), [(0x030200, Status.FAULT), (0x030000, Status.WARN)])
def test_nouveau_stays_when_no_driver_would_take_over(node, kind, status):
    node.pci("0000:01:00.0", 0x10DE, 0x128B, kind, "nouveau")
    finding = node.finding("driver.nouveau")
    assert (finding.status, finding.remedy.role) == (status, None)
    with pytest.raises(RepairError, match="no NVIDIA driver"), node.writer() as writer:
        nouveau.blacklist(writer)


@pytest.mark.parametrize("bound", ["nouveau", None])
def test_an_old_graphics_card_beside_the_gpus_is_no_alarm(node, bound):
    driver.healthy(node)
    node.pci("0000:01:00.0", 0x10DE, 0x128B, 0x030000, bound)
    assert broken(node) == {}


@pytest.fixture
def upgraded(node):
    driver.healthy(node)
    driver.libraries(node, "550.144.03")
    driver.on_disk(node, "550.144.03")
    node.answer("nvidia-smi", MISMATCH)
    return node


@pytest.mark.parametrize("named", [True, False])
def test_an_upgrade_is_pending_a_reboot(upgraded, named):
    if not named:
        upgraded.file("/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1").unlink()
    assert broken(upgraded) == {"driver.versions": "pending"}
    finding = upgraded.finding("driver.versions")
    assert "550.127.05 but the libraries are 550.144.03" in finding.summary
    assert finding.remedy.disruption == Disruption.REBOOT


@pytest.mark.parametrize("on_disk", [driver.VERSION, "560.35.03"])
def test_no_reboot_is_offered_when_the_module_on_disk_does_not_match_either(upgraded, on_disk):
    driver.on_disk(upgraded, on_disk)
    finding = upgraded.finding("driver.versions")
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)


def test_no_reboot_is_offered_when_the_last_one_loaded_the_old_module(upgraded):
    driver.touch(upgraded, f"/lib/modules/{upgraded.kernel}/modules.dep", driver.BEFORE_BOOT)
    finding = upgraded.finding("driver.versions")
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)


def test_a_leftover_library_on_a_gpu_operator_node_is_no_alarm(node):
    driver.healthy(node)
    driver.libraries(node, "535.104.05")
    node.put("/run/nvidia/driver/usr/bin/nvidia-smi")
    assert node.finding("driver.versions").status == Status.SKIPPED


def test_an_nvidia_smi_that_fails_is_one_fault(node):
    driver.healthy(node)
    node.answer("nvidia-smi", Result(255, "Failed to initialize NVML: Unknown Error\n"))
    assert broken(node) == {"driver.responds": "fault"}
