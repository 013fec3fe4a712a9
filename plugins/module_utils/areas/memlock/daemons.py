"""The limit of the daemons that start jobs: slurmd, dockerd and containerd."""

from __future__ import annotations

import re
from dataclasses import replace

from ...disruption import DAEMON_RELOAD
from ...finding import Check, Finding, Remedy, Status
from ...formats import rlimit
from ...formats.rlimit import Limit
from ...formats.size import UNLIMITED, Size
from ...node import Node
from ...policy import Policy
from ...system import docker, edits, hardware, limits, slurm, systemd
from . import common

SLURMD = Check(
    "memlock.slurmd",
    "slurmd may lock as much as memlock_limit",
    "Jobs inherit slurmd's limit, and limits.conf does not reach a systemd service. The check reads /proc/PID/limits, "
    "and names the unit file or drop-in that decides it. It also looks at what the next restart would give.",
    breaks_most_jobs=True,
)
DOCKER = Check(
    "memlock.docker",
    "Docker's containers may lock as much as memlock_limit",
    "A container that is started without --ulimit gets dockerd's default-ulimits, or else inherits the daemon's limit. "
    "The check reads daemon.json, the daemon's flags and /proc/PID/limits.",
)
CONTAINERD = Check(
    "memlock.containerd",
    "containerd may lock as much as memlock_limit",
    "Containers inherit containerd's limit, and a Kubernetes pod has no way to ask for another. The check reads "
    "/proc/PID/limits, and names the unit file or drop-in that decides it.",
)
_NOT_BY_SYSTEMD = "Stop this slurmd and start slurmd.service, which sets the limit; or raise it in what starts slurmd"


def _raise_unit(node: Node, policy: Policy, service: systemd.Service, live: Limit | None) -> Remedy:
    """Whatever is higher now, live or configured, stays that high."""
    least = policy.memlock_limit
    known = [limits.at_next_start(node, service), Limit(least, least), *([live] if live else [])]
    value = rlimit.to_unit(Limit(max(each.soft for each in known), max(each.hard for each in known)))
    path, restart = limits.drop_in(node, service.name), live is not None and live.soft < least
    activation = [DAEMON_RELOAD, *([f"restart:{service.name}"] if restart else [])]
    return Remedy(
        f"Set LimitMEMLOCK={value} under [Service] in {path}, "
        + (f"reload systemd and restart {service.name}" if restart else "and reload systemd"),
        common.ROLE,
        activation,
        [path],
        {"unit": service.name, "limit": value, "activation": activation},
    )


def _is_stale(policy: Policy, service: systemd.Service) -> bool:
    """Whether systemd would still start the unit with a low limit, until it reloads."""
    loaded = limits.loaded(service)
    return loaded.soft < policy.memlock_limit if loaded else service["NeedDaemonReload"] == "yes"


def _low_now(node: Node, policy: Policy, check: Check, service: systemd.Service, live: Limit, seen: str) -> Finding:
    unit, evidence = service.name, limits.on_disk(node, service.name).evidence
    evidence = evidence or [f"no line sets LimitMEMLOCK for {unit}.service, so it has systemd's default"]
    ceiling, wrapper = common.out_of_reach(node, policy), limits.wrapper_line(node, unit)
    if ceiling:
        return check.fault(seen + ceiling[0], evidence, ceiling[1])
    if wrapper:
        return check.fault(seen, [wrapper], Remedy(f"Raise or remove that limit, and restart {unit}"))
    if service.masked:
        return check.fault(seen, evidence, Remedy(f"{unit} is masked; unmask it, and then run the repair again"))
    if limits.at_next_start(node, service).soft < policy.memlock_limit:
        return check.fault(seen, evidence, _raise_unit(node, policy, service, live))
    reload = _is_stale(policy, service)
    remedy = Remedy(
        f"Reload systemd and restart {unit}" if reload else f"Restart {unit}",
        common.ROLE,
        [*([DAEMON_RELOAD] if reload else []), f"restart:{unit}"],
    )
    return check.pending(f"{seen}; its unit is right, but it has not been restarted since", evidence, remedy)


def _unit_limit(node: Node, policy: Policy, check: Check, service: systemd.Service, heirs: str) -> Finding:
    """The running process decides. Its unit explains, and tells what the next start will bring."""
    unit, least = service.name, policy.memlock_limit
    live = limits.of_process(node, service.pid) if service.running else None
    if live and live.soft < least:
        return _low_now(node, policy, check, service, live, f"{unit} may lock only {live.soft}; {heirs} inherit it")
    written, coming = limits.on_disk(node, unit), limits.at_next_start(node, service)
    now = f"{unit} {common.may_lock(live.soft)}" if live else f"{unit} is not running"
    if limits.wrapper_line(node, unit) or service.masked:
        return check.ok(now) if live else check.skipped(now)
    if coming.soft < least:
        ceiling, advice = common.out_of_reach(node, policy) or ("", None)
        verdict = check.fault if written.limit or not live else check.warn
        summary = f"{now}, and its next start will give it only {coming.soft}{ceiling}"
        if not node.has_booted:
            summary = f"{unit} will start with a limit of only {coming.soft}; {heirs} inherit it"
        finding = verdict(summary, written.evidence, advice or _raise_unit(node, policy, service, live))
        return replace(finding, spares_most_jobs=bool(live))
    if _is_stale(policy, service) and service["NeedDaemonReload"] == "yes":
        remedy = Remedy("Reload systemd", common.ROLE, [DAEMON_RELOAD])
        finding = check.pending(f"{now}; its unit is right, but systemd has not loaded it", written.evidence, remedy)
        return replace(finding, spares_most_jobs=bool(live))
    if live:
        return check.ok(now, written.evidence[:1])
    if policy.covers_installed:
        return check.ok(f"once started, {unit} {common.may_lock(coming.soft)}", written.evidence[:1])
    return check.skipped(now)


