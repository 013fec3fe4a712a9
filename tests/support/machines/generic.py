"""Machines of no one make.

Only `h200_guest` is recorded, and only in part: its GPU, driver, nvidia-smi row, device files and loader cache come
from recorded/h200, taken in a virtual machine with one NVIDIA H200. Its operating system is constructed.

`hgx_host`, `workstation`, `arm_node` and `login_node` are constructed. They keep the oddities of their kind that could
be mistaken for faults, and each is noted where it is made.
"""

import csv
import re
from pathlib import Path

from support import (
    container_runtime,
    driver,
    fabric_manager,
    iommu,
    memlock,
    nccl,
    network,
    packages,
    peermem,
    rdma,
    shm,
    slurmd,
)
from support.machines import parts
from support.machines.parts import ASPEED, INTEL, NVIDIA
from support.shm import GIB
from support.smi import NO_NVLINK

RECORDED = Path(__file__).parents[1] / "recorded" / "h200"


def hgx_host(node):
    """Eight H100s, four NVSwitches and eight InfiniBand adapters, under Slurm, with Docker. Constructed."""
    parts.ubuntu(node, "22.04", "5.15.0-125-generic")
    parts.processor(node)
    parts.gpus_beside_adapters(node, 0x2330, [f"mlx5_{index}" for index in range(8)])
    # A storage adapter with one port left unplugged, and the BMC's graphics.
    rdma.adapter(node, "mlx5_8", "0000:e0:00.0", "Ethernet", gbps=200)
    rdma.adapter(node, "mlx5_9", "0000:e0:00.1", "Ethernet", link=rdma.NO_CABLE, gbps=40)
    node.pci("0000:02:00.0", ASPEED, 0x2000, 0x030000, "ast")
    driver.healthy(node, open_module=False)
    fabric_manager.healthy(node)
    # Users' programs have crashed since boot, and a switch has logged a corrected error.
    driver.kernel_log(
        node,
        "NVRM: Xid (PCI:0000:18:00): 31, pid=48213, name=python, Ch 00000008, MMU Fault: ENGINE GRAPHICS",
        "NVRM: Xid (PCI:0000:18:00): 43, pid=48213, name=python, Ch 00000008",
        "nvidia-nvswitch1: SXid (PCI:0000:06:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error",
    )
    parts.passthrough(node)
    rdma.verbs(node, "39.0")
    peermem.installed(node)
    peermem.healthy(node)
    memlock.healthy(node)
    slurmd.healthy(node)
    nccl.healthy(node)
    node.put("/etc/nccl.conf", f"NCCL_SOCKET_IFNAME=bond0\nNCCL_IB_HCA=={','.join(f'mlx5_{n}' for n in range(8))}\n")
    # The BMC's USB interface and Docker's bridge lead nowhere.
    network.interfaces(node, {"enxb03af2b6059f": "169.254.3.1", "bond0": "192.0.2.11", "docker0": "172.17.0.1"})
    network.bridge(node, "docker0")
    parts.cuda_toolkit(node)
    limit = {"memlock": {"Name": "memlock", "Soft": -1, "Hard": -1}}
    settings = {"runtimes": container_runtime.REGISTERED, "default-ulimits": limit, "default-shm-size": "1G"}
    parts.docker(node, settings)
    shm.healthy(node, memory=2048 * GIB)


