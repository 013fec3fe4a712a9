"""Machines as vendors and clouds deliver them. All are constructed, from public descriptions and images' sources.

Each keeps the oddities of its kind that could be mistaken for faults, and each is noted where it is made.
"""

from support import container_runtime, driver, fabric_manager, iommu, memlock, nccl, network, rdma, shm, slurmd
from support.machines import parts
from support.machines.parts import ASPEED, NVIDIA
from support.shm import GIB
from support.smi import links

H100, DRIVER = 0x2330, "570.133.20"
OF_H100 = {"name": "NVIDIA H100 80GB HBM3", "fabric.state": "Completed", "fabric.status": "Success"}
OF_BLACKWELL = {"compute_cap": "10.0", "nvlink": links(speed="50 GB/s")}


def _system(node, virtual=False, hosts="192.0.2.11 gpu01"):
    parts.ubuntu(node, "24.04", "6.8.0-60-generic")
    parts.processor(node, virtual)
    node.put("/proc/cmdline", f"{iommu.BOOTED}\n")
    node.put("/sys/devices/system/cpu/online", "0-207\n")
    node.put("/etc/hosts", f"127.0.0.1 localhost\n{hosts}\n")
    memlock.healthy(node)
    shm.healthy(node, memory=2015 * GIB)
    network.interfaces(node, {"eth0": "192.0.2.11"})


def _slurm_with_nccl(node, gpus=8):
    slurmd.with_gres(node, f"gpu:{gpus}", f"Name=gpu File=/dev/nvidia[0-{gpus - 1}]")
    nccl.system_package(node, "2.27.7-1+cuda12.9", held=True)
    parts.cuda_toolkit(node)


def _h100_board(node, **fields):
    """Call it once the GPUs are on the bus."""
    driver.healthy(node, DRIVER)
    fabric_manager.healthy(node, DRIVER)
    driver.smi(node, every={**OF_H100, **fields})


def _passed_through_gpus(node):
    """A guest sees no bridges above them."""
    for index in range(8):
        node.pci(f"0000:{0x53 + 0x11 * index:02x}:00.0", NVIDIA, H100, 0x030200, "nvidia")


def dgx_h100(node):
    """Eight InfiniBand rails, and two cards with two ports each for storage and management, under Slurm."""
    _system(node)
    rails = [f"mlx5_{index}" for index in (0, 3, 4, 5, 6, 9, 10, 11)]
    parts.gpus_beside_adapters(node, H100, rails, board="MT_0000000838", firmware="28.39.3004")
    # Each of those cards has its InfiniBand port at half the rails' rate. One's Ethernet port has no cable.
    for index, card, link in ((1, "0000:e1:00", rdma.ACTIVE), (7, "0000:e2:00", rdma.NO_CABLE)):
        storage = {"board": "MT_0000000834", "firmware": "28.39.3004"}
        rdma.adapter(node, f"mlx5_{index}", f"{card}.0", gbps=200, **storage)
        rdma.adapter(node, f"mlx5_{index + 1}", f"{card}.1", "Ethernet", link=link, gbps=100, **storage)
    node.pci("0000:02:00.0", ASPEED, 0x2000, 0x030000, "ast")
    _h100_board(node, **{"remapped_rows.uncorrectable": "2"})
    parts.passthrough(node)
    rdma.verbs(node, "50.0")
    _slurm_with_nccl(node)


def hgx_b200(node):
    """Its NVSwitches hide behind a ConnectX-7, whose functions come before the eight rails."""
    _system(node)
    rails = [f"mlx5_{index}" for index in range(4, 12)]
    parts.gpus_beside_adapters(node, fabric_manager.B200, rails)
    driver.healthy(node, "580.95.05")
    fabric_manager.hgx_b200(node, "580.95.05")
    driver.smi(node, every={**fabric_manager.B200_FIELDS, **OF_BLACKWELL, "name": "NVIDIA B200"})
    parts.passthrough(node)
    rdma.verbs(node, "50.0")
    _slurm_with_nccl(node)
    node.put("/etc/nccl.conf", f"NCCL_IB_HCA=={','.join(rails)}\n")


