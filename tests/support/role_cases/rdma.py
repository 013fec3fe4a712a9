"""Faults that the rdma role repairs."""

from support import packages, rdma
from support.role_cases.case import case, chmod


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


@case("rdma.perftest", "perftest", "infiniband-diags", rdma_install_perftest=True)
def no_perftest(node):
    rdma.healthy(node)
    packages.apt(node, {"perftest": ["4.5-1"], "infiniband-diags": ["44.0-2"]})
    packages.after_install(node, lambda: [node.answer(name) for name in ("ib_write_bw", "smpquery")])
