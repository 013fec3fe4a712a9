"""Whether jobs would survive a restart or a reconfigure of Slurm's daemons, and whether slurmd is back."""

from __future__ import annotations

import os
import re

from ..node import NOT_FOUND, CannotLook, Node
from . import edits, host, slurm, systemd

#: The daemons read these from the directory of slurm.conf.
_COMPANIONS = ("cgroup.conf", "gres.conf", "plugstack.conf", "job_container.conf")
_FATAL = {"b": "tells the controller that the node has rebooted", "c": "kills the job steps that it finds"}


def _changed_behind(node: Node, daemon: str) -> list[str]:
    """What the daemon would load for the first time if it started again."""
    service, found, hazards = systemd.service(node, daemon), slurm.config(node), []
    running, program = node.readlink(f"/proc/{service.pid}/exe") or "", slurm.program_of(service)
    relinked = running and os.path.basename(program) == daemon and node.realpath(program) != running
    if running.endswith(" (deleted)") or relinked:
        hazards.append(f"the {daemon} program on disk is not the one that is running")
    if found and found.path and not found.cached:
        companions = [os.path.join(os.path.dirname(found.path), name) for name in _COMPANIONS]
        since = edits.started(node, service.pid)
        changed = [path for path in (*found.files, *companions) if edits.by_others(node, path) > since]
        hazards += [f"{path} changed after {daemon} started, so it may not start with it" for path in changed]
    return hazards


def _fatal_options(node: Node) -> list[str]:
    launch = slurm.next_launch(node, "slurmd")
    # In `sh -c '...'` the options before slurmd's name are the shell's.
    options = launch.partition("slurmd")[2] if slurm.is_wrapped(node) else launch
    letters = "".join(re.findall(r"""(?:^|(?<=[\s"'=]))-([bcDMsvZ]+)(?![\w-])""", options))
    return [f"slurmd starts with -{letter}, which {harm}" for letter, harm in _FATAL.items() if letter in letters]


def restart_hazards(node: Node) -> list[str]:
    """Why jobs might not survive a start or restart of slurmd. They outlive a slurmd that has died."""
    service = systemd.service(node, "slurmd")
    if not service.running:
        steps = (pid for pid in host.processes(node) if node.value(f"/proc/{pid}/comm") == "slurmstepd")
        return _fatal_options(node) if _fatal_options(node) and any(steps) else []
    # A daemon-reload may come first, so the mode on disk counts as well as the loaded one.
    written = systemd.unit_settings(node, "slurmd", "KillMode")[-1:] if service["NeedDaemonReload"] == "yes" else None
    modes = {service["KillMode"], *([] if written is None else [written[0].value if written else "control-group"])}
    hazards = [f"KillMode={it} ends jobs along with slurmd" for it in sorted(modes - {"process", "none"})]
    hazards += _fatal_options(node) + _changed_behind(node, "slurmd")
    found = slurm.config(node)
    if slurm.munge_failure(node):
        hazards.append("munge is failing, so slurmd could not register again")
    elif (found.cached if found else slurm.has_conf_server(node)) and "UP" not in slurm.ask(node, "ping").out.split():
        hazards.append("slurmctld does not answer, and a configless slurmd cannot start without it")
    return hazards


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
