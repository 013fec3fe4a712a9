"""Faults that the container_runtime role repairs."""

import base64
from pathlib import Path

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import container_runtime as engines
from support import driver, nccl, packages, rdma
from support.role_cases.case import case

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
    in_mirror = {name: ["1.19.1-1"] for name in engines.system.PACKAGES}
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
    packages.dnf(node, {}, {TOOLKIT: "1.19.1-1"}, lambda: node.answer(engines.system.RUNTIME))
    added = "/etc/yum.repos.d/nvidia-container-toolkit.repo"
    node.answer("dnf repoquery", lambda _: f"{TOOLKIT} 1.19.1-1\n" if node.exists(added) else "")


@case("container_runtime.toolkit", "1.19.1-1", packages.LOCKS)
def locked_at_different_versions(node):
    engines.healthy(node)
    packages.dnf(node, {TOOLKIT: "1.19.1-1", "libnvidia-container1": "1.17.8-1"}, {"libnvidia-container1": "1.19.1-1"})
    packages.versionlock(node)
    node.put(packages.LOCKS, "libnvidia-container1-0:1.17.8-1.*\n")


@case("container_runtime.toolkit", TOOLKIT, OLD_LIST)
@case("container_runtime.apt_lists", OLD_LIST)
def old_list_breaks_apt(node):
    engines.docker(node)
    offer_toolkit(node, {TOOLKIT: ["1.19.1-1"]})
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
    offer_toolkit(node, {TOOLKIT: ["1.19.1-1"]})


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
    offer_toolkit(node, {TOOLKIT: ["1.19.1-1"]})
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
