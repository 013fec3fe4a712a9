"""Faults that the iommu role repairs."""

from support import grubby, iommu, packages
from support.role_cases.case import case


def translating(node):
    iommu.switch_with_two_gpus(node)
    iommu.groups(node, "DMA")
    node.put("/proc/cmdline", f"{iommu.BOOTED}\n")


@case("iommu.mode", "iommu=pt")
def under_grub(node):
    translating(node)
    iommu.grub(node)


@case("iommu.mode", "iommu=pt")
def our_drop_in_overridden(node):
    under_grub(node)
    node.put("/etc/default/grub.d/zz-nodemend-iommu.cfg", 'GRUB_CMDLINE_LINUX="iommu=pt"\n')
    node.put("/etc/default/grub.d/zzz-cloud.cfg", 'GRUB_CMDLINE_LINUX="nosmt"\n')


@case("iommu.mode", "iommu=pt", "iommu=nopt")
def under_grubby(node):
    translating(node)
    node.put(grubby.DEFAULTS, 'GRUB_CMDLINE_LINUX="iommu=nopt"\n')
    grubby.install(node, iommu.bls_grub(node, "root=/dev/sda1 ro iommu=nopt"))


@case("iommu.mode", "intel_iommu=off", iommu_mode="off")
def under_systemd_boot(node):
    translating(node)
    iommu.entry_file(node, "/boot/efi/loader/entries/linux.conf", "root=/dev/sda1 ro")


@case("iommu.mode")
def awaiting_its_reboot(node):
    translating(node)
    iommu.grub(node, 'GRUB_CMDLINE_LINUX="iommu=pt"\n')


@case("iommu.next_boot", "iommu=pt")
def typed_at_the_boot_menu(node):
    iommu.switch_with_two_gpus(node)
    iommu.healthy(node)
    iommu.grub(node)


@case("iommu.acs", "ECAP_ACS+0x6.w=0000", "/etc/systemd/system/nodemend-acs.service", "pciutils", iommu_acs="disable")
def redirecting_without_setpci(node):
    iommu.switch_with_two_gpus(node, acs=0x1D)
    iommu.healthy(node)
    packages.apt(node, {"pciutils": ["3.9.0-4"]})
    packages.after_install(node, lambda: iommu.setpci(node))
