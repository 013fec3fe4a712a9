"""The checks of IMEX. They only advise: the domain spans nodes, and a restart on one can end jobs on the others."""

from __future__ import annotations

import functools
import stat
from dataclasses import replace

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import nccl_env, nvidia, systemd
from . import board, versions
from . import read_imex as imex
from .read import has_just_started
from .read_imex import CHANNELS, UNIT

DAEMON = Check(
    "fabric_manager.imex",
    "The IMEX daemon runs where it is set up to",
    "Only on multi-node NVLink, such as GB200, where NCCL does not start without it. Many sites run it only during "
    "jobs, from a Slurm prolog or in a Kubernetes pod, so it is missed only if its unit is enabled and its list of "
    "nodes is filled in.",
    breaks_most_jobs=True,
)
VERSION = Check(
    "fabric_manager.imex_version",
    "IMEX has the driver's exact version",
    "Like Fabric Manager, it is released with each driver and works with no other. The package's version, or else "
    "`nvidia-imex --version`, is compared with the loaded kernel module.",
    breaks_most_jobs=True,
)
DOMAIN = Check(
    "fabric_manager.imex_domain",
    "The IMEX domain is up",
    "While the host's daemon runs, `nvidia-imex-ctl -N` says whether the listed nodes are ready and reach one "
    "another. The health check does not drain for it, since one sick node would take its whole rack out.",
)
CHANNEL = Check(
    "fabric_manager.imex_channel",
    "Jobs have an IMEX channel",
    f"A process shares memory only through a file in {CHANNELS} that it may open; without one CUDA fails with error "
    "800. The driver makes none by default. Kubernetes and Slurm's switch/nvidia_imex make one for each job.",
)
_CONSEQUENCE = "NCCL fails with `MNNVL is available but not working`"
_LOG = "/var/log/nvidia-imex.log"


def _only_where_used(check: Check, judge: Judge) -> Judge:
    @functools.wraps(judge)
    def judged(node: Node, policy: Policy) -> Finding:
        if not board.in_domain(node):
            return check.skipped(board.NO_DOMAIN)
        switch = nccl_env.setting(node, "NCCL_MNNVL_ENABLE")
        if switch and switch.number == 0:
            return check.skipped(f"multi-node NVLink is turned off by {switch}")
        return judge(node, policy)

    return judged


def _mismatched(node: Node) -> bool:
    return not nvidia.from_operator(node) and versions.is_known_to_differ(node, imex.version)


def daemon(node: Node, policy: Policy) -> Finding:
    if imex.running(node):
        return DAEMON.ok("the IMEX daemon runs")
    if not imex.is_standing(node):
        return DAEMON.skipped("IMEX is not set up to run between jobs")
    if _mismatched(node):
        return DAEMON.skipped(f"IMEX cannot start at this version; see {VERSION.id}")
    unit, per_job = imex.unit(node), imex.may_be_per_job(node)
    evidence = [f"{UNIT} is {unit['ActiveState']} and enabled", *systemd.last_words(node, UNIT, 5)]
    remedy = Remedy(f"Read {_LOG}, and see that {imex.peers_file(node)} lists this node. Then start {UNIT}")
    if unit["ActiveState"] == "failed" or unit["SubState"] == "auto-restart":
        failed = DAEMON.fault(f"the IMEX daemon has failed; without it {_CONSEQUENCE}", evidence, remedy)
        # An epilog may have killed it, and then the next prolog starts it again.
        return replace(failed, spares_most_jobs=per_job)
    if unit["ActiveState"] == "activating":
        return DAEMON.skipped("the IMEX daemon is starting")
    if per_job:
        return DAEMON.skipped("the IMEX daemon was stopped, as it may be between jobs")
    return DAEMON.warn(f"the IMEX daemon was stopped; unless a job starts it, {_CONSEQUENCE}", evidence, remedy)


