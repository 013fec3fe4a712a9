import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu import virtualization
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from support import iommu

WITH_PASSTHROUGH = 'GRUB_CMDLINE_LINUX="iommu=pt"\n'


@pytest.fixture
def server(node):
    """Bare metal with two GPUs whose addresses are translated."""
    iommu.switch_with_two_gpus(node)
    iommu.groups(node, "DMA-FQ")
    iommu.grub(node)
    node.put("/proc/cmdline", f"{iommu.BOOTED} quiet\n")
    node.put("/proc/stat", "cpu 1\nbtime 1000\n")
    return node


def test_a_healthy_node_is_ok_without_running_anything(server):
    iommu.healthy(server)
    iommu.grub(server, WITH_PASSTHROUGH)

    assert [finding.status for finding in server.findings("iommu").values()] == [Status.OK] * 4
    assert server.ran == []


@pytest.mark.parametrize(
    ("kind", "status"), [("DMA", "fault"), ("DMA-FQ", "fault"), ("identity", "ok"), ("blocked", "unknown")]
)
def test_the_group_decides_and_not_the_command_line(server, kind, status):
    iommu.groups(server, kind)
    assert str(server.finding("iommu.mode").status) == status


def test_a_translated_gpu_is_repaired_by_a_reboot(server):
    finding = server.finding("iommu.mode")

    assert "/sys/bus/pci/devices/0000:03:00.0/iommu_group/type DMA-FQ" in finding.evidence
    assert (finding.remedy.role, finding.remedy.disruption) == ("iommu", Disruption.REBOOT)
    assert finding.remedy.params["present"] == ["iommu=pt"]


@pytest.mark.parametrize("mode", ["auto", "passthrough", "off"])
def test_a_node_without_an_iommu_is_ok(node, mode):
    iommu.switch_with_two_gpus(node)
    assert node.finding("iommu.mode", iommu_mode=mode).status == Status.OK


def test_one_gpu_matters_only_beside_an_adapter(node):
    node.gpu()
    iommu.groups(node, "DMA")
    assert "no peer traffic" in node.finding("iommu.mode").summary

    adapter = node.pci("0000:41:00.0", 0x15B3, 0x1021, 0x020700)
    iommu.groups(node, "identity")
    node.put(f"{adapter}/iommu_group/type", "DMA\n")
    assert node.finding("iommu.mode").status == Status.FAULT


@pytest.mark.parametrize(
    ("plant", "reason", "when_explicit"),
    [
        (lambda node: node.put("/proc/cpuinfo", "flags\t: fpu hypervisor\n"), "virtual machine", Status.FAULT),
        (lambda node: node.gpu("0000:99:00.0", driver="vfio-pci"), "VFIO", Status.FAULT),
        (lambda node: setattr(node, "arch", "aarch64"), "Arm", Status.SKIPPED),
    ],
)
def test_guests_vfio_hosts_and_arm_are_skipped_with_the_reason(server, plant, reason, when_explicit):
    plant(server)

    for finding in server.findings("iommu").values():
        assert (finding.status, reason in finding.summary) == (Status.SKIPPED, True)
    assert server.finding("iommu.mode", iommu_mode="passthrough").status == when_explicit


@pytest.mark.parametrize(
    ("vendor", "product", "is_guest"),
    [
        ("QEMU", "Standard PC (Q35 + ICH9, 2009)", True),
        ("Microsoft Corporation", "Virtual Machine", True),
        ("Amazon EC2", "g5g.xlarge", True),
        ("Amazon EC2", "g4dn.metal", False),
        ("Supermicro", "SYS-821GE-TNHR", False),
    ],
)
def test_firmware_gives_away_a_guest_that_has_no_cpu_flag(node, vendor, product, is_guest):
    node.put("/sys/class/dmi/id/sys_vendor", f"{vendor}\n")
    node.put("/sys/class/dmi/id/product_name", f"{product}\n")
    assert bool(virtualization.guest(node)) == is_guest


def test_without_gpus_an_explicit_mode_judges_the_card_under_soft_roce_or_else_everything(node):
    card = node.pci("0000:01:00.0", 0x1AF4, 0x1041, 0x020000)
    node.pci("0000:02:00.0", 0x1AF4, 0x1042, 0x010000)
    iommu.groups(node, "DMA-FQ")

    def judged():
        return [line.split("/")[5] for line in node.finding("iommu.mode", iommu_mode="passthrough").evidence[:-1]]

    assert judged() == ["0000:01:00.0", "0000:02:00.0"]
    node.symlink("/sys/class/net/eth0", f"{card}/virtio0/net/eth0")
    node.put("/sys/class/infiniband/rxe0/parent", "eth0\n")
    assert judged() == ["0000:01:00.0"]


def test_a_repaired_entry_is_pending_and_owes_only_the_reboot(server):
    iommu.grub(server, WITH_PASSTHROUGH)

    finding = server.finding("iommu.mode")

    assert (finding.status, list(finding.remedy.activation), finding.remedy.params) == (Status.PENDING, ["reboot"], {})


def test_defaults_that_were_never_generated_are_no_repair(server):
    server.put("/etc/default/grub", WITH_PASSTHROUGH)
    assert server.finding("iommu.mode").status == Status.FAULT


