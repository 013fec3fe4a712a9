"""Whether the node would come back from a reboot as able as it is now."""

from __future__ import annotations

import os

from ..formats import regex
from ..formats.boot_entry import version_key
from ..node import CannotLook, Node
from . import boot, host, nvidia, scheduler, slurm, systemd

_MODULES = "/lib/modules"
#: `mlx_compat` comes only with NVIDIA's own RDMA stack, which the kernel's namesakes do not replace.
_GPU_OR_RDMA = regex.lazy(
    r"nvidia(_(uvm|modeset|peermem|fs))?|nv_peer_mem|gdrdrv"
    r"|mlx[45]_(core|ib)|mlx_compat|ib_(core|uverbs|umad|ipoib)|rdma_(cm|ucm|rxe)|efa|irdma|bnxt_re|hfi1|siw"
)
#: Debian ships `nvidia_uvm` as nvidia-current-uvm.ko or nvidia-tesla-470-uvm.ko.
_DEBIAN_FLAVOUR = regex.lazy(r"(?<=^nvidia)(_(current|tesla|legacy|open|\d+(xx)?))+")


def _needed(node: Node) -> list[str]:
    names = filter(_GPU_OR_RDMA.fullmatch, host.loaded_modules(node))
    # The GPU Operator builds its driver anew after each boot.
    rebuilt = ("nvidia", "gdrdrv") if nvidia.from_operator(node) else ()
    return sorted(name for name in names if not name.startswith(rebuilt))


def _lacking(node: Node, release: str, needed: list[str]) -> list[str]:
    def name_of(path: str) -> str:
        return _DEBIAN_FLAVOUR.sub("", os.path.basename(path).partition(".ko")[0].replace("-", "_"))

    directory = f"{_MODULES}/{release}"
    indexed = [line.partition(":")[0] for line in (node.read(f"{directory}/modules.dep") or "").split("\n")]
    have = {name_of(path) for path in (node.read(f"{directory}/modules.builtin") or "").split()}
    have |= {
        name_of(path) for path in indexed if name_of(path) in needed and node.exists(os.path.join(directory, path))
    }
    return [name for name in needed if name not in have]


def _candidates(node: Node) -> list[str]:
    """The kernels that a loader which cannot be read might choose: the running one, or any newer."""
    installed = [os.path.basename(os.path.dirname(path)) for path in node.glob(f"{_MODULES}/*/modules.dep")]
    return [node.kernel, *(each for each in installed if version_key(each) > version_key(node.kernel))]


def _next_kernel_obstacles(node: Node) -> list[str]:
    loader = boot.loader(node)
    entry = loader.default if loader else None
    if entry and not entry.image:
        return [f"the next boot starts {entry.title or entry.id!r}, which is not a Linux kernel"]
    if entry and not boot.image_of(node, entry):
        return [f"the next boot starts {entry.image}, which does not exist"]
    release, needed = entry and boot.release_of(node, entry), _needed(node)
    lacking = {each: _lacking(node, each, needed) for each in ([release] if release else _candidates(node)) if needed}
    return [
        f"the next boot {'starts' if release else 'may start'} kernel {each}, which lacks modules that are loaded now: "
        f"{', '.join(names)}; install them for that kernel, or make another the default"
        for each, names in lacking.items()
        if names
    ]


def _daemons_left_behind(node: Node) -> list[str]:
    """Slurm's packages enable nothing, so slurmd often runs only because someone started it."""
    daemons = scheduler.running_kubelets(node)
    if slurm.slurmd_pid(node):
        daemons += ["slurmd", "munge"] if systemd.service(node, "munge").running else ["slurmd"]
    states = {name: systemd.service(node, name)["UnitFileState"] for name in daemons}
    # k3s and RKE2 start a kubelet of their own, which has no unit.
    return [
        f"{name} runs but is not enabled, so it would not come back; run `systemctl enable {name}`"
        for name, state in states.items()
        if state != "enabled" and (state or name != "kubelet")
    ]


def obstacles(node: Node) -> list[str]:
    """The reasons why this node must not be rebooted. What cannot be found out is one."""
    try:
        if host.is_container(node):
            return ["the node is a container, so only its host can start a new kernel"]
        if host.is_diskless(node):
            return ["the node is diskless, so a reboot would lose every repair"]
        network = boot.from_network(node)
        if network:
            return [f"the node boots from the network ({network}), so a server decides what it comes back as"]
        return _daemons_left_behind(node) + _next_kernel_obstacles(node)
    except CannotLook as error:
        return [f"cannot tell what the next boot starts: {error}"]
