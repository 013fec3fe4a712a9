"""A planted fault for each remedy that names a role. test_roles.py has the role repair each one."""

import base64
from pathlib import Path
from typing import NamedTuple

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import container_runtime as engines
from support import driver, fabric_manager, grubby, iommu, memlock, nccl, packages, peermem, rdma, shm, slurmd


class Case(NamedTuple):
    id: str
    plant: object
    #: Text that must be both in the advice and in what the role writes or runs.
    agree_on: tuple
    variables: dict


CASES = {}


def case(finding_id, *agree_on, **variables):
    """Register a function that plants a fault on a node with one GPU."""

    def register(plant):
        CASES[f"{finding_id}-{plant.__name__}"] = Case(finding_id, plant, agree_on, variables)
        return plant

    return register


def chmod(node):
    node.answer("chmod", lambda argv: node.file(argv[2]).chmod(int(argv[1], 8)))


# memlock and slurmd


@case("memlock.pam", "memlock unlimited", "/etc/security/limits.d/zz-nodemend-memlock.conf")
def low_logins(node):
    memlock.stock(node)
    memlock.limits(node, "* - memlock 64")


@case("memlock.slurmd", "LimitMEMLOCK=infinity", "/etc/systemd/system/slurmd.service.d/zz-nodemend-memlock.conf")
def low_slurmd(node):
    slurmd.healthy(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K")
    slurmd.daemon(node, limits={"MEMLOCK": 65536}, **slurmd.loaded("65536"))


@case("memlock.slurmd")
@case("slurmd.limits")
def slurmd_older_than_its_unit(node):
    slurmd.healthy(node)
    slurmd.daemon(node, limits={"MEMLOCK": 65536})


@case("memlock.docker", "LimitMEMLOCK=infinity")
def low_dockerd(node):
    engines.docker(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K", unit="docker")
    slurmd.process(node, engines.DOCKER_PID, "/usr/bin/dockerd", MEMLOCK=65536)


@case("memlock.docker", '"Soft": -1', '"Hard": -1', engines.DAEMON_JSON)
def low_default_ulimits(node):
    engines.docker(node, {"default-ulimits": {"memlock": {"Name": "memlock", "Soft": 65536, "Hard": 65536}}})


@case("memlock.containerd", "LimitMEMLOCK=infinity")
def low_containerd(node):
    engines.containerd(node)
    slurmd.drop_in(node, "LimitMEMLOCK=64K", unit="containerd")
    slurmd.process(node, engines.CONTAINERD_PID, "/usr/bin/containerd", MEMLOCK=65536)


@case("memlock.propagation", "PropagateResourceLimitsExcept=MEMLOCK", slurmd.CONF, memlock_manage_slurm_conf=True)
def propagated(node):
    slurmd.healthy(node, settings="")


@case("slurmd.service")
def slurmd_stopped(node):
    slurmd.healthy(node)
    node.service("slurmd")
    rdma.delete(node, f"/proc/{slurmd.PID}")


@case("slurmd.munge")
def munge_stopped(node):
    slurmd.healthy(node)
    node.service("munge")
    node.answer("munge", Result(1, err="munge: Error: Failed to access the socket"))


# rdma and peermem


@case("rdma.modules", "ib_uverbs", "/etc/modules-load.d/nodemend-rdma.conf")
def no_uverbs(node):
    rdma.healthy(node)
    rdma.delete(node, "/sys/module/ib_uverbs", "/sys/class/infiniband_verbs")
    rdma.modprobe(node, ib_uverbs=[])


@case("rdma.devices", "0666", "/dev/infiniband/uverbs0")
def closed_device(node):
    rdma.healthy(node)
    node.put("/dev/infiniband/uverbs0", mode=0o600)
    chmod(node)


VERBS_PACKAGES = ("libibverbs1", "ibverbs-providers", "ibverbs-utils", "rdma-core")


@case("rdma.library", *VERBS_PACKAGES, "/etc/udev/rules.d/60-rdma-persistent-naming.rules")
def no_libibverbs(node):
    rdma.adapter(node)
    rdma.verbs(node, release=None)
    packages.apt(node, {name: ["44.0-2"] for name in VERBS_PACKAGES})
    packages.after_install(node, lambda: rdma.verbs(node))


@case("rdma.provider", "ibverbs-providers")
def no_provider_and_its_declaration_deleted(node):
    rdma.adapter(node)
    rdma.verbs(node, providers=())
    packages.apt(node, {name: ["44.0-2"] for name in VERBS_PACKAGES})
    packages.after_install(node, lambda: node.put(f"{rdma.LIBRARIES}/libibverbs/libmlx5-rdmav34.so"))


@case("rdma.provider", "driver mlx5", "/etc/libibverbs.d/mlx5.driver")
def undeclared_provider(node):
    rdma.healthy(node)
    rdma.delete(node, "/etc/libibverbs.d/mlx5.driver")
    for name in VERBS_PACKAGES:
        packages.package(node, name, "44.0-2")


@case("peermem.gpudirect", "nvidia_peermem", "/etc/modules-load.d/nodemend-peermem.conf")
def peermem_not_loaded(node):
    rdma.healthy(node)
    peermem.driver(node, open_modules=False)
    peermem.installed(node)


@case("peermem.boot", "nvidia_peermem", "/etc/modules-load.d/nodemend-peermem.conf")
def peermem_loaded_by_hand(node):
    peermem_not_loaded(node)
    node.put("/sys/module/nvidia_peermem/version", f"{driver.VERSION}\n")


# iommu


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


# nccl

BUILD = "2.21.5-1+cuda12.4"


def nccl_at(node, version):
    nccl.system_package(node, version)
    packages.apt(node, {name: [version, BUILD] for name in ("libnccl2", "libnccl-dev")})
    packages.after_install(node, lambda: nccl.system_package(node, BUILD))
    driver.loaded(node)


@case("nccl.pin", "libnccl2", "libnccl-dev", "2.21.5", nccl_version="2.21.5")
@case("nccl.known_bugs", "libnccl2", "2.21.5", nccl_version="2.21.5")
def old_release(node):
    nccl_at(node, "2.18.1-1+cuda12.1")


@case("nccl.cuda", "libnccl2", "2.21.5", nccl_version="2.21.5")
def built_for_a_newer_cuda(node):
    nccl_at(node, "2.28.9-1+cuda13.0")


@case("nccl.pin", "libnccl", "versionlock", nccl_version="2.21.5")
def unheld_without_versionlock(node):
    packages.dnf(
        node, {"libnccl": BUILD}, {"python3-dnf-plugin-versionlock": "4-1"}, lambda: packages.versionlock(node)
    )


@case("nccl.pin", "libnccl-devel", "libnccl-static", nccl_version="2.21.5")
def old_static_library(node):
    names = ("libnccl", "libnccl-devel", "libnccl-static")
    packages.dnf(node, dict.fromkeys(names, "2.18.1-1+cuda12.1"), dict.fromkeys(names, BUILD))
    packages.versionlock(node)


@case("nccl.settings", "NCCL_DEBUG=WARN", "/etc/nccl.conf", nccl_settings={"NCCL_DEBUG": "WARN"})
def other_settings(node):
    node.put("/etc/nccl.conf", "NCCL_DEBUG=INFO\n")


# container_runtime

TOOLKIT = engines.system.PACKAGE
MIRROR = {"container_runtime_repo_url": "/srv/mirror"}
APT_LIST = "/etc/apt/sources.list.d/nvidia-container-toolkit.list"
APT_KEY = "/usr/share/keyrings/nvidia-container-toolkit-keyring.gpg"
OLD_LIST = "/etc/apt/sources.list.d/nvidia-docker.list"


def offer_toolkit(node, offers):
    packages.apt(node, offers)
    packages.after_install(node, lambda: engines.toolkit(node))


def signing_key(node):
    armour = "-----{} PGP PUBLIC KEY BLOCK-----\n"
    key = base64.b64encode(b"\x99stand-in key").decode()
    node.put("/srv/mirror/gpgkey", f"{armour.format('BEGIN')}\n{key}\n{armour.format('END')}")


def toolkit_only_in_the_mirror(node):
    offers = {}
    offer_toolkit(node, offers)
    signing_key(node)
    in_mirror = {name: ["1.18.1-1"] for name in engines.system.PACKAGES}
    node.answer("apt-get update", lambda _: offers.update(in_mirror if node.exists(APT_LIST) else {}))


@case("container_runtime.toolkit", TOOLKIT, APT_LIST, APT_KEY, **MIRROR)
@case("container_runtime.docker", engines.DAEMON_JSON, APT_LIST, **MIRROR)
def no_toolkit_and_no_repository(node):
    engines.docker(node)
    toolkit_only_in_the_mirror(node)


@case("container_runtime.toolkit", "/etc/yum.repos.d/nvidia-container-toolkit.repo", **MIRROR)
def no_toolkit_and_no_repository_for_dnf(node):
    engines.docker(node)
    signing_key(node)
    packages.dnf(node, {}, {TOOLKIT: "1.18.1-1"}, lambda: node.answer(engines.system.RUNTIME))
    added = "/etc/yum.repos.d/nvidia-container-toolkit.repo"
    node.answer("dnf repoquery", lambda _: f"{TOOLKIT} 1.18.1-1\n" if node.exists(added) else "")


@case("container_runtime.toolkit", "1.18.1-1", packages.LOCKS)
def locked_at_different_versions(node):
    engines.healthy(node)
    packages.dnf(node, {TOOLKIT: "1.18.1-1", "libnvidia-container1": "1.17.8-1"}, {"libnvidia-container1": "1.18.1-1"})
    packages.versionlock(node)
    node.put(packages.LOCKS, "libnvidia-container1-0:1.17.8-1.*\n")


@case("container_runtime.toolkit", TOOLKIT, OLD_LIST)
@case("container_runtime.apt_lists", OLD_LIST)
def old_list_breaks_apt(node):
    engines.docker(node)
    offer_toolkit(node, {TOOLKIT: ["1.18.1-1"]})
    node.put(OLD_LIST, "deb file:/srv/old/$(ARCH) /\n")
    complaint = "E: Conflicting values set for option Signed-By regarding source file:/srv/old/amd64/ /: a != "
    node.answer("apt-get indextargets", Result(100, err=complaint))


@case("container_runtime.security", APT_LIST, **MIRROR)
def old_toolkit(node):
    engines.healthy(node)
    engines.toolkit(node, "1.16.1-1")
    toolkit_only_in_the_mirror(node)


@case("container_runtime.no_cgroups", "no-cgroups = false", engines.system.CONFIG)
@case("container_runtime.ldconfig", 'ldconfig = "@/sbin/ldconfig"', engines.system.CONFIG)
def bad_settings(node):
    engines.healthy(node)
    node.put(engines.system.CONFIG, '[nvidia-container-cli]\nno-cgroups = true\nldconfig = "/sbin/ldconfig"\n')


@case("container_runtime.docker")
def docker_not_reloaded(node):
    engines.toolkit(node)
    engines.docker(node, {"runtimes": engines.REGISTERED})


@case("container_runtime.docker_gpus", TOOLKIT)
def no_hook(node):
    engines.healthy(node)
    packages.package(node, TOOLKIT, None)
    rdma.delete(node, f"/usr/bin/{engines.system.HOOK}")
    offer_toolkit(node, {TOOLKIT: ["1.18.1-1"]})


@case("container_runtime.containerd", engines.CONFIG_TOML)
def containerd_without_the_runtime(node):
    engines.toolkit(node)
    engines.containerd(node)
    node.service("containerd")


def cdi_spec(version):
    return f"kind: nvidia.com/gpu\nmounts:\n  - hostPath: /usr/lib/libcuda.so.{version}\n"


@case("container_runtime.podman", "/etc/cdi/nvidia.yaml")
def no_spec(node):
    driver.loaded(node)
    driver.libraries(node, top="/usr/lib")
    engines.toolkit(node)
    node.answer("podman")
    spec = cdi_spec(driver.VERSION)
    node.answer("nvidia-ctk cdi generate", lambda argv: str(Path(argv[-1].partition("=")[2]).write_text(spec)))


@case("container_runtime.podman", container_runtime_engines=["podman"])
def toolkit_will_bring_its_refresh_service(node):
    no_spec(node)
    packages.package(node, TOOLKIT, None)
    rdma.delete(node, "/usr/bin/nvidia-ctk")
    offer_toolkit(node, {TOOLKIT: ["1.18.1-1"]})
    packages.after_install(
        node, lambda: node.put("/etc/systemd/system/multi-user.target.wants/nvidia-cdi-refresh.service")
    )


@case("container_runtime.cdi", "/etc/cdi/site.yaml")
def stale_spec(node):
    no_spec(node)
    node.put("/etc/cdi/site.yaml", cdi_spec("535.54.03"))


@case("container_runtime.cuda_stub", "/etc/ld.so.conf", "ldconfig")
def stub_first(node):
    stubs, real = "/usr/local/cuda/lib64/stubs", f"{nccl.LIBRARIES}/libcuda.so.1"
    driver.libraries(node)
    node.put(f"{stubs}/libcuda.so.1")
    node.put("/etc/ld.so.conf", f"{stubs}\n")
    packages.ldconfig(node, f"{stubs}/libcuda.so.1", real)
    node.answer("ldconfig", lambda _: packages.ldconfig(node, real))


# shm


@case("shm.size", "size=50%", "/etc/fstab")
def small_shm(node):
    shm.tmpfs(node, 64 * shm.MIB)
    node.answer("mount", lambda _: shm.tmpfs(node, 256 * shm.GIB))


@case("shm.mode", "chmod 1777 /dev/shm", "/etc/fstab")
def closed_shm(node):
    shm.tmpfs(node, 256 * shm.GIB, mode=0o755)
    node.put("/etc/fstab", "tmpfs /dev/shm tmpfs mode=755 0 0\n")
    chmod(node)


@case("shm.remove_ipc", "RemoveIPC=no", "/etc/systemd/logind.conf.d/zz-nodemend-shm.conf")
def logind_removes_ipc(node):
    shm.logind(node, removes_ipc=True)


@case("shm.remove_ipc")
def logind_not_restarted(node):
    shm.healthy(node)
    shm.logind(node, removes_ipc=True)


@case("shm.docker", '"default-shm-size": "1024m"', engines.DAEMON_JSON)
def dockers_default_shm(node):
    engines.docker(node)
    node.answer("systemctl reload")


# driver and fabric_manager

BANS = ("blacklist nouveau", "blacklist nova_core", "blacklist nova_drm", "options nouveau modeset=0")


@case("driver.nouveau", *BANS, "/etc/modprobe.d/nodemend-nouveau.conf")
def held_by_nouveau(node):
    node.gpu(driver="nouveau")
    driver.on_disk(node)


@case("driver.nouveau")
def blacklisted_since_boot(node):
    held_by_nouveau(node)
    node.put("/etc/modprobe.d/site.conf", "blacklist nouveau\n")


@case("driver.versions")
def upgraded_since_boot(node):
    driver.healthy(node)
    driver.on_disk(node, "570.86.10")
    driver.libraries(node, "570.86.10")


@case("fabric_manager.service", "nvidia-fabricmanager")
def disabled(node):
    driver.healthy(node)
    fabric_manager.healthy(node)
    fabric_manager.installed(node, UnitFileState="disabled")


@case("fabric_manager.service")
def stopped(node):
    disabled(node)
    fabric_manager.installed(node, pid=0)