@pytest.mark.parametrize(
    "reboot",
    [
        lambda node: node.put("/proc/cmdline", f"{iommu.BOOTED} iommu=pt\n"),
        lambda node: os.utime(node.file("/boot/grub/grub.cfg"), (999, 999)),
    ],
    ids=["the kernel got the argument", "the kernel came from elsewhere"],
)
def test_a_setting_that_did_not_take_offers_no_further_reboot(server, reboot):
    iommu.grub(server, WITH_PASSTHROUGH)
    reboot(server)

    finding = server.finding("iommu.mode")

    assert (finding.status, "did not take" in finding.summary) == (Status.FAULT, True)
    assert (finding.remedy.role, finding.remedy.disruption) == (None, Disruption.NONE)


def test_an_unreadable_menu_leaves_the_fault_a_fault(server, monkeypatch):
    def read(path, real=server.read_bytes):
        if path.endswith("grub.cfg"):
            raise CannotLook(f"cannot read {path}")
        return real(path)

    monkeypatch.setattr(server, "read_bytes", read)
    finding = server.finding("iommu.mode")

    assert (finding.status, "cannot read /boot/grub/grub.cfg" in finding.evidence[-1]) == (Status.FAULT, True)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("/proc/cmdline", "BOOTIF=01-aa-bb root=/dev/sda1\n"),
        ("/proc/cmdline", "BOOT_IMAGE=(tftp)/vmlinuz\n"),
        ("/proc/mounts", "tmpfs / tmpfs rw 0 0\n"),
        ("/proc/mounts", "head:/images/gpu / nfs4 rw 0 0\n"),
    ],
)
def test_a_network_booted_node_gets_an_explanation_whatever_its_disk_says(server, path, content):
    iommu.grub(server, WITH_PASSTHROUGH)
    server.put(path, content)

    finding = server.finding("iommu.mode")

    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    assert "provisioning server" in finding.remedy.text


def test_a_bootif_that_the_installer_left_on_disk_is_no_network_boot(server):
    iommu.grub(server, 'GRUB_CMDLINE_LINUX="BOOTIF=01-aa-bb"\n')
    server.put("/proc/cmdline", f"{iommu.BOOTED} BOOTIF=01-aa-bb\n")
    assert server.finding("iommu.mode").remedy.role == "iommu"


@pytest.mark.parametrize(
    ("unit", "path", "content", "outcome"),
    [
        ("ivhd0", "/proc/cpuinfo", "apicid\t: 0\n\napicid\t: 254\n", "Boot with amd_iommu=off"),
        ("ivhd0", "/proc/cpuinfo", "apicid\t: 0\n\napicid\t: 256\n", "refused: it would lose 1 of 2 CPUs"),
        ("dmar0", "/proc/cpuinfo", "apicid\t: 0\n\napicid\t: 256\n", "Boot with intel_iommu=off"),
        ("dmar0", "/sys/bus/mdev/devices/slice", "", "refused: it would lose VFIO"),
        ("dmar0", "/sys/bus/pci/devices/0000:03:00.0/sriov_numvfs", "4\n", "refused: it would lose VFIO"),
        ("dmar0", "/sys/bus/pci/devices/0000:03:00.0/sriov_numvfs", "0\n", "Boot with intel_iommu=off"),
    ],
)
def test_off_is_refused_where_it_would_lose_cpus_or_vfio(node, unit, path, content, outcome):
    iommu.switch_with_two_gpus(node)
    iommu.groups(node, "identity", unit)
    iommu.grub(node)
    node.put(path, content)

    remedy = node.finding("iommu.mode", iommu_mode="off").remedy

    assert outcome in remedy.text
    assert remedy.role == (None if "refused" in outcome else "iommu")


def test_off_by_argument_is_only_a_warning_when_passthrough_is_wanted(node):
    iommu.switch_with_two_gpus(node)
    iommu.grub(node)
    node.put("/proc/cmdline", "intel_iommu=off\n")

    assert node.finding("iommu.mode").status == Status.OK
    assert node.finding("iommu.mode", iommu_mode="passthrough").status == Status.WARN


def test_an_argument_that_the_next_boot_drops_is_a_warning_that_needs_no_reboot(server):
    iommu.healthy(server)

    finding = server.finding("iommu.next_boot")

    assert (finding.status, finding.remedy.role, finding.remedy.disruption) == (Status.WARN, "iommu", Disruption.NONE)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("intel_iommu=on iommu=pt iommu.passthrough=1", "no IOMMU argument is ignored"),
        ("amd_iommu=on iommu=pt", "ignores amd_iommu=on"),
        ("intel_iommu=on,pt", "ignores intel_iommu=pt"),
        ("pcie_acs_override=downstream", "ignores pcie_acs_override=downstream"),
        ("ro -- iommu=pt", "ignores iommu=pt"),
        ("iommu=pt iommu.passthrough=0", "iommu.passthrough=0 overrides iommu=pt"),
        ("intel_iommu=off intel_iommu=on", "intel_iommu=on overrides intel_iommu=off"),
        ("iommu=off intel_iommu=on", "iommu=off overrides intel_iommu=on"),
    ],
)
def test_ignored_and_conflicting_arguments_are_named(server, line, said):
    server.put("/proc/cmdline", f"{line}\n")

    finding = server.finding("iommu.arguments")

    assert said in finding.summary
    assert finding.status == (Status.OK if said.startswith("no ") else Status.WARN)
