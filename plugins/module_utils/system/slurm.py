"""Slurm on this node: its programs, its configuration, and the part that the node plays."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..formats import regex, slurm_conf
from ..formats.slurm_conf import Setting
from ..node import NOT_FOUND, CannotLook, Node, Result, decode, recorded, remembered, unless_refused
from . import hardware, host, slurm_build, systemd
from .systemd import program_of as program_of

#: Where a configless slurmd or sackd keeps the controller's files.
CACHE = "/run/slurm/conf"
#: Installs from source, AWS ParallelCluster and Base Command Manager.
_PREFIXES = (
    "/usr/local", "/opt/slurm", "/opt/slurm/current", "/usr/local/slurm",
    "/cm/local/apps/slurm/current", "/cm/shared/apps/slurm/current",
)  # fmt: skip
#: Base Command Manager has a file for each cluster. Users get its name from a module, which sudo does not load.
_BCM_FILES = ("/cm/shared/apps/slurm/etc/*/slurm.conf", "/cm/shared/apps/slurm/var/etc/*/slurm.conf")
#: Slurm's default SlurmdSpoolDir, and those of the distributions and of Base Command Manager.
_SPOOLS = ("/var/spool/slurm*", "/var/spool/slurm*/*", "/var/lib/slurm*/*", "/cm/local/apps/slurm/var/spool")
_LOG_TAIL = 4096
_ERROR = regex.lazy(r"\b(?:error|fatal): .*")
_UNLISTED = "Unable to determine this slurmd's NodeName"


class Config(NamedTuple):
    #: None on a configless node that keeps no copy.
    path: str | None
    #: By key in lower case.
    settings: Mapping[str, Setting]
    #: `path` and the files that it includes.
    files: list[str]
    #: A configless node's copy. The controller overwrites it, so it is never edited.
    cached: bool = False

    def get(self, key: str) -> str:
        return self.settings[key].value if key in self.settings else ""


@remembered
def slurmd_pid(node: Node) -> int:
    """The running slurmd, also one that systemd did not start; 0 if there is none."""
    service = systemd.service(node, "slurmd")
    if service.running or not (service.installed or node.which("slurmd")):
        return service.pid
    for pid in host.processes(node):
        with unless_refused():
            # A second number under NSpid means a container's slurmd, which is not this node's.
            if node.value(f"/proc/{pid}/comm") == "slurmd" and pid != service.pid:
                status = node.read(f"/proc/{pid}/status") or ""
                if not re.search(r"^NSpid:\s+\d+[ \t]+\d|^State:\s+Z", status, re.MULTILINE):
                    return pid
    return 0


def is_wrapped(node: Node) -> bool:
    """Whether the unit starts slurmd through a script or another program."""
    return os.path.basename(program_of(systemd.service(node, "slurmd"))) not in ("", "slurmd")


def _programs(node: Node) -> Iterator[str]:
    """Slurm's daemons as their units name them, and a slurmd that a script or an admin started."""
    for daemon in ("slurmd", "slurmctld"):
        program = program_of(systemd.service(node, daemon))
        pid = slurmd_pid(node) if daemon == "slurmd" else 0
        for path in (*(host.command_line(node, pid)[:1] if pid else ()), program):
            if os.path.isabs(path) and os.path.basename(path) == daemon:
                yield from (path, node.realpath(path))


def _prefixes(node: Node) -> Iterator[str]:
    """Where Slurm may be installed, the running daemons' own place first."""
    for program in (*_programs(node), node.which("scontrol")):
        if program:
            yield os.path.dirname(os.path.dirname(program))
    yield from _PREFIXES


@remembered
def scontrol(node: Node) -> str:
    """The program to run. sudo and cron do not have an install under /opt on their PATH."""
    paths = (os.path.join(prefix, "bin/scontrol") for prefix in _prefixes(node))
    return next(filter(node.exists, paths), "scontrol")


def next_launch(node: Node, daemon: str) -> str:
    if not systemd.service(node, daemon).installed:
        return ""
    lines = systemd.unit_settings(node, daemon, "ExecStart")[-1:] + systemd.unit_settings(node, daemon, "Environment")
    words = [line.value for line in lines]
    for file in systemd.unit_settings(node, daemon, "EnvironmentFile"):
        with unless_refused():
            words += re.findall(r"^[ \t]*\w+=.*", node.read(file.value.lstrip("-")) or "", re.MULTILINE)
    return " ".join(words)


def _launch(node: Node, daemon: str) -> str:
    """The daemon's arguments and environment as one text: the live ones, else those of its next start."""
    pid = slurmd_pid(node) if daemon == "slurmd" else systemd.service(node, daemon).pid
    words = host.command_line(node, pid) if pid else []
    if words:
        with unless_refused():  # Only root may read it.
            variables = (node.read(f"/proc/{pid}/environ") or "").split("\0")
            return " ".join((*words, *(each for each in variables if each.startswith("SLURM_CONF"))))
    return " ".join((*words, next_launch(node, daemon)))


