"""Advice that fits how the driver was installed, and the module of the next kernel."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import driver

OLD, RUNNING, NEW = "6.1.0-9-amd64", "6.1.0-28-amd64", "6.1.0-100-amd64"


def dpkg(node, *names, status="installed"):
    stanzas = (f"Package: {name}\nStatus: install ok {status}\nVersion: 1\n\n" for name in names)
    node.put("/var/lib/dpkg/status", "".join(stanzas))


def runfile(node):
    node.answer("nvidia-uninstall")


def runfile_beside_dkms(node):
    runfile(node)
    node.answer("dkms")
    node.mkdir("/var/lib/dkms/zfs/2.1.11")


def runfile_with_dkms(node):
    runfile_beside_dkms(node)
    node.mkdir(f"/var/lib/dkms/nvidia/{driver.VERSION}")


def dkms_package(node):
    dpkg(node, "nvidia-kernel-dkms", status="half-configured")


def prebuilt(node):
    dpkg(node, "linux-modules-nvidia-550-generic", f"linux-modules-nvidia-550-{OLD}", "nvidia-fs-dkms")


def akmod(node):
    node.put("/etc/os-release", "ID=rocky\nID_LIKE=rhel\n")
    node.answer("rpm -qa", "akmod-nvidia 550-1 x86_64\nkmod-nvidia-5.14.0 550-1 x86_64\n")


def mixed(node):
    runfile(node)
    dpkg(node, "nvidia-dkms-550")


def operator(node):
    node.mkdir("/run/nvidia/driver")


@pytest.mark.parametrize(
    ("install", "advice", "unfit"),
    [
        (runfile, f"linux-headers-{RUNNING}, then run NVIDIA's installer again", "autoinstall"),
        (runfile_beside_dkms, "run NVIDIA's installer again", "autoinstall"),
        (runfile_with_dkms, f"dkms autoinstall -k {RUNNING}", "installer"),
        (dkms_package, f"dkms autoinstall -k {RUNNING}", "installer"),
        (prebuilt, f"Install linux-modules-nvidia-550-{RUNNING}.", "dkms"),
        (akmod, f"kernel-devel-{RUNNING}, then run `akmods", "dkms"),
    ],
)
def test_a_kernel_without_the_module_gets_the_advice_that_works_there(node, install, advice, unfit):
    node.gpu(driver=None)
    driver.on_disk(node, kernel=OLD)
    install(node)
    finding = node.finding("driver.loaded")
    assert "not built for" in finding.summary
    assert advice in finding.remedy.text
    assert unfit not in finding.remedy.text


def test_headers_that_are_there_are_not_asked_for(node):
    node.gpu(driver=None)
    dkms_package(node)
    node.mkdir(f"/lib/modules/{RUNNING}/build")
    assert node.finding("driver.loaded").remedy.text.startswith("Run `dkms autoinstall")


@pytest.mark.parametrize(
    ("bound", "finding_id", "advice"),
    [(None, "driver.loaded", "nvidia-driver-daemonset"), ("nouveau", "driver.nouveau", "blacklist nouveau")],
)
def test_a_node_of_the_gpu_operator_is_not_told_to_install_a_driver(node, bound, finding_id, advice):
    node.gpu(driver=bound)
    operator(node)
    assert advice in node.finding(finding_id).remedy.text


@pytest.mark.parametrize(
    ("install", "advice"),
    [(runfile, ".run installer again"), (dkms_package, "reinstall nvidia-kernel-dkms"), (mixed, "`nvidia-uninstall`")],
)
def test_mismatched_libraries_are_mended_the_way_they_came(node, install, advice):
    driver.healthy(node)
    driver.libraries(node, "570.86.10")
    install(node)
    assert advice in node.finding("driver.versions").remedy.text


@pytest.mark.parametrize(("install", "advice"), [(runfile, "--module-signing"), (dkms_package, "key that DKMS signs")])
def test_a_module_is_signed_the_way_it_was_built(node, install, advice):
    node.gpu(driver=None)
    driver.on_disk(node)
    install(node)
    assert advice in node.finding("driver.loaded").remedy.text


@pytest.fixture
def updated(node):
    """A working node on which a newer kernel has been installed, without the module."""
    driver.healthy(node)
    node.put(f"/lib/modules/{NEW}/modules.dep", "kernel/drivers/video/fbdev/nvidia/nvidiafb.ko:\n")
    for kernel in (RUNNING, NEW):
        node.put(f"/boot/vmlinuz-{kernel}")
    return node


def grub(node, default):
    entries = "".join(f"menuentry '{each}' {{\n\tlinux /boot/vmlinuz-{each} ro\n}}\n" for each in (NEW, RUNNING))
    linux = f"### BEGIN /etc/grub.d/10_linux ###\n{entries}### END /etc/grub.d/10_linux ###\n"
    node.put("/boot/grub/grub.cfg", f'set default="{default}"\n{linux}')


def test_a_next_kernel_without_the_module_is_a_warning_with_advice_for_that_kernel(updated):
    runfile(updated)
    finding = updated.finding("driver.next_kernel")
    assert (finding.status, finding.remedy.role) == (Status.WARN, None)
    assert f"--kernel-name={NEW}" in finding.remedy.text


@pytest.mark.parametrize(("default", "status"), [(0, Status.WARN), (1, Status.OK)])
def test_the_boot_loader_says_which_kernel_is_next(updated, default, status):
    grub(updated, default)
    finding = updated.finding("driver.next_kernel")
    assert (finding.status, "probably" in finding.summary) == (status, False)


@pytest.mark.parametrize(("version", "status"), [(driver.VERSION, Status.OK), ("535.104.05", Status.WARN)])
def test_the_next_kernels_module_must_match_the_libraries(updated, version, status):
    driver.on_disk(updated, version, kernel=NEW)
    assert updated.finding("driver.next_kernel").status == status


def built_at_boot(node):
    dkms_package(node)
    node.service("dkms")
    node.mkdir(f"/lib/modules/{NEW}/build")


@pytest.mark.parametrize(
    "excuse",
    [
        built_at_boot,
        lambda node: node.file(f"/boot/vmlinuz-{NEW}").unlink(),
        lambda node: node.put("/run/nvidia/driver/usr/bin/nvidia-smi"),
        lambda node: node.put("/proc/cmdline", "root=live:http://head/image\n"),
    ],
)
def test_a_kernel_that_will_not_lack_the_module_is_no_warning(updated, excuse):
    excuse(updated)
    assert updated.finding("driver.next_kernel").status <= Status.OK
