"""NCCL's way to EFA. Its own transport passes over a port that is neither InfiniBand nor Ethernet."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...finding import Check, Finding, Judge, Remedy
from ...formats.text import distinct
from ...node import Node, recorded
from ...policy import Policy
from ...system import hardware, host, loader, nccl_env, rdma, scheduler

PLUGIN = Check(
    "rdma.efa_plugin",
    "NCCL finds its plugin for EFA",
    "NCCL reaches EFA only through aws-ofi-nccl, and without it silently uses TCP. Looks for libnccl-net.so, or what "
    "NCCL_NET_PLUGIN names, as NCCL does. A fault in a job; on the host a warning, as jobs may bring their own.",
    in_job=True,
)

_DEFAULT = "libnccl-net.so"
#: Where the EFA installer and AWS's images put it.
_INSTALLED = [
    f"{top}/{below}/libnccl-net*.so"
    for top in ("/opt/amazon/ofi-nccl", "/opt/aws-ofi-nccl", "/opt/aws-ofi-nccl/install")
    for below in ("lib", "lib64", "lib/*-linux-gnu")
]


def _names(wanted: nccl_env.Setting | None) -> Iterator[str]:
    """What NCCL hands to dlopen, in its order."""
    if wanted is None:
        yield _DEFAULT
    elif wanted.value.lower() != "none":
        for name in filter(None, wanted.value.split(",")):
            yield name
            is_a_file_name = "/" in name or (name.startswith("lib") and name.endswith(".so"))
            if not is_a_file_name:
                yield f"libnccl-net-{name}.so"


def _find(node: Node, name: str) -> str | None:
    if "/" in name:
        return name if name.startswith("/") and node.exists(name) else None
    found = loader.resolve(node, name)
    if found:
        return found.path
    # A conda environment's programs search its own directory.
    prefix = node.environ.get("CONDA_PREFIX")
    return f"{prefix}/lib/{name}" if prefix and node.exists(f"{prefix}/lib/{name}") else None


@recorded("plugin_without_libfabric")
def _is_for_another_network(node: Node, path: str) -> bool:
    """HPC-X's plugin, which NVIDIA's images carry, has the same name."""
    data = node.read_bytes(path) or b""
    return data.startswith(b"\x7fELF") and b"libfabric" not in data


def _why_not(node: Node, policy: Policy) -> str | None:
    if not any(each.provider == "efa" for each in rdma.adapters(node)):
        return "no EFA adapter"
    if not hardware.gpus(node):
        return "no GPU, so no NCCL"
    net = nccl_env.setting(node, "NCCL_NET")
    if net and net.value.lower() == "socket":
        return f"TCP was chosen with {net}"
    if not host.in_job(node) and scheduler.schedulers(node, policy) == [scheduler.KUBERNETES]:
        return "pods bring their own plugin; run `nodemend probe` in one"
    return None


def _remedy(node: Node, installed: str | None) -> Remedy:
    if installed:
        return Remedy(f"Set NCCL_NET_PLUGIN={installed}")
    where = " in the image, with --skip-kmod" if host.is_container(node) else ""
    return Remedy(f"Install aws-ofi-nccl: run a current EFA installer{where}")


def plugin(node: Node, policy: Policy) -> Finding:
    obstacle = _why_not(node, policy)
    if obstacle:
        return PLUGIN.skipped(obstacle)
    wanted = nccl_env.setting(node, "NCCL_NET_PLUGIN")
    names = list(_names(wanted))
    found = [path for name in names for path in [_find(node, name)] if path]
    usable = [path for path in found if not _is_for_another_network(node, path)]
    if usable:
        return PLUGIN.ok("NCCL finds its plugin for EFA", usable)
    copies = [path for pattern in _INSTALLED for path in node.glob(pattern)]
    in_job = host.in_job(node)
    # AWS's images add the directory to LD_LIBRARY_PATH at login, which a check of the host does not go through.
    findable = [path for path in copies if os.path.basename(path) in names]
    if findable and not in_job:
        return PLUGIN.ok("the plugin for EFA is installed; jobs need its directory in LD_LIBRARY_PATH", findable)
    evidence = [str(wanted)] if wanted else []
    if found:
        evidence += [f"{path} does not use libfabric" for path in found]
    elif names:
        evidence.append(f"not found: {distinct(names)}")
    what = "NCCL finds no plugin for EFA, so it falls back to TCP"
    remedy = _remedy(node, next(iter(copies), None))
    if in_job:
        return PLUGIN.fault(what, [*evidence, "if the job stays on one node, `-e rdma_required=false` says so"], remedy)
    return PLUGIN.warn(f"{what} unless a job brings its own", evidence, remedy)


CHECKS: dict[Check, Judge] = {PLUGIN: plugin}
