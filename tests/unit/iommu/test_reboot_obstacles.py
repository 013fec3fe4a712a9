import struct

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.system import reboot
from support import iommu

RUNNING, NEWER = "6.1.0-28-amd64", "6.1.0-100-amd64"
RDMA = ("kernel/drivers/infiniband/hw/mlx5/mlx5_ib.ko.xz",)
GPU = ("updates/dkms/nvidia.ko", "updates/dkms/nvidia-uvm.ko")


def install(node, release, *modules):
    for module in modules:
        node.put(f"/lib/modules/{release}/{module}")
    node.put(f"/lib/modules/{release}/modules.dep", "".join(f"{module}: kernel/other.ko\n" for module in modules))


@pytest.fixture(autouse=True)
def _updated_without_dkms(node):
    for name in ("nvidia", "nvidia_uvm", "mlx5_ib", "ext4"):
        node.mkdir(f"/sys/module/{name}")
    install(node, RUNNING, *RDMA, *GPU)
    install(node, NEWER, *RDMA)


def assert_lacks_the_driver(node):
    (obstacle,) = reboot.obstacles(node)
    assert f"kernel {NEWER}, which lacks modules that are loaded now: nvidia, nvidia_uvm;" in obstacle


def test_grubs_default_decides(node):
    iommu.grub(node, "GRUB_DEFAULT=saved\n", releases=[NEWER, RUNNING])
    assert_lacks_the_driver(node)

    node.put("/boot/grub/grubenv", "saved_entry=1>1\n")
    assert reboot.obstacles(node) == []


def test_bls_entries_boot_newest_first_unless_one_is_saved(node):
    iommu.bls_grub(node, "ro", [RUNNING, NEWER])
    assert_lacks_the_driver(node)

    node.put("/boot/grub2/grubenv", f"saved_entry=0a1b-{RUNNING}\n")
    assert reboot.obstacles(node) == []


def test_systemd_boot_prefers_the_firmwares_choice_to_its_files(node):
    for release in (RUNNING, NEWER):
        iommu.entry_file(node, f"/efi/loader/entries/debian-{release}.conf", "ro", release)
    node.put("/efi/loader/loader.conf", "default debian-*-28-*\n")
    assert reboot.obstacles(node) == []

    iommu.efi_variable(node, "LoaderEntryOneShot", f"debian-{NEWER}.conf")
    assert_lacks_the_driver(node)


def test_an_image_without_a_version_in_its_name_is_asked(node):
    header = bytes(0x202) + b"HdrS" + bytes(8) + struct.pack("<H", 0x10) + f"{NEWER} (builder) #1\0".encode()
    node.put("/boot/efi/EFI/Pop_OS/vmlinuz.efi", header)
    node.put("/boot/efi/loader/entries/Pop_OS-current.conf", "linux /EFI/Pop_OS/vmlinuz.efi\n")
    assert_lacks_the_driver(node)


def test_with_an_unknown_loader_every_newer_kernel_must_do(node):
    install(node, "5.10.0-1-amd64")
    assert_lacks_the_driver(node)


@pytest.mark.parametrize(
    "provide",
    [
        lambda node: install(node, NEWER, *RDMA, *GPU),
        lambda node: install(node, NEWER, *RDMA, "updates/nvidia-current.ko", "updates/nvidia-current-uvm.ko"),
        lambda node: node.put(f"/lib/modules/{NEWER}/modules.builtin", "\n".join(GPU)),
        lambda node: node.put("/run/nvidia/driver/usr/bin/nvidia-smi"),
    ],
    ids=["dkms", "Debian's names", "built in", "GPU Operator"],
)
def test_a_new_kernel_that_will_have_the_modules_is_no_obstacle(node, provide):
    iommu.grub(node, releases=[NEWER, RUNNING])
    provide(node)
    assert reboot.obstacles(node) == []


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        (lambda node: node.file(f"/lib/modules/{RUNNING}/{RDMA[0]}").unlink(), "loaded now: mlx5_ib"),
        (lambda node: node.file(f"/boot/vmlinuz-{RUNNING}").unlink(), "does not exist"),
        (lambda node: node.put("/boot/grub/grubenv", "next_entry=Firmware\n"), "not a Linux kernel"),
        (lambda node: node.put("/run/.containerenv"), "container"),
        (lambda node: node.put("/proc/mounts", "rootfs / rootfs rw 0 0\n"), "diskless"),
        (lambda node: node.put("/proc/cmdline", "BOOTIF=01-aa\n"), "network"),
    ],
)
def test_a_node_that_would_not_come_back_as_it_is_may_not_reboot(node, plant, said):
    iommu.grub(node)
    plant(node)

    (obstacle,) = reboot.obstacles(node)
    assert said in obstacle
