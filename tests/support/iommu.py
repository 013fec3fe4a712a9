"""Constructed IOMMU groups, PCIe bridges and boot loaders for a FakeNode. None was recorded from hardware."""

import struct
import subprocess

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result

ROOT_PORT, UPSTREAM, DOWNSTREAM = "0000:00:01.0", "0000:01:00.0", ("0000:02:08.0", "0000:02:10.0")
GPUS = ("0000:03:00.0", "0000:04:00.0")
BOOTED = "BOOT_IMAGE=/boot/vmlinuz root=/dev/sda1 ro"


def config_space(acs):
    """A bridge's 4 KiB, with AER first and then, unless `acs` is None, ACS with this control register."""
    space = bytearray(4096)
    struct.pack_into("<I", space, 0x100, 0x00010001 | (0 if acs is None else 0x148 << 20))
    if acs is not None:
        struct.pack_into("<IHH", space, 0x148, 0x0001000D, 0x005F, acs)
    return bytes(space)


def bridge(node, address, acs, behind=()):
    node.put(node.pci(address, 0x1000, 0xC030, 0x060400, "pcieport", behind) + "/config", config_space(acs))


def groups(node, kind, unit="dmar0"):
    """Put every PCI device into a group of this type."""
    node.mkdir(f"/sys/class/iommu/{unit}")
    for number, address in enumerate(node.listdir("/sys/bus/pci/devices")):
        node.put(f"/sys/kernel/iommu_groups/{number}/type", f"{kind}\n")
        node.symlink(f"/sys/bus/pci/devices/{address}/iommu_group", f"/sys/kernel/iommu_groups/{number}")


def set_control(node, address, control):
    node.put(f"/sys/bus/pci/devices/{address}/config", config_space(control))


def setpci(node):
    """A stand-in for setpci that writes a bridge's ACS control register."""
    node.answer("setpci", lambda argv: set_control(node, argv[2], int(argv[-1][-4:], 16)))


def switch_with_two_gpus(node, acs=0):
    bridge(node, ROOT_PORT, acs)
    bridge(node, UPSTREAM, None, [ROOT_PORT])
    for port, gpu in zip(DOWNSTREAM, GPUS, strict=True):
        bridge(node, port, acs, [ROOT_PORT, UPSTREAM])
        node.gpu(gpu, behind=[ROOT_PORT, UPSTREAM, port])


def geforce_pair(node, model="NVIDIA GeForce RTX 4090"):
    """Two graphics cards that NVIDIA's driver has, each behind a root port with ACS as the kernel sets it."""
    for port, card in zip((ROOT_PORT, "0000:00:06.0"), GPUS, strict=True):
        bridge(node, port, 0x001D)
        node.pci(card, 0x10DE, 0x2684, 0x030000, "nvidia", [port])
        node.put(f"/proc/driver/nvidia/gpus/{card}/information", f"Model: \t\t {model}\n")


def peer_access(node, status, gpus=2):
    """A stand-in for `nvidia-smi topo -p2p r` with this status for every pair: OK, or CNS as for current GeForce."""
    names = [f"GPU{index}" for index in range(gpus)]
    rows = [f" {row}\t" + "".join(f"{'X' if row == column else status}\t" for column in names) for row in names]
    legend = [
        "Legend:",
        "",
        "  X    = Self",
        "  OK   = Status Ok",
        "  CNS  = Chipset not supported",
        "  U    = Unknown",
    ]
    header = " \t\x1b[4m" + "".join(f"{name}\t" for name in names) + "\x1b[0m"
    node.answer("nvidia-smi topo -p2p r", "\n".join([header, *rows, "", *legend, ""]))


def healthy(node):
    """Passthrough for the devices that the node has so far."""
    groups(node, "identity")
    node.put("/proc/cmdline", f"{BOOTED} iommu=pt\n")


def grub_menu(arguments, releases, default="0"):
    """grub.cfg in the layout of Debian's grub-mkconfig."""

    def entry(title, name, release):
        return (
            f"menuentry '{title}' --class debian $menuentry_id_option '{name}' {{\n\tinsmod ext2\n"
            f"\tlinux\t/boot/vmlinuz-{release} root=/dev/sda1 ro {arguments}\n\tinitrd\t/boot/initrd.img\n}}\n"
        )

    return (
        '### BEGIN /etc/grub.d/00_header ###\nif [ "${next_entry}" ] ; then\n   set default="${next_entry}"\n'
        f'else\n   set default="{default}"\nfi\nfunction load_video {{\n  insmod all_video\n}}\n'
        "### END /etc/grub.d/00_header ###\n### BEGIN /etc/grub.d/10_linux ###\n"
        + entry("Debian", "gnulinux-simple", releases[0])
        + "submenu 'Advanced options' $menuentry_id_option 'gnulinux-advanced' {\n"
        + "".join(entry(f"Debian, with Linux {each}", f"gnulinux-{each}", each) for each in releases)
        + "}\n### END /etc/grub.d/10_linux ###\n### BEGIN /etc/grub.d/30_os-prober ###\n"
        "menuentry 'Other Linux' {\n\tlinux /boot/vmlinuz-other root=/dev/sdb1\n}\n"
        "menuentry 'Firmware' {\n\tfwsetup\n}\n### END /etc/grub.d/30_os-prober ###\n"
    )


def grub(node, defaults='GRUB_CMDLINE_LINUX_DEFAULT="quiet"\n', releases=None):
    """Debian's GRUB, with a stand-in for update-grub that has a real `sh` read the defaults as the real one does."""
    releases = releases or [node.kernel]
    script = (
        'for each in "$1" "$1".d/*.cfg; do if [ -e "$each" ]; then . "$each"; fi; done\n'
        'printf "%s\\n%s" "${GRUB_DEFAULT:-0}" "$GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT"'
    )

    def update_grub(argv=()):
        command = ["sh", "-ec", script, "sh", node.locate("/etc/default/grub")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            default, arguments = done.stdout.split("\n", 1)
            node.put("/boot/grub/grub.cfg", grub_menu(arguments, releases, default.replace("saved", "${saved_entry}")))
        return Result(done.returncode, err=done.stderr)

    for release in releases:
        node.put(f"/boot/vmlinuz-{release}")
    node.put("/etc/default/grub", defaults)
    node.answer("update-grub", update_grub)
    update_grub()


def entry_file(node, path, options, release="6.1.0-28-amd64"):
    node.put(f"/boot/vmlinuz-{release}")
    node.put(path, f"title Linux ({release})\nversion {release}\nlinux /vmlinuz-{release}\noptions {options}\n")


def bls_grub(node, options, releases=("5.14.0-70.el9", "5.14.0-427.el9")):
    """RHEL's GRUB, which reads entry files at boot. Returns their paths."""
    node.put("/etc/os-release", 'ID=rocky\nID_LIKE="rhel centos fedora"\n')
    node.put(
        "/boot/grub2/grub.cfg",
        'if [ "${next_entry}" ] ; then\n   set default="${next_entry}"\nelse\n   set default="${saved_entry}"\nfi\n'
        'if [ "${boot_counter}" = "0" ]; then\n    set default=1\nfi\ninsmod blscfg\nblscfg\n',
    )
    paths = [f"/boot/loader/entries/0a1b-{release}.conf" for release in releases]
    for path, release in zip(paths, releases, strict=True):
        entry_file(node, path, options, release)
    return paths


def efi_variable(node, name, value):
    path = f"/sys/firmware/efi/efivars/{name}-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f"
    node.put(path, b"\x06\0\0\0" + f"{value}\0".encode("utf-16-le"))
