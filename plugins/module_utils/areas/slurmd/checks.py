"""The slurmd area's checks of the host."""

from __future__ import annotations

import contextlib
import re

from ...disruption import DAEMON_RELOAD
from ...finding import Check, Finding, Judge, Remedy
from ...formats import rlimit
from ...formats.rlimit import MEMLOCK, Limit
from ...formats.size import Size
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import hardware, limits, slurm, systemd
from . import gres, order
from . import state as slurm_state

ROLE = "slurmd"
SERVICE = Check(
    "slurmd.service",
    "An enabled slurmd is running",
    "Without slurmd a node takes no jobs, and after SlurmdTimeout the controller ends those that it has. The check "
    "asks systemd, and looks for the reason in munge, in Slurm's own parser of slurm.conf and in slurmd's log. A "
    "slurmd that is disabled or masked is left as it is.",
    breaks_most_jobs=True,
)
MUNGE = Check(
    "slurmd.munge",
    "munge works beside a running slurmd",
    "slurmd stays up when munged dies, but can then neither start a job nor answer the controller. The check asks "
    "munged for a credential.",
    breaks_most_jobs=True,
)
LIMITS = Check(
    "slurmd.limits",
    "slurmd runs with the limits that its unit states",
    "A changed Limit*= setting reaches jobs only after a daemon-reload and a restart; `scontrol reconfigure` keeps the "
    "old one. The check compares /proc/PID/limits with the unit files on disk, for locked memory, stack, address "
    "space, data, file size, open files and processes.",
)


def skip(node: Node, policy: Policy) -> str | None:
    return None if systemd.service(node, "slurmd").installed or slurm.slurmd_pid(node) else "slurmd is not installed"


def _munge_trouble(node: Node, failure: str, then: list[str]) -> tuple[list[str], Remedy]:
    """Evidence and a remedy. `then` are the steps that follow once munge is back."""
    munge = systemd.service(node, "munge")
    logged = [line for line in systemd.last_words(node, "munge") if "Error:" in line][-1:]
    evidence = [failure, *(logged if munge["ActiveState"] == "failed" else [])]
    after = ", and then start slurmd" if then else ""
    if not munge.installed:
        return evidence, Remedy(f"Install munge with the cluster's key{after}")
    if munge.running:
        return evidence, Remedy(f"munged runs but gives no credential; see `journalctl -u munge`. Mend it{after}")
    if not munge.enabled:
        return evidence, Remedy(f"munge is {munge['UnitFileState']}. If that is a mistake, enable and start it{after}")
    return evidence, Remedy(f"Start munge{after}", ROLE, [*then[:-1], "start:munge", *then[-1:]])


def _lost_devices(node: Node) -> list[str]:
    with contextlib.suppress(CannotLook):  # slurmd is down, whether or not gres.conf can be read.
        return gres.lost_files(node)
    return []


def _why_down(node: Node, slurmd: systemd.Service) -> Finding:
    failed = slurmd["ActiveState"] == "failed" or slurmd["SubState"].startswith("auto-restart")
    state = "slurmd has failed" if failed else "slurmd is enabled but not running"
    config, logged = slurm.config(node), slurm.complaints(node) if failed else []
    start = [*([DAEMON_RELOAD] if slurmd["NeedDaemonReload"] == "yes" else []), "start:slurmd"]
    if config is None and not slurm.has_conf_server(node) and (not failed or "DNS SRV" in " ".join(logged)):
        verdict = SERVICE.fault if failed and hardware.gpus(node) else SERVICE.warn
        advice = Remedy("Give the node its cluster's slurm.conf, or run `systemctl disable slurmd`")
        return verdict(f"{state}, and this node has no slurm.conf", logged, advice)
    errors = slurm.config_errors(node, config.path) if config and config.path and not config.cached else []
    if config and errors:
        advice = Remedy(f"Correct {config.path}, and then start slurmd")
        keys = re.findall(r"unrecognized key: (\S+)", " ".join(errors).lower())
        lines = [str(config.settings[key]) for key in keys if key in config.settings]
        return SERVICE.fault(f"{state}: Slurm cannot parse its configuration", [*lines, *errors], advice)
    if slurm.is_unlisted(node) and not hardware.gpus(node):
        advice = Remedy("If this is a login node, run `systemctl disable slurmd`. If not, add it to slurm.conf")
        return SERVICE.warn(f"{state}: slurm.conf does not list this host as a compute node", logged, advice)
    failure = slurm.munge_failure(node)
    if failure:
        return SERVICE.fault(f"{state}, and munge is failing", *_munge_trouble(node, failure, start))
    if failed and not logged and not node.is_root and not hardware.gpus(node):
        return SERVICE.unknown(f"{state}, and only its log can tell whether it should run here; run as root")
    lost = _lost_devices(node)
    if lost:
        advice = Remedy(f"See {gres.GRES.id} for why it is missing. Mend that, and then start slurmd")
        return SERVICE.fault(f"{state}, and cannot start without {lost[0]} of gres.conf", logged, advice)
    ended = [f"systemd says: {slurmd['Result']}, status {slurmd['ExecMainStatus']}"] if failed else []
    remedy = Remedy("Start slurmd, after mending what its log names" if logged else "Start slurmd", ROLE, start)
    return SERVICE.fault(f"{state}, so the node takes no jobs", logged or ended, remedy)


