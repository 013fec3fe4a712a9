"""Stand-ins for GPUs and RDMA adapters: constructed files where the kernel would show the real ones.

Nothing here was recorded from hardware. The files are enough for software that reads /sys and /proc, such as
nodemend and `ibv_devices`; no device can be opened.
"""

import os
import struct
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Hardware:
    gpus: int = 0
    adapters: int = 0
    nvswitches: int = 0
    iommu: str | None = "identity"  # every group's type, such as DMA-FQ; None for no IOMMU
    acs: bool = False  # whether the root ports redirect peer traffic
    driver: str | None = "550.90.07"  # None for no NVIDIA driver


@dataclass(frozen=True)
class Model:
    vendor: int
    device: int
    pci_class: int


ROOT_PORT = Model(0x8086, 0x347A, 0x060400)
GPU = Model(0x10DE, 0x2330, 0x030200)
NVSWITCH = Model(0x10DE, 0x22A3, 0x068000)
ADAPTER = Model(0x15B3, 0x1021, 0x020700)

RDMA_MODULES = ("ib_core", "ib_umad", "ib_uverbs", "mlx5_core", "mlx5_ib", "rdma_cm", "rdma_ucm")
PORT = {
    "state": "4: ACTIVE",
    "phys_state": "5: LinkUp",
    "link_layer": "InfiniBand",
    "rate": "400 Gb/sec (4X NDR)",
    "lid": "0x1",
    "sm_lid": "0x1",
}


def config_space(model: Model, acs: bool) -> bytes:
    """4 KiB of PCI Express configuration; a root port has an ACS capability at 0x100."""
    bridge = model == ROOT_PORT
    space = bytearray(4096)
    struct.pack_into("<HHHHI", space, 0, model.vendor, model.device, 0x0006, 0x0010, model.pci_class << 8)
    space[0x0E] = bridge  # header type
    space[0x34] = 0x40  # first capability
    struct.pack_into("<BBH", space, 0x40, 0x10, 0, 0x42 if bridge else 0x02)
    if bridge:
        struct.pack_into("<IHH", space, 0x100, 0x0001000D, 0x005F, 0x001D if acs else 0)
    return bytes(space)


class Tree:
    """Writes the stand-in sys/, proc/ and dev/ of one node under `root`."""

    def __init__(self, root: Path, hardware: Hardware) -> None:
        self.root = root
        self.hardware = hardware
        self.slots = 0
        self.groups = 0

    def build(self) -> None:
        for directory in ("sys/bus/pci/devices", "sys/class", "sys/module", "sys/kernel/iommu_groups", "proc/driver"):
            (self.root / directory).mkdir(parents=True)
        hardware = self.hardware
        passthrough = " iommu=pt" if hardware.iommu == "identity" else ""
        self.write("proc", {"cmdline": f"BOOT_IMAGE=/boot/vmlinuz root=/dev/sda1 ro{passthrough}"})
        if hardware.iommu:
            self.write("sys/class/iommu/dmar0", {"uevent": ""})
        for index in range(hardware.gpus):
            self.add_gpu(index)
        for _ in range(hardware.nvswitches):
            self.plug(NVSWITCH, "nvidia-nvswitch" if hardware.driver else None)
        for index in range(hardware.adapters):
            self.add_adapter(index)

    def add_gpu(self, index: int) -> None:
        version = self.hardware.driver
        address = Path(self.plug(GPU, "nvidia" if version else None)).name
        if not version:
            return
        banner = f"NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}  Fri May 31 09:35:42 UTC 2024"
        information = f"Model: \t\t Stand-in GPU\nBus Location: \t {address}\nDevice Minor: \t {index}"
        self.write("proc/driver/nvidia", {"version": banner, f"gpus/{address}/information": information})
        self.write("dev", dict.fromkeys(("nvidiactl", "nvidia-uvm", f"nvidia{index}"), ""))
        for module in ("nvidia", "nvidia_uvm"):
            self.write(f"sys/module/{module}", {"initstate": "live", "version": version})

    def add_adapter(self, index: int) -> None:
        device = self.plug(ADAPTER, "mlx5_core")
        name, verbs = f"mlx5_{index}", f"uverbs{index}"
        port = {f"ports/1/{key}": value for key, value in PORT.items()}
        classes = {
            f"infiniband/{name}": {"node_type": "1: CA", "node_guid": f"0200:0000:0000:{index + 1:04x}", **port},
            f"infiniband_verbs/{verbs}": {"ibdev": name, "abi_version": "1", "dev": f"231:{192 + index}"},
        }
        for entry, files in classes.items():
            self.write(f"{device}/{entry}", files)
            self.link(f"{device}/{entry}/device", device)
            self.link(f"sys/class/{entry}", f"{device}/{entry}")
        self.write("sys/class/infiniband_verbs", {"abi_version": "6"})
        self.write("dev/infiniband", dict.fromkeys((verbs, f"umad{index}", "rdma_cm"), ""))
        for module in RDMA_MODULES:
            self.write(f"sys/module/{module}", {"initstate": "live"})

    def plug(self, model: Model, driver: str | None) -> str:
        """Put a device behind a root port of its own, and return its directory."""
        self.slots += 1
        port = self.add_function(f"sys/devices/pci0000:00/0000:00:{self.slots:02x}.0", ROOT_PORT, "pcieport")
        return self.add_function(f"{port}/0000:{self.slots:02x}:00.0", model, driver)

    def add_function(self, path: str, model: Model, driver: str | None) -> str:
        address = Path(path).name
        base, sub, interface = model.pci_class.to_bytes(3, "big")
        identity = f"v{model.vendor:08X}d{model.device:08X}sv00000000sd00000000"
        self.write(
            path,
            {
                "vendor": f"{model.vendor:#06x}",
                "device": f"{model.device:#06x}",
                "class": f"{model.pci_class:#08x}",
                "modalias": f"pci:{identity}bc{base:02X}sc{sub:02X}i{interface:02X}",
                "numa_node": "0",
            },
        )
        (self.root / path / "config").write_bytes(config_space(model, self.hardware.acs))
        self.link(f"sys/bus/pci/devices/{address}", path)
        if driver:
            self.link(f"sys/bus/pci/drivers/{driver}/{address}", path)
            self.link(f"{path}/driver", f"sys/bus/pci/drivers/{driver}")
        if self.hardware.iommu:
            group = f"sys/kernel/iommu_groups/{self.groups}"
            self.groups += 1
            self.write(group, {"type": self.hardware.iommu})
            self.link(f"{group}/devices/{address}", path)
            self.link(f"{path}/iommu_group", group)
        return path

    def write(self, directory: str, files: dict[str, str]) -> None:
        for name, text in files.items():
            path = self.root / directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n" if text else "")

    def link(self, name: str, target: str) -> None:
        """A relative link, as in sysfs."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(os.path.relpath(self.root / target, path.parent))
