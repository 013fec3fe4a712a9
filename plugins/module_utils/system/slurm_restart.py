"""Whether jobs would survive a restart or a reconfigure of Slurm's daemons, and whether slurmd is back."""

from __future__ import annotations

import os
import re

from ..node import NOT_FOUND, CannotLook, Node, recorded
from . import daemon_code, daemon_options, daemon_unit, edits, file_changes, host, slurm, slurm_inputs, systemd

_MUNGE_KEY = "/etc/munge/munge.key"
_FATAL = {"b": "tells the controller that the node has rebooted", "c": "kills the job steps that it finds"}


def _changed_behind(node: Node, daemon: str) -> list[str]:
    """What the daemon would load for the first time if it ran its program again."""
    if slurm.config(node) is None:
        return [f"the slurm.conf of {daemon} was not found, so it cannot be shown to be unchanged"]
    code = daemon_code.differences(node, daemon, slurm_inputs.plugins(node))
    devices = slurm_inputs.missing_devices(node) if daemon == "slurmd" else []
    return code + slurm_inputs.differences(node, daemon) + devices


def _configless_hazards(node: Node) -> list[str]:
    """A configless slurmd starts with the files that slurmctld read at its own start, not with the node's copy."""
    if "UP" not in slurm.ask(node, "ping").out.split():
        return ["slurmctld does not answer, and a configless slurmd cannot start without it"]
    variables = {**slurm.environment(node), "SLURM_TIME_FORMAT": "%s"}
    argv = (slurm.scontrol(node), "show", "config")
    shown = node.remember((argv, "epoch"), lambda: node.execute(argv, env=variables)).out
    booted = re.search(r"^BOOT_TIME *= ([0-9]+)$", shown, re.MULTILINE)
    copy = node.stat(f"{slurm.CACHE}/slurm.conf")
    if booted is None or copy is None:
        return ["the files that slurmctld would hand this configless slurmd cannot be compared with those it has"]
    if int(booted[1]) > copy.st_mtime or re.search(r"^HASH_VAL *= Different", shown, re.MULTILINE):
        return ["slurmctld has read its files anew since this configless slurmd fetched them, so they may differ"]
    return []


def _fatal_options(node: Node) -> list[str]:
    launch = slurm.next_launch(node, "slurmd")
    # In `sh -c '...'` the options before slurmd's name are the shell's.
    options = launch.partition("slurmd")[2] if slurm.is_wrapped(node) else launch
    letters = "".join(re.findall(r"""(?:^|(?<=[\s"'=]))-([bcDMsvZ]+)(?![\w-])""", options))
    return [f"slurmd starts with -{letter}, which {harm}" for letter, harm in _FATAL.items() if letter in letters]


@recorded("slurmd_restart_hazards")
def restart_hazards(node: Node) -> list[str]:
    """Why jobs might not survive a start or restart of slurmd. They outlive a slurmd that has died."""
    service = systemd.service(node, "slurmd")
    if not service.running:
        steps = (pid for pid in host.processes(node) if node.value(f"/proc/{pid}/comm") == "slurmstepd")
        return _fatal_options(node) if _fatal_options(node) and any(steps) else []
    hazards = daemon_unit.differences(node, "slurmd") + _changed_behind(node, "slurmd") + _fatal_options(node)
    # A daemon-reload may come first, so the mode on disk counts as well as the loaded one.
    written = systemd.unit_settings(node, "slurmd", "KillMode")[-1:] if service["NeedDaemonReload"] == "yes" else None
    modes = {service["KillMode"], *([] if written is None else [written[0].value if written else "control-group"])}
    hazards += [f"KillMode={it} ends jobs along with slurmd" for it in sorted(modes - {"process", "none"})]
    found = slurm.config(node)
    if slurm.munge_failure(node):
        hazards.append("munge is failing, so slurmd could not register again")
    elif found and found.cached:
        hazards += _configless_hazards(node)
    return hazards


@recorded("munge_restart_hazards")
def munge_hazards(node: Node) -> list[str]:
    """Why jobs might not survive a restart of munged. Without it, or with another key, the node counts as down."""
    service = systemd.service(node, "munge")
    if not service.running:
        return []
    named_keys = daemon_options.values(daemon_options.live(node, "munge"), "--key-file")
    prefix = os.path.dirname(os.path.dirname(systemd.program_of(service))).rstrip("/")
    keys = named_keys or [path for path in (_MUNGE_KEY, prefix + _MUNGE_KEY) if node.exists(path)] or [_MUNGE_KEY]
    # munged refuses a key in a directory that others may write to.
    watched = [*keys, *map(os.path.dirname, keys)]
    hazards = daemon_unit.differences(node, "munge") + daemon_code.differences(node, "munge")
    hazards += file_changes.since(node, watched, edits.started(node, service.pid), "munge")
    if systemd.service(node, "slurmd").running and "slurmd.service" in systemd.followers(node, "munge"):
        hazards += [f"slurmd restarts with munge, and {each}" for each in restart_hazards(node)]
    return hazards


@recorded("slurm_reconfigure_hazards")
def reconfigure_hazards(node: Node) -> list[str]:
    """A reconfigure makes every daemon read its files again, and from 23.11 also run its program anew."""
    daemons = [daemon for daemon in ("slurmctld", "slurmd") if systemd.service(node, daemon).running]
    hazards = [hazard for daemon in daemons for hazard in _changed_behind(node, daemon)]
    if slurm.munge_failure(node):
        hazards.append("munge is failing, so the daemons could not register again")
    return hazards


def slurmd_answers(node: Node) -> bool:
    """Whether slurmd serves requests. Under `Type=simple` it counts as active before it has even read slurm.conf."""
    if not systemd.service(node, "slurmd").running:
        return False
    try:
        result = slurm.ask(node, "show", "slurmd")
    except CannotLook:
        return False
    return result.rc == NOT_FOUND or "Slurmd PID" in result.out