def version(node: Node, policy: Policy) -> Finding:
    if nvidia.from_operator(node):
        return VERSION.skipped("the GPU Operator brings IMEX together with the driver")
    installed, driver = imex.version(node), nvidia.driver_version(node)
    if not versions.differs(node, installed):
        return versions.without_mismatch(node, VERSION, "IMEX", imex.PROGRAM, installed)
    seen = f"IMEX is {installed} but the loaded driver is {driver}"
    advice = Remedy(f"Install {imex.PROGRAM} {driver} and hold it together with the driver, alike on the whole domain")
    if imex.is_standing(node) and not imex.running(node):
        return VERSION.fault(f"{seen}; it cannot start, so {_CONSEQUENCE}", systemd.last_words(node, UNIT, 5), advice)
    return VERSION.warn(f"{seen}; its next start will fail", remedy=advice)


def _odd_peers(node: Node, peers: list[imex.Peer]) -> list[str]:
    ours = nvidia.driver_version(node)
    absent = [f"{peer.name} is {peer.status}" for peer in peers if peer.status != "READY"]
    ready = (peer for peer in peers if peer.status == "READY")
    return absent + [f"{peer.name} has IMEX {peer.version}" for peer in ready if peer.version not in ("", ours)]


def domain(node: Node, policy: Policy) -> Finding:
    unit = imex.unit(node)
    if not unit.running or not imex.is_configured(node):
        return DOMAIN.skipped("the host runs no IMEX daemon with a list of nodes")
    if not unit.enabled and not nvidia.in_use(node):
        return DOMAIN.skipped("the daemon is started for jobs and none runs, so its list of nodes may be an old one")
    if not imex.answers_questions(node):
        return DOMAIN.skipped(f"asking the daemon takes {imex.STATUS[0]}, and IMEX_CMD_ENABLED=1 in {imex.CONFIG}")
    found = imex.domain(node)
    if found.state == "UP":
        return DOMAIN.ok("the IMEX domain is up")
    evidence = _odd_peers(node, found.peers)
    if has_just_started(node, unit):
        return DOMAIN.warn("the IMEX daemon has just started, and its domain is not up yet", evidence)
    remedy = Remedy(
        f"`nvidia-imex-ctl -N` shows which nodes are at fault. Each needs a running {UNIT} of one version, "
        f"the same {imex.peers_file(node)}, and a way to the others' SERVER_PORT"
    )
    if found.state == "DOWN":
        return DOMAIN.fault("the IMEX domain is down, so jobs cannot use NVLink between nodes", evidence, remedy)
    return DOMAIN.warn(f"the IMEX domain is {found.state.lower()}; jobs that span a sick node fail", evidence, remedy)


def _only_for_root(node: Node, path: str) -> bool:
    status = node.stat(path)
    return status is not None and status.st_uid == 0 and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def channel(node: Node, policy: Policy) -> Finding:
    if not imex.unit(node).running:
        return CHANNEL.skipped("the host runs no IMEX daemon")
    channels = node.glob(f"{CHANNELS}/channel[0-9]*")
    if not all(_only_for_root(node, path) for path in channels):
        return CHANNEL.ok("there is an IMEX channel for jobs")
    maker = imex.channel_maker(node)
    if maker:
        return CHANNEL.skipped(f"{maker} gives each job its channel")
    if channels:
        remedy = Remedy("Let the users of jobs read and write a channel, also after the next boot")
        return CHANNEL.warn("only root may write to the IMEX channels; others get CUDA error 800", channels, remedy)
    if imex.may_be_per_job(node) and not nvidia.in_use(node):
        return CHANNEL.skipped("no job runs, and a prolog may make each job's channel")
    return CHANNEL.fault(
        f"there is no IMEX channel in {CHANNELS}, so {_CONSEQUENCE}",
        remedy=Remedy(
            "For one channel that all users share, put `options nvidia NVreg_CreateImexChannel0=1` in "
            "/etc/modprobe.d, rebuild the initramfs and reboot. For one per job, use Slurm's switch/nvidia_imex"
        ),
    )


_JUDGES = {DAEMON: daemon, VERSION: version, DOMAIN: domain, CHANNEL: channel}
CHECKS: dict[Check, Judge] = {check: _only_where_used(check, judge) for check, judge in _JUDGES.items()}