def slurmd_limit(node: Node, policy: Policy) -> Finding:
    service, pid = systemd.service(node, "slurmd"), slurm.slurmd_pid(node)
    if pid and not service.running:
        live = limits.of_process(node, pid).soft
        if live >= policy.memlock_limit:
            return SLURMD.ok(f"slurmd {common.may_lock(live)}")
        ceiling, advice = common.out_of_reach(node, policy) or ("", Remedy(_NOT_BY_SYSTEMD))
        evidence = ["this slurmd was not started by slurmd.service"]
        return SLURMD.fault(f"slurmd may lock only {live}; jobs inherit it{ceiling}", evidence, advice)
    # A slurmd that is about to be started must not come up with a low limit.
    if not common.counts(service, policy) and not (service.enabled and slurm.is_compute(node)):
        return SLURMD.skipped(common.why_not("slurmd", service, policy))
    return _unit_limit(node, policy, SLURMD, service, "jobs")


def _engine_limit(node: Node, policy: Policy, check: Check, unit: str) -> Finding:
    """An engine that nobody limited has 8 MiB. That is a fault only where GPU containers can reach an adapter."""
    finding = _unit_limit(node, policy, check, systemd.service(node, unit), "containers")
    if finding.status != Status.FAULT or limits.on_disk(node, unit).limit or limits.wrapper_line(node, unit):
        return finding
    gpus, rdma = bool(hardware.gpus(node)), common.uses_rdma(node, policy)
    if policy.rdma_required is True or (gpus and rdma):
        return finding
    if not gpus and not rdma:
        return check.skipped("containers on this node have neither a GPU nor RDMA")
    return replace(finding, status=Status.WARN, summary=f"{finding.summary}, which matters only to those that use RDMA")


def _docker_default(node: Node) -> Limit | None:
    """The memlock entry of `default-ulimits`, in bytes. -1 is no limit, and a missing number is 0."""
    config = docker.config(node)
    flags = [re.fullmatch(r"memlock=(-?[0-9]+)(?::(-?[0-9]+))?", each) for each in config.flag("default-ulimits")]
    flag, entry = next(filter(None, reversed(flags)), None), config.get("default-ulimits", "memlock")
    if flag:
        numbers = [int(flag[1]), int(flag[2] or flag[1])]
    elif isinstance(entry, dict):
        fields = {key.lower(): value for key, value in entry.items() if isinstance(value, int)}
        numbers = [fields.get("soft", 0), fields.get("hard", 0)]
    else:
        return None
    return Limit(*(UNLIMITED if number < 0 else Size(number) for number in numbers))


def _default_ulimit(node: Node, policy: Policy, default: Limit) -> Finding:
    config, least = docker.config(node), policy.memlock_limit
    evidence, running = config.source("default-ulimits", "memlock"), docker.running(node)
    restart, then = ([f"restart:{docker.UNIT}"], ", and restart docker") if running else ([], "")
    if default.soft >= least:
        if running and edits.unread(node, config.path, systemd.service(node, docker.UNIT).pid, DOCKER.id):
            remedy = Remedy("Restart docker", common.ROLE, restart)
            return DOCKER.pending("default-ulimits is right, but dockerd reads it only at its start", evidence, remedy)
        return DOCKER.ok(f"containers {common.may_lock(default.soft)}, by default-ulimits", evidence)
    soft, hard = least.ulimit, max(least, default.hard).ulimit
    if config.is_flag("default-ulimits"):
        remedy = Remedy(f"Change the flag to --default-ulimit memlock={soft}:{hard}{then}")
    else:
        words = f'Set "Soft": {soft} and "Hard": {hard} in default-ulimits.memlock of {config.path}{then}'
        remedy = Remedy(words, common.ROLE, restart, [config.path], {"soft": soft, "hard": hard})
    ceiling, remedy = common.out_of_reach(node, policy) or ("", remedy)
    return DOCKER.fault(f"containers may lock only {default.soft}, by default-ulimits{ceiling}", evidence, remedy)


def docker_limit(node: Node, policy: Policy) -> Finding:
    service = systemd.service(node, docker.UNIT)
    if not common.counts(service, policy):
        return DOCKER.skipped(common.why_not("dockerd", service, policy))
    default = _docker_default(node)
    if default:
        return _default_ulimit(node, policy, default)
    # With a containerd of its own unit, a restart of a dockerd that nobody limited would gain nothing.
    if common.counts(systemd.service(node, "containerd"), policy) and not limits.on_disk(node, docker.UNIT).limit:
        return DOCKER.skipped(f"containers inherit their limit from containerd; see {CONTAINERD.id}")
    return _engine_limit(node, policy, DOCKER, docker.UNIT)


def containerd_limit(node: Node, policy: Policy) -> Finding:
    service = systemd.service(node, "containerd")
    if not common.counts(service, policy):
        return CONTAINERD.skipped(common.why_not("containerd", service, policy))
    pods, has_docker = (common.counts(systemd.service(node, unit), policy) for unit in ("kubelet", docker.UNIT))
    if not pods and has_docker and _docker_default(node) and not limits.on_disk(node, "containerd").limit:
        return CONTAINERD.skipped(f"Docker's default-ulimits decides for its containers; see {DOCKER.id}")
    return _engine_limit(node, policy, CONTAINERD, "containerd")