def service(node: Node, policy: Policy) -> Finding:
    slurmd = systemd.service(node, "slurmd")
    if slurmd.running:
        return SERVICE.ok("slurmd is running")
    if slurmd["ActiveState"] in ("activating", "deactivating") and not slurmd["SubState"].startswith("auto-restart"):
        return SERVICE.unknown(f"slurmd is still {slurmd['ActiveState']}", slurm.complaints(node))
    if slurm.slurmd_pid(node):
        if not slurmd.enabled:
            return SERVICE.ok("slurmd is running, though not as slurmd.service")
        advice = Remedy("Stop that slurmd and start slurmd.service; running jobs survive that")
        return SERVICE.warn("slurmd was started by hand, so it lacks the limits of its unit", remedy=advice)
    if slurmd.masked or not slurmd.enabled:
        return SERVICE.skipped(f"slurmd is {'masked' if slurmd.masked else 'not enabled'}, and stays so")
    return _why_down(node, slurmd)


def service_at_boot(node: Node, policy: Policy) -> Finding:
    """Whether a node takes jobs is the site's decision, and a provisioner may start slurmd in a way of its own."""
    slurmd, munged = systemd.service(node, "slurmd"), systemd.service(node, "munge")
    if not slurmd.enabled:
        return SERVICE.skipped(f"slurmd is {'masked' if slurmd.masked else 'not enabled'}, and stays so")
    if slurm.uses_munge(node) and not munged.enabled:
        advice = Remedy(f"{'Enable' if munged.installed else 'Install'} munge, with the cluster's key")
        return SERVICE.warn("slurmd starts at boot, but munge does not", remedy=advice)
    return SERVICE.ok("slurmd starts at boot")


def munge(node: Node, policy: Policy) -> Finding:
    if not slurm.slurmd_pid(node):
        return MUNGE.skipped("slurmd is not running")
    if not slurm.uses_munge(node):
        return MUNGE.skipped("this cluster does not use munge")
    failure = slurm.munge_failure(node)
    if failure:
        return MUNGE.fault("munge is failing, so slurmd cannot start jobs", *_munge_trouble(node, failure, []))
    return MUNGE.ok("munge works")


def _amount(size: Size, resource: str) -> str:
    return str(size.bytes if resource in rlimit.COUNTS and not size.unlimited else size)


def _differences(node: Node, pid: int) -> tuple[list[str], list[str], list[str]]:
    """The limits that a restart would raise, those that it would lower, and the lines that say so."""
    raised: list[str] = []
    lowered: list[str] = []
    evidence = []
    for resource in rlimit.ROWS:
        written = limits.on_disk(node, "slurmd", resource)
        if written.limit is None:
            continue
        live, coming = limits.of_process(node, pid, resource), written.limit.capped(limits.ceiling(node, resource))
        if resource == "NOFILE":
            # slurmd moves its own soft limit. And systemd falls back on its own if the kernel refuses a number.
            refused = coming.hard != written.limit.hard
            hard = min(coming.hard, limits.of_process(node, 1, resource).hard) if refused else coming.hard
            live, coming = Limit(live.hard, live.hard), Limit(hard, hard)
        if live != coming:
            now, then = next((now, then) for now, then in zip(live, coming) if now != then)
            change = f"Limit{resource} is {_amount(now, resource)}, not {_amount(then, resource)}"
            (raised if now < then else lowered).append(change)
            evidence.append(written.evidence[0])
    return raised, lowered, evidence


def stale_limits(node: Node, policy: Policy) -> Finding:
    slurmd = systemd.service(node, "slurmd")
    if not slurmd.running or slurmd.masked:
        return LIMITS.skipped("slurmd.service is masked" if slurmd.masked else "slurmd.service is not running")
    if slurmd["PAMName"] or slurm.is_wrapped(node):
        return LIMITS.skipped("a start script or PAM has the last word on slurmd's limits, not its unit")
    raised, lowered, evidence = _differences(node, slurmd.pid)
    if not raised and not lowered:
        return LIMITS.ok("slurmd has the limits of its unit")
    summary = f"slurmd runs with limits older than its unit: {'; '.join(raised + lowered)}"
    # A restart that takes lockable memory away would cause the very fault that the memlock area repairs.
    floor = min(limits.of_process(node, slurmd.pid, MEMLOCK).soft, policy.memlock_limit)
    if limits.at_next_start(node, slurmd).soft < floor:
        advice = Remedy("Repair memlock.slurmd first: a restart now would lower the limit on locked memory")
        return LIMITS.warn(summary, evidence, advice)
    reload = slurmd["NeedDaemonReload"] == "yes" or any(" DefaultLimit" in line for line in evidence)
    steps = [*([DAEMON_RELOAD] if reload else []), "restart:slurmd"]
    remedy = Remedy("Reload systemd and restart slurmd" if reload else "Restart slurmd", ROLE, steps)
    return (LIMITS.pending if raised else LIMITS.warn)(summary, evidence, remedy)


CHECKS: dict[Check, Judge] = {
    SERVICE: service,
    MUNGE: munge,
    LIMITS: stale_limits,
    gres.GRES: gres.gres,
    order.ORDER: order.order,
    slurm_state.STATE: slurm_state.state,
}
