"""The shm area's checks of the host."""

from __future__ import annotations

import stat

from ...finding import Check, Disruption, Finding, Judge, Remedy
from ...formats.size import KIB, Size
from ...node import Node
from ...policy import Policy
from ...system import docker, hardware, host, systemd
from . import logind
from . import read as shm

SIZE = Check(
    "shm.size",
    "/dev/shm is large enough",
    "It must have shm_size if that is set. Otherwise less than the 1 GiB that NCCL recommends is a warning, and less "
    "than 512 MiB on a GPU node a fault, unless the node's memory is that small. The live mount decides; /etc/fstab "
    "says what the next boot brings.",
    breaks_most_jobs=True,
)
FREE = Check(
    "shm.free",
    "/dev/shm has room",
    "Crashed jobs leave their segments behind, and the next job gets `No space left on device` or a bus error. "
    "nodemend names the largest files but deletes none: they are users' data, and a job may be using them.",
    in_job=True,
    breaks_most_jobs=True,
)
MODE = Check(
    "shm.mode",
    "Every user can create files in /dev/shm",
    "With a mode other than 1777, or on a read-only mount, shm_open fails for everyone but root.",
    in_job=True,
    breaks_most_jobs=True,
)
REMOVE_IPC = Check(
    "shm.remove_ipc",
    "A logout does not delete a job's shared memory",
    "With RemoveIPC=yes, logind deletes a user's shared memory when their last login ends, and a batch job is no "
    "login. The running logind is asked. It is a fault on a GPU node that runs slurmd and reports logins to logind "
    "through pam_systemd, and otherwise a warning.",
)
DOCKER = Check(
    "shm.docker",
    "Docker gives containers enough /dev/shm",
    "A container gets 64 MiB of its own, whatever the host has. Users can pass --shm-size, so a default-shm-size "
    "under 1 GiB on a GPU node is only a warning.",
)
_MIB = KIB**2
RECOMMENDED, TOO_SMALL = Size(1024 * _MIB), Size(512 * _MIB)
NO_GPU_CONTAINERS = "Docker runs no GPU containers here"
NO_JOBS = "this node has no GPU and runs no slurmd, so logind's default does no harm"
_ABSENT = f"there is no {shm.PATH}"


def as_option(size: Size) -> str:
    """As both tmpfs and Docker read it."""
    return f"{size.kib // KIB}m" if size.kib % KIB == 0 else f"{size.kib}k"


def _sources(node: Node) -> list[str]:
    mount, entry = host.mount_of(node, shm.PATH), shm.fstab_entry(node)
    live = [str(mount)] if mount else []
    return live + ([f"{shm.FSTAB}:{entry.line} {entry.text}"] if entry else [])


def _growing(node: Node, wanted: Size | None) -> Remedy:
    # The kernel's own default, unless a policy asks for another.
    option = as_option(wanted) if wanted else shm.DEFAULT_SIZE
    if not shm.may_remount(node):
        return Remedy(
            f"This node is a container: start it with `--shm-size={as_option(wanted or RECOMMENDED)}` or more"
        )
    if not shm.own_tmpfs(node):
        return Remedy(f"Mount a tmpfs with size={option} on {shm.PATH}, and add it to {shm.FSTAB}")
    text = f"Give {shm.PATH} size={option} in {shm.FSTAB} and remount it, which keeps its contents"
    return Remedy(text, role="shm", paths=[shm.FSTAB], params={"size": option}, applying=Disruption.RESTART)


