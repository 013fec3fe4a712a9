"""The shm area's checks of a system that has yet to boot, where /etc/fstab and logind's files decide."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...formats.size import Size
from ...node import Node
from ...policy import Policy
from ...system import hardware, host, slurm, systemd
from . import checks, logind
from . import read as shm
from .checks import MODE, REMOVE_IPC, SIZE


def _sources(node: Node) -> list[str]:
    entry = shm.fstab_entry(node)
    return [f"{shm.FSTAB}:{entry.line} {entry.text}"] if entry else []


def _coming_size(node: Node, option: str) -> Size | None:
    """None for a share of a memory whose size is not known. A builder without GPUs is no guide to that."""
    has_real_gpus = any(node.exists(gpu.path) for gpu in hardware.gpus(node))
    is_known = not option.endswith("%") or (has_real_gpus and node.exists("/proc/meminfo"))
    return shm.size_of(node, option) if is_known else None


def size(node: Node, policy: Policy) -> Finding:
    entry, wanted = shm.fstab_entry(node), policy.shm_size
    option = (entry and entry.option("size")) or shm.DEFAULT_SIZE
    coming = _coming_size(node, option)
    is_share = option.endswith("%")
    if (is_share and not wanted) or (coming and coming >= (wanted or checks.RECOMMENDED)):
        return SIZE.ok(f"{shm.PATH} will have size={option}", _sources(node))
    better = checks.as_option(wanted) if wanted else shm.DEFAULT_SIZE
    remedy = Remedy(f"Give {shm.PATH} size={better} in {shm.FSTAB}", "shm", paths=[shm.FSTAB], params={"size": better})
    if wanted:
        seen = f"{shm.PATH} will have size={option}, which {'is' if coming else 'may be'} less than shm_size"
        return SIZE.fault(seen, _sources(node), remedy)
    failing = coming and coming < checks.TOO_SMALL and hardware.gpus(node)
    seen = f"{shm.PATH} will have only size={option}; NCCL and data loaders {'run' if failing else 'may run'} out of it"
    return (SIZE.fault if failing else SIZE.warn)(seen, _sources(node), remedy)


def mode(node: Node, policy: Policy) -> Finding:
    if not shm.mode_in_fstab_is_wrong(node):
        return MODE.ok(f"{shm.PATH} will have mode {shm.MODE:o}")
    entry = shm.fstab_entry(node)
    is_open_to_all = entry is not None and str(entry.option("mode")).endswith(("3", "7"))
    remedy = Remedy(f"Give {shm.PATH} mode={shm.MODE:o} in {shm.FSTAB}", "shm", paths=[shm.FSTAB])
    if is_open_to_all:
        return MODE.warn(f"users will be able to delete each other's segments in {shm.PATH}", _sources(node), remedy)
    return MODE.fault(f"{shm.PATH} will be closed to users, for whom shm_open fails", _sources(node), remedy)


def remove_ipc(node: Node, policy: Policy) -> Finding:
    line, gpus, runs_jobs = logind.setting(node), hardware.gpus(node), slurm.is_compute(node)
    if not systemd.service(node, logind.UNIT).startable:
        return REMOVE_IPC.skipped("systemd-logind is not installed")
    if not (gpus or runs_jobs or line):
        return REMOVE_IPC.skipped(checks.NO_JOBS)
    evidence = [str(line) if line else "no file sets RemoveIPC, so logind's own default applies"]
    if logind.is_off(line):
        return REMOVE_IPC.ok("logind will keep a user's shared memory after logout", evidence)
    path = logind.drop_in(node)
    # The default is chosen when systemd is built. Debian's is known.
    is_certain = line is not None or host.family(node) == host.DEBIAN
    verb = "will" if is_certain else "may"
    return (REMOVE_IPC.fault if is_certain and gpus and runs_jobs and logind.sees_logins(node) else REMOVE_IPC.warn)(
        f"logind {verb} delete a user's shared memory at their last logout, which can break their running job",
        evidence,
        Remedy(f"Set {logind.KEEP_IPC} in {path}", "shm", paths=[path]),
    )


def remove_ipc_running_or_not(node: Node, policy: Policy) -> Finding:
    is_only_installed = policy.covers_installed and not systemd.service(node, logind.UNIT).running
    return remove_ipc(node, policy) if is_only_installed else checks.remove_ipc(node, policy)


CHECKS: dict[Check, Judge] = {SIZE: size, MODE: mode, REMOVE_IPC: remove_ipc, checks.DOCKER: checks.docker_default}