def workstation(node):
    """Two GeForce cards under a desktop, with Docker. Nobody has tuned anything. Constructed."""
    parts.ubuntu(node, "24.04", "6.8.0-49-generic")
    parts.processor(node)
    for slot, bus in ((1, "01"), (6, "02")):
        port = f"0000:00:{slot:02x}.0"
        iommu.bridge(node, port, 0x001D)
        node.pci(f"0000:{bus}:00.0", NVIDIA, 0x2684, 0x030000, "nvidia", [port])
        # Each card's sound function is NVIDIA's too, and belongs to another driver.
        node.pci(f"0000:{bus}:00.1", NVIDIA, 0x22BA, 0x040300, "snd_hda_intel", [port])
    node.pci("0000:00:02.0", INTEL, 0xA780, 0x030000, "i915")
    driver.healthy(node, "565.77", open_module=False)
    geforce = {"name": "NVIDIA GeForce RTX 4090", "persistence_mode": "Disabled", "pstate": "P8", "compute_cap": "8.9"}
    rows = {f"remapped_rows.{name}": "[N/A]" for name in ("pending", "failure", "uncorrectable")}
    driver.smi(node, ecc="[N/A]", every={**geforce, **rows, "nvlink": NO_NVLINK})
    iommu.peer_access(node, "CNS")
    # It came with a metapackage, and fails at every boot for want of a switch.
    fabric_manager.installed(node, "550.127.05", pid=0, ActiveState="failed")
    iommu.groups(node, "DMA-FQ")
    node.put("/proc/cmdline", f"{iommu.BOOTED} quiet splash\n")
    iommu.grub(node, 'GRUB_CMDLINE_LINUX_DEFAULT="quiet splash"\n')
    node.put("/etc/hosts", "127.0.0.1 localhost\n127.0.1.1 gpu01\n")
    rdma.verbs(node, release=None)
    memlock.stock(node)
    nccl.wheel(node, "/home/researcher/.venv", "2.21.5")
    network.interfaces(node, {"enp5s0": "192.0.2.40", "wlp4s0": "192.0.2.41", "docker0": "172.17.0.1"}, ["docker0"])
    network.bridge(node, "docker0")
    parts.cuda_toolkit(node)
    parts.docker(node, {"runtimes": container_runtime.REGISTERED})
    shm.tmpfs(node, 32 * GIB, used=GIB, memory=64 * GIB)
    parts.stock_logind(node)
    node.put("/run/systemd/sessions/2", "UID=1000\nTYPE=wayland\n")


def arm_node(node):
    """A Grace Hopper node on Rocky Linux, under Slurm, with enroot. Constructed."""
    node.arch, node.kernel = "aarch64", "5.14.0-427.13.1.el9_4.aarch64+64k"
    node.put("/proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd sve2\nCPU implementer\t: 0x41\n")
    # Its root ports are NVIDIA's, each in a PCI domain of its own, and its SMMU translates.
    for domain in ("0000", "0009"):
        node.pci(f"{domain}:00:00.0", NVIDIA, 0x22B1, 0x060400, "pcieport")
    node.pci("0009:01:00.0", NVIDIA, 0x2342, 0x030200, "nvidia", ["0009:00:00.0"])
    rdma.adapter(node, "mlx5_0", "0000:01:00.0", behind=["0000:00:00.0"])
    iommu.groups(node, "DMA", unit="smmu3.0x0000000011000000")
    node.put("/proc/cmdline", f"{iommu.BOOTED} init_on_alloc=0\n")
    driver.loaded(node, "570.86.15")
    driver.on_disk(node, "570.86.15", name="nvidia.ko.xz")
    driver.libraries(node, "570.86.15", "/usr/lib64")
    driver.smi(node)
    driver.kernel_log(node)
    # The open modules serve GPUDirect through DMA-BUF, so nvidia-peermem is not loaded.
    rdma.verbs(node, "48.0")
    memlock.stock(node, pam=None)
    memlock.limits(node, "* soft memlock unlimited", "* hard memlock unlimited")
    slurmd.healthy(node)
    tools = dict.fromkeys(("libnvidia-container-tools", "libnvidia-container1"), "1.19.1-1")
    packages.rpms(node, pam="1.5.1-19.el9", libnccl="2.25.1-1+cuda12.8", **tools)
    node.put("/usr/lib64/libnccl.so.2.25.1", nccl.library("2.25.1+cuda12.8"))
    node.symlink("/usr/lib64/libnccl.so.2", "libnccl.so.2.25.1")
    for program in ("enroot", "nvidia-container-cli"):
        node.put(f"/usr/bin/{program}", mode=0o755)
    node.put("/etc/enroot/hooks.d/98-nvidia.sh", mode=0o755)
    network.interfaces(node, {"enP2p1s0f0": "192.0.2.21", "ib0": "198.51.100.21"})
    shm.tmpfs(node, 286 * GIB, memory=572 * GIB)
    # No file sets RemoveIPC: this logind is built with it off.
    node.put("/etc/systemd/logind.conf", "[Login]\n#RemoveIPC=no\n")
    shm.logind(node, removes_ipc=False)