def gb200_tray(node):
    """Four GPUs on two Grace processors, in a rack whose switches run Fabric Manager."""
    _system(node)
    node.arch = "aarch64"
    node.put("/proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd sve2\nCPU implementer\t: 0x41\n")
    for index, (of_gpu, of_card) in enumerate([("0008", "0000"), ("0009", "0002"), ("0018", "0010"), ("0019", "0012")]):
        for domain in (of_gpu, of_card):
            node.pci(f"{domain}:00:00.0", NVIDIA, 0x22B1, 0x060400, "pcieport")
        gpu = node.pci(f"{of_gpu}:01:00.0", NVIDIA, fabric_manager.GB200, 0x030200, "nvidia", [f"{of_gpu}:00:00.0"])
        # The GPU's traffic goes over C2C, and its PCIe link has one lane.
        node.put(f"{gpu}/current_link_width", "1\n")
        node.put(f"{gpu}/max_link_width", "16\n")
        rdma.adapter(node, f"mlx5_{index}", f"{of_card}:01:00.0", behind=[f"{of_card}:00:00.0"])
    iommu.groups(node, "DMA", unit="smmu3.0x0000000011000000")
    driver.healthy(node, "580.95.05")
    fabric_manager.gb200_tray(node, "580.95.05")
    fields = {**fabric_manager.GB200_FIELDS, **OF_BLACKWELL, "name": "NVIDIA GB200", "c2c.mode": "Enabled"}
    driver.smi(node, every=fields)
    rdma.verbs(node, "50.0")
    slurmd.with_gres(node, "gpu:4", "Name=gpu File=/dev/nvidia[0-3]")


def aws_p5(node):
    """A guest with 32 EFA devices, whose ports are neither InfiniBand nor Ethernet."""
    _system(node, virtual=True)
    _passed_through_gpus(node)
    for index in range(32):
        bus = 0x4F + 0x11 * (index // 4) + index % 4
        card = node.pci(f"0000:{bus:02x}:00.0", 0x1D0F, 0xEFA1, 0x020000, "efa")
        rdma.register(node, f"rdmap{bus}s0", card, "Unspecified", gbps=100, firmware="0.0.0.0")
    node.mkdir("/sys/module/efa")
    _h100_board(node)
    rdma.verbs(node, "57.0", providers=["efa"])
    # The installer keeps NCCL's plugin off the loader's path.
    node.mkdir("/opt/amazon/efa")
    node.put("/opt/amazon/ofi-nccl/lib/libnccl-net.so", b"\0")
    _slurm_with_nccl(node)


def google_a3(node):
    """A guest without RDMA. Its Docker has no runtime entry, and the Ops Agent holds the GPUs open."""
    _system(node, virtual=True, hosts="127.0.1.1 gpu01")
    _passed_through_gpus(node)
    for index in range(5):
        node.pci(f"0000:00:{0x0C + index:02x}.0", 0x1AE0, 0x0042, 0x020000, "gve")
    _h100_board(node)
    rdma.verbs(node, release=None)
    _slurm_with_nccl(node)
    container_runtime.google_a3(node)
    slurmd.process(node, container_runtime.DOCKER_PID, "/usr/bin/dockerd", MEMLOCK=8 * slurmd.MIB)
    slurmd.process(node, 3100, "/opt/google-cloud-ops-agent/subagents/opentelemetry-collector/otelopscol")
    node.symlink("/proc/3100/fd/7", "/dev/nvidia0")


def operator_node(node):
    """The GPU Operator runs the driver, Fabric Manager and the toolkit in pods, so the host has none of them."""
    _system(node, hosts="127.0.1.1 gpu01")
    for index in range(8):
        (gpu, above), _ = parts.switch(node, index)
        node.pci(gpu, NVIDIA, H100, 0x030200, "nvidia", above)
    fabric_manager.switches(node)
    parts.passthrough(node)
    driver.loaded(node, DRIVER)
    driver.kernel_log(node)
    rdma.delete(node, *node.glob("/dev/nvidia*"))
    driver.smi(node, every=OF_H100)
    rdma.delete(node, "/usr/bin/nvidia-smi")
    node.put("/run/nvidia/driver/usr/bin/nvidia-smi", mode=0o755)
    node.answer("chroot /run/nvidia/driver nvidia-smi", lambda argv: node.commands["nvidia-smi",](argv[2:]))
    node.put("/proc/2100/comm", "nv-fabricmanage\n")
    rdma.verbs(node, release=None)
    container_runtime.operator(node)
    slurmd.process(node, container_runtime.CONTAINERD_PID, "/usr/bin/containerd", MEMLOCK=8 * slurmd.MIB)
