"""What several whole machines have in common."""

from support import (
    container_runtime,
    iommu,
    rdma,
    shm,
    slurmd,
)

NVIDIA, INTEL, ASPEED = 0x10DE, 0x8086, 0x1A03


def processor(node, virtual=False):
    flags = "fpu vme de pse tsc msr sse2 ht lm avx2" + (" hypervisor" if virtual else " vmx")
    node.put("/proc/cpuinfo", f"processor\t: 0\nvendor_id\t: GenuineIntel\nflags\t\t: {flags}\n")


def ubuntu(node, release, kernel):
    node.kernel = kernel
    node.put("/etc/os-release", f'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="{release}"\n')
    node.mkdir("/etc/apt/sources.list.d")


def stock_logind(node):
    node.put("/etc/systemd/logind.conf", "[Login]\n#RemoveIPC=yes\n")
    node.put("/etc/pam.d/common-session", "session required pam_unix.so\nsession optional pam_systemd.so\n")
    shm.logind(node, removes_ipc=True)


def cuda_toolkit(node):
    """Its stub is on disk, as always, but off the loader's path."""
    node.put("/usr/local/cuda/lib64/stubs/libcuda.so", b"\0This is a stub version of libcuda\0")
    node.put("/etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
    node.put("/etc/ld.so.conf.d/000_cuda.conf", "/usr/local/cuda/lib64\n")


def docker(node, settings):
    """Docker's own packages: containerd has a unit, serves only Docker, and has 8 MiB like any service."""
    container_runtime.toolkit(node)
    node.put("/etc/nvidia-container-runtime/config.toml", '[nvidia-container-cli]\nldconfig = "@/sbin/ldconfig.real"\n')
    container_runtime.docker(node, settings, Runtimes=container_runtime.REGISTERED)
    node.put("/etc/containerd/config.toml", 'disabled_plugins = ["cri"]\n')
    node.put("/usr/lib/systemd/system/containerd.service", "[Service]\nExecStart=/usr/bin/containerd\n")
    for name, program, pid in (
        ("docker", "/usr/bin/dockerd", container_runtime.DOCKER_PID),
        ("containerd", "/usr/bin/containerd", container_runtime.CONTAINERD_PID),
    ):
        node.service(name, pid, **slurmd.loaded(8 * slurmd.MIB))
        slurmd.process(node, pid, program, MEMLOCK=8 * slurmd.MIB)


def switch(node, index):
    """One of eight PCIe switches, with ACS off. Returns the address and the bridges above it for each of two slots."""
    bus = 0x15 + 0x18 * index
    root, upstream = f"0000:{bus:02x}:01.0", f"0000:{bus + 1:02x}:00.0"
    iommu.bridge(node, root, 0)
    iommu.bridge(node, upstream, None, [root])
    ports = [f"0000:{bus + 2:02x}:{slot:02x}.0" for slot in (0, 2)]
    for port in ports:
        iommu.bridge(node, port, 0, [root, upstream])
    return [(f"0000:{bus + 3 + slot:02x}:00.0", [root, upstream, port]) for slot, port in enumerate(ports)]


def gpus_beside_adapters(node, device, names, **adapter):
    for index, name in enumerate(names):
        (gpu, above_gpu), (card, above_card) = switch(node, index)
        node.pci(gpu, NVIDIA, device, 0x030200, "nvidia", above_gpu)
        rdma.adapter(node, name, card, behind=above_card, **adapter)


def passthrough(node):
    iommu.groups(node, "identity")
    node.put("/proc/cmdline", f"{iommu.BOOTED} intel_iommu=on iommu=pt\n")
    iommu.grub(node, 'GRUB_CMDLINE_LINUX="intel_iommu=on iommu=pt"\n')