def login_node(node):
    """No GPU: a Slurm client with one adapter for its storage. Constructed."""
    node.hostname = "login01"
    parts.processor(node)
    node.pci("0000:02:00.0", ASPEED, 0x2000, 0x030000, "ast")
    rdma.adapter(node)
    rdma.verbs(node)
    # Left as installed: the IOMMU translates, logins have 8 MiB, and logind cleans up.
    iommu.groups(node, "DMA-FQ")
    node.put("/proc/cmdline", f"{iommu.BOOTED} quiet\n")
    iommu.grub(node)
    memlock.stock(node)
    shm.tmpfs(node, 128 * GIB, memory=256 * GIB)
    parts.stock_logind(node)
    slurmd.client(node, "PropagateResourceLimitsExcept=MEMLOCK\n")
    node.answer("scontrol show aliases", "\n")
    node.service("munge", 800)
    # It has the compute nodes' packages: an idle slurmd, and the driver's libraries to build against.
    node.service("slurmd", UnitFileState="disabled")
    driver.libraries(node)
    node.answer("nvidia-smi", lambda argv: AssertionError("nvidia-smi was run on a node without a driver"))
    nccl.healthy(node)
    parts.cuda_toolkit(node)
    node.put("/usr/bin/podman", mode=0o755)
    network.interfaces(node, {"eno1": "192.0.2.2", "ib0": "198.51.100.2"})


def _replay_sysfs(node):
    text = (RECORDED / "sysfs-pci.txt").read_text()
    address = Path(text.splitlines()[0]).name
    attributes = dict(re.findall(r"^(\w+):(.+)$", text, re.MULTILINE))
    numbers = (int(attributes[name], 16) for name in ("vendor", "device", "class"))
    path = node.pci(address, *numbers, re.search(r"drivers/(\S+)", text)[1])
    for name, value in attributes.items():
        node.put(f"{path}/{name}", f"{value}\n")
    for device in re.findall(r"^crw-rw-rw- .* (/dev/\S+)$", text, re.MULTILINE):
        node.put(device, mode=0o666)
    for module in re.findall(r"^(\w+) \d+ - - Live", text, re.MULTILINE):
        node.put(f"/sys/module/{module}/initstate", "live\n")
    node.put("/proc/driver/nvidia/version", (RECORDED / "proc-driver-nvidia-version.txt").read_text())
    node.put(f"/proc/driver/nvidia/gpus/{address}/information", (RECORDED / "proc-driver-nvidia-gpus.txt").read_text())


def _replay_smi(node):
    """The recorded fields. The others are the stand-in's."""
    (row,) = csv.DictReader((RECORDED / "nvidia-smi-query.csv").read_text().splitlines(), skipinitialspace=True)
    driver.smi(node, every=row)


def h200_guest(node):
    """A virtual machine with one H200 of an HGX board, and none of its switches. Recorded, up to the blank line."""
    _replay_sysfs(node)
    _replay_smi(node)
    libraries = re.findall(r"=> (\S+)", (RECORDED / "ldconfig.txt").read_text())
    packages.ldconfig(node, *libraries)

    for path in libraries:
        node.put(path, nccl.library("2.28.9+cuda13.0") if "nccl" in path else b"\0")
    parts.processor(node, virtual=True)
    node.put("/proc/cmdline", f"{iommu.BOOTED}\n")
    driver.kernel_log(node)
    rdma.verbs(node)
    memlock.stock(node)
    network.interfaces(node, {"eth0": "192.0.2.31"})
    shm.tmpfs(node, 64 * GIB, memory=128 * GIB)
    parts.stock_logind(node)