@remembered
def named_by_daemons(node: Node) -> str | None:
    """The slurm.conf that a daemon is told to read."""
    launches = " ".join(_launch(node, daemon) for daemon in ("slurmd", "slurmctld"))
    named = re.search(r"""(?:(?<![\w-])-[A-Za-z]{0,4}?f\s*|\bSLURM_CONF=["']?)(/[^\s"']+)""", launches)
    return named[1] if named else None


@remembered
def _built_in_file(node: Node) -> str | None:
    """The slurm.conf that Slurm reads when it is told nothing, whether or not that exists."""
    programs = [*_programs(node)][:1] or [node.which(scontrol(node)) or ""]
    return slurm_build.default_conf(node, programs[0], slurmd_pid(node)) if programs[0] else None


def _bcm_file(node: Node) -> str | None:
    """Of several clusters, that with BCM's default name. nodemend_slurm_conf chooses another."""
    files = [path for pattern in _BCM_FILES for path in node.glob(pattern)]
    return min(files, key=lambda path: not path.endswith("/slurm/slurm.conf"), default=None)


@remembered
def _named_file(node: Node) -> str | None:
    """The slurm.conf that Slurm's commands would not find by themselves."""
    if node.slurm_conf:
        if not node.exists(node.slurm_conf):
            raise CannotLook(f"nodemend_slurm_conf names {node.slurm_conf}, which does not exist")
        return node.slurm_conf
    # A slurmd that runs without being told a file has the built-in one, whatever our own environment says.
    has_built_in = slurmd_pid(node) and _built_in_file(node)
    ours = () if has_built_in else (node.environ.get("SLURM_CONF"), _bcm_file(node))
    return next((path for path in (named_by_daemons(node), *ours) if path and node.exists(path)), None)


def environment(node: Node) -> dict[str, str]:
    """What Slurm's commands need in their environment to find the daemon's slurm.conf."""
    named = _named_file(node)
    return {"SLURM_CONF": named} if named else {}


def ask(node: Node, *arguments: str, conf: str | None = None) -> Result:
    """Run a read-only scontrol command."""
    variables = {"SLURM_CONF": conf} if conf else environment(node)
    argv = (scontrol(node), *arguments)
    return node.remember((argv, conf), lambda: node.execute(argv, env=variables))


def _names_conf_server(node: Node) -> bool:
    return bool(re.search(r"--conf-server|\bSLURM_CONF_SERVER=", _launch(node, "slurmd")))


def _is_copy(node: Node, path: str) -> bool:
    return any(mark in path + node.realpath(path) for mark in (CACHE, "/conf-cache/"))


def has_conf_server(node: Node) -> bool:
    """Whether slurmd gets its files from the controller. One that finds the controller by DNS has no option for it."""
    if _names_conf_server(node):
        return True
    path = _find_file(node)
    if path:
        return _is_copy(node, path)
    # From 23.11 systemd removes `CACHE` whenever slurmd stops, but the copy that it led to stays.
    if any(node.glob(f"{spool}/conf-cache/slurm.conf") for spool in _SPOOLS):
        return True
    # With no file on the node, only a controller can have told scontrol whom to ping.
    return systemd.service(node, "slurmd").installed and "Slurmctld(" in ask(node, "ping").out


def _usual_places(node: Node) -> list[str]:
    """For a Slurm whose library cannot be read. A file beside the daemon beats one that a package has left behind."""
    own = [os.path.dirname(os.path.dirname(program)) for program in _programs(node)]
    places = [*(f"{prefix}/etc" for prefix in own), "/etc/slurm", "/etc/slurm-llnl"]
    places += [f"{prefix}/etc" for prefix in _prefixes(node)]
    return [f"{place}/slurm.conf" for place in places]


def _find_file(node: Node) -> str | None:
    """In the order in which Slurm itself looks."""
    named = _named_file(node)
    # A controller has the original, even if its own slurmd is configless.
    is_configless = _names_conf_server(node) and not is_controller(node)
    if named and (not is_configless or named in (node.slurm_conf, named_by_daemons(node))):
        return named
    built_in = _built_in_file(node)
    places = [] if is_configless else [built_in] if built_in else _usual_places(node)
    return next(filter(node.exists, (*places, f"{CACHE}/slurm.conf")), None)


def _controllers_path(node: Node) -> str | None:
    """The last resort for a running slurmd: nodes mostly have the file where their controller has it."""
    if not slurmd_pid(node) or _built_in_file(node) or _names_conf_server(node):
        return None
    shown = slurm_conf.shown_by_scontrol(ask(node, "show", "config").out).get("slurm_conf")
    return shown.value if shown and node.exists(shown.value) else None


def _read(node: Node, path: str, config: Config, settings: dict[str, Setting]) -> None:
    config.files.append(path)
    for setting in slurm_conf.parse(path, node.read(path) or ""):
        if setting.key != slurm_conf.INCLUDE:
            settings[setting.key] = setting
            continue
        name = setting.value.replace("%c", config.get("clustername").lower())
        included = os.path.join(os.path.dirname(config.files[0]), name)
        if included not in config.files:
            _read(node, included, config, settings)