def size(node: Node, policy: Policy) -> Finding:
    usage, wanted, at_boot = shm.usage(node), policy.shm_size, shm.size_in_fstab(node)
    if usage is None:
        return SIZE.skipped(_ABSENT)
    least = wanted or RECOMMENDED
    if wanted is None and min(usage.size, at_boot or usage.size) < least:
        # On a small machine the kernel's default is less, and is rounded down.
        least = min(least, Size(host.memory(node) * 45 // 100))
    if usage.size < least:
        if wanted:
            seen = f"{shm.PATH} has {usage.size}, less than the {wanted} of shm_size"
            return SIZE.fault(seen, _sources(node), _growing(node, wanted))
        failing = usage.size < TOO_SMALL and hardware.gpus(node)
        seen = f"{shm.PATH} has only {usage.size}; NCCL and data loaders {'run' if failing else 'may run'} out of it"
        return (SIZE.fault if failing else SIZE.warn)(seen, _sources(node), _growing(node, None))
    if at_boot and at_boot < least:
        seen = f"{shm.PATH} is large enough now, but the next boot shrinks it to {at_boot}"
        return SIZE.warn(seen, _sources(node), _growing(node, wanted))
    return SIZE.ok(f"{shm.PATH} has {_roughly(usage.size.bytes) if not usage.size.unlimited else 'no limit'}")


def _roughly(amount: int) -> str:
    return f"{amount / _MIB / KIB:.0f} GiB" if amount >= 10 * KIB * _MIB else f"{amount / _MIB:.0f} MiB"


def free(node: Node, policy: Policy) -> Finding:
    usage = shm.usage(node)
    if usage is None:
        return FREE.skipped(_ABSENT)
    # Measured against its size too: an empty /dev/shm that is too small is another finding.
    full = usage.out_of_inodes or usage.free.bytes < min(64 * _MIB, usage.size.bytes // 8)
    if not full and usage.free.bytes >= min(RECOMMENDED.bytes, usage.size.bytes // 4):
        return FREE.ok(f"{shm.PATH} has room")
    files = shm.largest_files(node)
    space = f"{_roughly(usage.free.bytes)} of {_roughly(usage.size.bytes)} free"
    evidence = ["no inode is free" if usage.out_of_inodes else space]
    evidence += [f"{shm.PATH}/{name}: {_roughly(used)}, uid {uid}" for name, used, uid in files[: shm.NAMED_FILES]]
    segments = [used for name, used, _ in files if name.startswith("nccl-")]
    if segments:
        evidence.append(f"nccl-* segments: {len(segments)}, {_roughly(sum(segments))} in all")
    remedy = Remedy(
        f"See with `fuser -vm {shm.PATH}` what is in use, and delete what ended jobs have left; "
        "a job epilog can keep it clean"
    )
    if full:
        return FREE.fault(f"{shm.PATH} is full; new jobs cannot create their segments", evidence, remedy)
    return FREE.warn(f"{shm.PATH} is nearly full; a new job may run out of it", evidence, remedy)


def mode(node: Node, policy: Policy) -> Finding:
    found, mount = node.stat(shm.PATH), host.mount_of(node, shm.PATH)
    mounting = Remedy(f"Mount a writable tmpfs with mode={shm.MODE:o} on {shm.PATH}")
    if found is None:
        needed = hardware.gpus(node) and not host.in_job(node)
        return MODE.fault(f"{_ABSENT}; shm_open fails", remedy=mounting) if needed else MODE.skipped(_ABSENT)
    if mount and "ro" in mount.options:
        return MODE.fault(f"{shm.PATH} is read-only; shm_open fails", _sources(node), mounting)
    bits = stat.S_IMODE(found.st_mode)
    if bits & shm.MODE == shm.MODE:
        return MODE.ok(f"{shm.PATH} has mode {bits:04o}")
    seen = f"{shm.PATH} has mode {bits:04o}"
    if host.in_job(node):
        # Schedulers give each job a /dev/shm of its own, so all that counts here is that this user can write.
        if shm.is_writable(node):
            return MODE.ok(f"{seen}, and this user can write to it")
        return MODE.fault(f"{seen}; shm_open fails with `Permission denied`", _sources(node), mounting)
    remedy = Remedy(
        f"Run `chmod {shm.MODE:o} {shm.PATH}`, and correct any mode= in {shm.FSTAB}",
        role="shm",
        paths=[shm.FSTAB] if shm.mode_in_fstab_is_wrong(node) else [],
        applying=Disruption.RESTART,
    )
    if bits & 0o003 == 0o003:
        return MODE.warn(f"{seen}; users can delete each other's segments, or not list them", _sources(node), remedy)
    if bits & 0o030 == 0o030 and found.st_gid:
        return MODE.warn(f"{seen}; shm_open fails for users outside group {found.st_gid}", _sources(node), remedy)
    return MODE.fault(f"{seen}; for users, shm_open fails with `Permission denied`", _sources(node), remedy)


def remove_ipc(node: Node, policy: Policy) -> Finding:
    slurmd, line = systemd.service(node, "slurmd"), logind.setting(node)
    if not (hardware.gpus(node) or slurmd.running or slurmd.enabled or line):
        return REMOVE_IPC.skipped(NO_JOBS)
    if not systemd.service(node, logind.UNIT).running:
        return REMOVE_IPC.skipped("systemd-logind is not running")
    evidence = [str(line) if line else "no file sets RemoveIPC, so logind's own default applies"]
    step = logind.activation(node)
    verb = step.partition(":")[0]
    # A restart of logind takes the keyboard and screen from a desktop.
    cost = Disruption.DRAIN if verb == "restart" and logind.has_desktop(node) else Disruption.NONE
    caution = ["needs an empty node: restarting logind would end a desktop session"] if cost else []
    path = logind.drop_in(node)
    text = f"Set {logind.KEEP_IPC} in {path} and {verb} {logind.UNIT}"
    remedy = Remedy(text, "shm", [step], [path], disruption=cost)
    if not logind.removes_ipc(node):
        if line and not logind.is_off(line):
            return REMOVE_IPC.warn("logind keeps shared memory now, but not after its next start", evidence, remedy)
        return REMOVE_IPC.ok("logind keeps a user's shared memory after logout", evidence)
    if logind.is_off(line):
        remedy = Remedy(f"{verb.title()} {logind.UNIT}", "shm", [step], disruption=cost)
        return REMOVE_IPC.pending("RemoveIPC=no is set, but logind has not read it yet", evidence + caution, remedy)
    failing = hardware.gpus(node) and slurmd.running and logind.sees_logins(node)
    return (REMOVE_IPC.fault if failing else REMOVE_IPC.warn)(
        "logind deletes a user's shared memory at their last logout, which can break their running job",
        evidence + caution,
        remedy,
    )


def docker_default(node: Node, policy: Policy) -> Finding:
    if not docker.installed(node):
        return DOCKER.skipped("Docker is not installed")
    engines = policy.container_runtime_engines
    if not (hardware.gpus(node) if isinstance(engines, str) else "docker" in engines):
        return DOCKER.skipped(NO_GPU_CONTAINERS)
    config = docker.config(node)
    if config.error:
        return DOCKER.unknown(f"{config.path} is not valid JSON", [config.error])
    given, evidence = shm.docker_default(node), config.source(shm.DOCKER_KEY)
    if given >= RECOMMENDED:
        return DOCKER.ok(f"containers get {given} of {shm.PATH}", evidence)
    option = as_option(max(policy.shm_size or RECOMMENDED, RECOMMENDED))
    remedy = Remedy(
        f'Set "{shm.DOCKER_KEY}": "{option}" in {config.path} and reload Docker',
        role="shm",
        paths=[config.path],
        params={"size": option},
        applying=Disruption.RESTART,
    )
    if config.reload_drops_runtimes:
        why = "a reload would drop the runtimes that docker.service passes"
        remedy = Remedy(f'Set "{shm.DOCKER_KEY}": "{option}" in {config.path} and restart Docker; {why}')
    if config.is_flag(shm.DOCKER_KEY):
        remedy = Remedy(f"Change --{shm.DOCKER_KEY} to {option} on docker.service, and restart Docker")
    return DOCKER.warn(f"containers get only {given} of {shm.PATH} unless given --shm-size", evidence, remedy)


CHECKS: dict[Check, Judge] = {SIZE: size, FREE: free, MODE: mode, REMOVE_IPC: remove_ipc, DOCKER: docker_default}
