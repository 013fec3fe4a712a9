"""Install the health program, and hook it into Slurm, NHC or a systemd timer."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from .. import disruption
from ..changes import slurm_files
from ..changes.error import RepairError
from ..changes.writer import Writer
from ..finding import Disruption
from ..formats import site_checks, slurm_conf
from ..formats.dropin import HEADER
from ..node import Node
from ..system import power, slurm, systemd
from . import activation, health_drain, planning, site_commands

CODE = "/usr/local/lib/nodemend/health.py"
PROGRAM = "/usr/local/sbin/nodemend-health"
UNITS = "/etc/systemd/system"
TIMER = "nodemend-health.timer"
NHC_CONF, NHC_SCRIPT, NHC_LINE = "/etc/nhc/nhc.conf", "/etc/nhc/scripts/nodemend.nhc", "* || check_nodemend"

_SERVICE = f"""{HEADER}[Unit]
Description=Check the configuration that multi-GPU jobs need

[Service]
Type=oneshot
ExecStart={PROGRAM}
# A fault is a result, not a failure of this unit.
SuccessExitStatus=1 3
Nice=10
TimeoutStartSec=120
"""
_TIMER = """{header}[Unit]
Description=Check the configuration that multi-GPU jobs need, every {interval} s

[Timer]
OnActiveSec={interval}
OnUnitActiveSec={interval}
AccuracySec=1

[Install]
WantedBy=timers.target
"""
_NHC = """{header}function check_nodemend() {{
    local said last=/run/nodemend-health.fault
    said=$({program})
    # What is unknown changes nothing: the last definite verdict stands.
    case $? in
        0) rm -f $last ;;
        1) echo "$said" >$last ;;
    esac
    [[ -z $said ]] || syslog "$FUNCNAME: $said"
    [[ -e $last ]] || return 0
    {on_fault}
}}
"""
# NHC puts the message between single quotes and evaluates it, so it must have none.
_NHC_DIE = """said=$(<$last); die 1 "$FUNCNAME: ${said//\\'/}"; return 1"""


def _python(node: Node) -> str:
    """On a machine, the one that runs us. An image's is judged by name, since this host may be unable to run it."""
    if not node.image:
        return node.python
    for path in ("/usr/bin/python3", *node.glob("/usr/bin/python3.*"), "/usr/libexec/platform-python"):
        minor = re.search(r"python3\.(\d+)$", node.realpath(path))
        if minor and int(minor[1]) >= 8 and node.is_program(path):
            return path
    raise RepairError("the image has no Python 3.8 or later in /usr/bin, which the health program needs")


def _install_program(writer: Writer, code: str, options: list[str]) -> None:
    commands = site_checks.commands(writer.policy.to_json())
    if commands:
        writer.write(site_commands.PATH, site_commands.dump(commands), "install the site's commands", mode=0o600)
    elif writer.node.exists(site_commands.PATH):
        writer.remove(site_commands.PATH, "remove the site's commands")
    writer.write(CODE, code, "install the checks with this node's policy")
    # Slurm gives its health check neither arguments nor a PATH.
    command = shlex.join([_python(writer.node), "-I", CODE, *options])
    writer.write(PROGRAM, f"#!/bin/sh\n{HEADER}exec {command}\n", "install the health program", mode=0o755)


def _hook_timer(writer: Writer, interval: int) -> None:
    reload = [disruption.DAEMON_RELOAD]
    writer.write(f"{UNITS}/nodemend-health.service", _SERVICE, "add the health check's unit", activation=reload)
    writer.write(
        f"{UNITS}/{TIMER}", _TIMER.format(header=HEADER, interval=interval), "add its timer", activation=reload
    )
    writer.link(f"{UNITS}/timers.target.wants/{TIMER}", f"{UNITS}/{TIMER}", "enable the timer", activation=reload)
    # systemd loads a unit that it has not seen before without a daemon-reload.
    if systemd.service(writer.node, TIMER)["ActiveState"] != "active":
        writer.run(["systemctl", "start", TIMER], "start the timer", undo=["systemctl", "stop", TIMER])


def _hook_nhc(writer: Writer, drain: bool) -> None:
    text = writer.node.read(NHC_CONF)
    if text is None:
        raise RepairError(f"NHC is not installed: there is no {NHC_CONF}")
    on_fault = _NHC_DIE if drain else "return 0"
    writer.write(
        NHC_SCRIPT, _NHC.format(header=HEADER, program=PROGRAM, on_fault=on_fault), "add check_nodemend to NHC"
    )
    # Any mention counts, so a line that an admin has limited to some hosts or commented out is left as it is.
    if "check_nodemend" not in text:
        writer.write(NHC_CONF, slurm_conf.appended(text, NHC_LINE), "run check_nodemend from NHC")


