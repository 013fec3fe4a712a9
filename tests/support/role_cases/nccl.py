"""Faults that the nccl role repairs."""

from support import driver, nccl, packages, rdma
from support.role_cases.case import case

BUILD = "2.21.5-1+cuda12.4"


def nccl_at(node, version):
    nccl.system_package(node, version)
    packages.apt(node, {name: [version, BUILD] for name in ("libnccl2", "libnccl-dev")})
    packages.after_install(node, lambda: nccl.system_package(node, BUILD))
    driver.loaded(node)


@case("nccl.pin", "libnccl2", "libnccl-dev", "2.21.5", nccl_version="2.21.5")
@case("nccl.known_bugs", "libnccl2", "2.21.5", nccl_version="2.21.5")
def old_release(node):
    rdma.adapter(node)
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