@remembered
def config(node: Node) -> Config | None:
    """The configuration from the node's own files, so that a controller that is down changes nothing here."""
    path = _find_file(node) or _controllers_path(node)
    if path is None:
        return _fetched(node)
    settings: dict[str, Setting] = {}
    found = Config(path, settings, [], _is_copy(node, path))
    _read(node, path, found, settings)
    return found


def _fetched(node: Node) -> Config | None:
    """A configless submit host without a daemon asks the controller each time, and so must we."""
    if not node.has_booted:
        return None
    client_only = not systemd.service(node, "slurmd").installed and node.which(scontrol(node))
    if not client_only and "SLURM_CONF_SERVER" not in node.environ:
        return None
    result = ask(node, "show", "config")
    if result.rc == NOT_FOUND or "DNS SRV lookup failed" in result.err:
        return None
    return Config(None, controller_settings(node), [], cached=True)


def controller_settings(node: Node) -> dict[str, Setting]:
    result = ask(node, "show", "config")
    if not result.ok:
        raise CannotLook(f"slurmctld does not answer: {result.complaint}")
    return slurm_conf.shown_by_scontrol(result.out)


def config_errors(node: Node, path: str) -> list[str]:
    """What Slurm's own parser has against a slurm.conf. `show aliases` loads it and contacts no daemon."""
    result = ask(node, "show", "aliases", conf=path)
    refused = not result.ok and "Unable to process configuration file" in result.err
    return [re.sub(r"^\S*scontrol: ", "", line) for line in result.err.splitlines()][:5] if refused else []


def present(node: Node) -> bool:
    """Whether the node belongs to a cluster. Packages alone do not make it so."""
    return bool(slurmd_pid(node) or systemd.service(node, "slurmd").enabled or config(node))


def is_controller(node: Node) -> bool:
    return systemd.service(node, "slurmctld").running


@recorded("slurmd_log_errors")
def _logged_errors(node: Node) -> list[str]:
    """The errors among the last lines of SlurmdLogFile, if the last start got as far as writing there."""
    found, name = config(node), node.hostname.partition(".")[0]
    path = re.sub("%[hn]", name, found.get("slurmdlogfile")) if found else ""
    with contextlib.suppress(CannotLook):  # It is only evidence.
        since = systemd.on_wall_clock(node, systemd.service(node, "slurmd").started)
        status = node.stat(path) if path else None
        file = node.stream(path) if status and status.st_mtime >= since else None
        if status and file:
            with file:
                file.seek(max(0, status.st_size - _LOG_TAIL))
                return _ERROR.findall("\n".join(decode(file.read()).splitlines()[-8:]))
    return []


def complaints(node: Node) -> list[str]:
    """The errors of slurmd's last start. They go to the journal until it has read slurm.conf, and then to its log."""
    attempts = re.split(r"^Start(?:ed|ing) .*$", "\n".join(systemd.last_words(node, "slurmd", 30)), flags=re.MULTILINE)
    errors = _ERROR.findall(attempts[-1]) + _logged_errors(node)
    return list(dict.fromkeys(errors))[-5:]


def is_unlisted(node: Node) -> bool:
    """Whether slurmd failed because slurm.conf does not list this host. Debian enables slurmd wherever it installs."""
    failed = systemd.service(node, "slurmd")["ActiveState"] == "failed"
    return failed and any(_UNLISTED in line for line in complaints(node)[-1:])


def is_compute(node: Node) -> bool:
    """Whether Slurm runs jobs here, or will once slurmd is back."""
    service = systemd.service(node, "slurmd")
    if not node.has_booted:
        return service.startable  # Its slurm.conf may come only with the boot.
    if slurmd_pid(node) or (service.installed and hardware.gpus(node) and config(node)):
        return True
    return service.enabled and bool(config(node) or has_conf_server(node)) and not is_unlisted(node)


def uses_pam(node: Node) -> bool:
    found = config(node)
    return found is not None and found.get("usepam").lower() in ("1", "yes", "true", "up")


def uses_munge(node: Node) -> bool:
    found = config(node)
    return "munge" in (found.get("authtype") or "munge") if found else systemd.service(node, "munge").installed


def munge_failure(node: Node) -> str | None:
    """Why munge cannot make a credential, without which slurmd can talk to nobody."""
    if not uses_munge(node):
        return None
    found = config(node)
    socket = re.search(r"(?:^|socket=)(/[^,]+)", found.get("authinfo") if found else "")
    result = node.run("munge", "--no-input", *([f"--socket={socket[1]}"] if socket else []))
    if result.rc == NOT_FOUND:
        service = systemd.service(node, "munge")
        return "munged is not running" if service.installed and not service.running else None
    return None if result.ok else result.complaint