def _slurm_lines(settings: dict[str, slurm_conf.Setting], interval: int) -> list[str]:
    """What slurm.conf lacks."""
    program, period = settings.get("healthcheckprogram"), settings.get("healthcheckinterval")
    if program and program.value != PROGRAM:
        raise RepairError(f"Slurm has a health check already ({program}); call {PROGRAM} from it, or use `nhc`")
    is_off = period is None or period.value.split()[0] == "0"
    lines = [] if program else [f"HealthCheckProgram={PROGRAM}"]
    return [*lines, f"HealthCheckInterval={interval}"] if is_off else lines


def _hook_slurm(writer: Writer, interval: int, manage: bool) -> None:
    node, config = writer.node, slurm.config(writer.node)
    if config is None:
        raise RepairError("this node has no slurm.conf")
    lines = _slurm_lines(dict(config.settings), interval)
    if not lines or not manage or config.cached or config.path is None:
        return

    text = node.read(config.path) or ""
    for line in lines:
        text = slurm_conf.appended(text, line)
    steps = [disruption.SLURM_RECONFIGURE] if slurm.is_controller(node) else []
    slurm_files.write(writer, config.path, text, "make it Slurm's health check", steps, "healthcheck")


def _activate(writer: Writer, step: str) -> list[str]:
    """Take the step if jobs survive it. If not, say why it waits."""
    cost = disruption.cost(writer.node, [step])
    if cost.level > Disruption.RESTART:
        return [f"{activation.describe(step)} once that is safe: {'; '.join(cost.reasons)}"]
    if not writer.check_mode:
        activation.perform(writer.node, writer.journal.run, step)
    writer.changes.append({"summary": activation.describe(step)})
    return []


def _make_live(writer: Writer, hook: str, interval: int, manage: bool) -> list[str]:
    """Activate the hook where that is safe, and return what systemd or slurmctld shows is still to be done."""
    node = writer.node
    if hook == "timer":
        timer = systemd.service(node, TIMER)
        if timer["ActiveState"] != "active" and not writer.check_mode:
            raise RepairError(f"{TIMER} is {timer['ActiveState']}")
        return _activate(writer, disruption.DAEMON_RELOAD) if timer["NeedDaemonReload"] == "yes" else []
    lines = _slurm_lines(slurm.controller_settings(node), interval) if hook == "slurm" else []
    if lines and manage and slurm.is_controller(node):
        return _activate(writer, disruption.SLURM_RECONFIGURE)
    return [f"put {' and '.join(lines)} in slurm.conf, and run `scontrol reconfigure`"] if lines else []


def _left_for_slurm_conf(node: Node, hook: str, interval: int) -> list[str]:
    """Before the boot, the file is all that there is to ask."""
    config = slurm.config(node) if hook == "slurm" else None
    lines = _slurm_lines(dict(config.settings), interval) if config else []
    return [f"put {' and '.join(lines)} in slurm.conf"] if lines else []


def _caveats(writer: Writer, drain: bool) -> Iterator[str]:
    states = planning.cached_slurm_states(writer.node, writer.policy)
    hazard = power.drain_hazard(writer.node, states) if drain and states else None
    if hazard:
        yield f"a fault will not drain this node: {hazard}"
    warning = planning.persistence_warning(writer.node, states)
    if warning:
        yield warning


def _options(hook: str, drain: bool, max_drained: int | str, textfile: str) -> list[str]:
    options = ["--nhc" if hook == "nhc" else "--drain", f"--max-drained={max_drained}"] if drain else []
    return [*options, "--textfile", textfile] if textfile else options


def apply(
    writer: Writer,
    state: str,
    hook: str,
    code: str,
    drain: bool,
    interval: int,
    textfile: str,
    manage_slurm_conf: bool,
    max_drained: int | str = health_drain.DEFAULT_LIMIT,
) -> dict[str, list[str]]:
    refused = planning.refusal(writer.node)
    if refused:
        raise RepairError(f"nothing was changed: {refused}")
    if state == "live" and not writer.node.has_booted:
        return {"pending": [*_left_for_slurm_conf(writer.node, hook, interval), *_caveats(writer, drain)]}
    if state == "live":
        return {"pending": [*_make_live(writer, hook, interval, manage_slurm_conf), *_caveats(writer, drain)]}
    if drain and power.is_parallelcluster(writer.node):
        raise RepairError(
            "nothing was changed: AWS ParallelCluster terminates a drained instance, so turn healthcheck_drain off"
        )
    if textfile and not writer.node.exists(textfile.rpartition("/")[0]):
        raise RepairError(
            f"there is no directory for {textfile}; set healthcheck_textfile to node_exporter's, or to ''"
        )
    _install_program(writer, code, _options(hook, drain, max_drained, textfile))
    if hook == "timer":
        _hook_timer(writer, interval)
    elif hook == "nhc":
        _hook_nhc(writer, drain)
    else:
        _hook_slurm(writer, interval, manage_slurm_conf)
    return {}
