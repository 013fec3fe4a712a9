"""Whether systemd would start a daemon as it did last time, but for its limits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from ..formats import regex
from ..formats import unit as unit_file
from ..formats.size import KIB
from ..formats.text import first_few
from ..node import Node, decode
from . import daemon_options, edits, file_changes, systemd

_COMMANDS = ("ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecStop", "ExecStopPost")
#: systemd makes these anew at each daemon-reload.
_GENERATED = "/run/systemd/generator*"
#: Variables that no file of the unit sets: systemd's own, and those that Slurm adds when it runs itself again.
_IMPLICIT = regex.lazy(
    r"PATH|LANG|LANGUAGE|LC_\w+|TERM|USER|LOGNAME|HOME|SHELL|container\w*|INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET"
    r"|PIDFILE|MAINPID|FDSTORE|\w+_DIRECTORY|(?:LISTEN|WATCHDOG|MEMORY_PRESSURE|SYSTEMD|TRIGGER)_\w+"
)
_SET_BY_SLURM = regex.lazy(r"SLURMD_RECONF\w*|SLURM_(?:CONF|CONFIG_FETCH|MPI_TYPE)|SACK_\w+|ZES?_\w+|HWLOC_\w+")
#: A rename stamps the file and its directory one after the other.
_SAME_MOMENT = 0.02
_SCRIPT_SIZE = 256 * KIB
_NAMED = 3


def _launched(node: Node, service: systemd.Service) -> float:
    """When systemd began the start. From 23.11 a reconfigure gives slurmd a younger process with the old settings."""
    process = edits.started(node, service.pid)
    activating = int(service["InactiveExitTimestampMonotonic"] or 0) / 1e6
    return min(process, systemd.on_wall_clock(node, activating)) if activating else process


def _loaded(node: Node, service: systemd.Service) -> float:
    """When the unit's files were read for the last start. One that was edited before it may still be unread."""
    generated = filter(None, map(node.stat, node.glob(_GENERATED))) if service["NeedDaemonReload"] == "yes" else ()
    reloaded = max((status.st_ctime for status in generated), default=float("inf"))
    return min(_launched(node, service), reloaded)


def _sets_only_limits(node: Node, path: str) -> bool:
    """An empty file does not count: it has lost its settings, or hides those of a namesake."""
    keys = [each.key for each in unit_file.parse(path, node.read(path) or "")]
    return bool(keys) and all(key.startswith(("Limit", "DefaultLimit")) for key in keys)


def _lost_a_drop_in(node: Node, directory: str, moment: float) -> bool:
    """Whether the directory has changed, and the arrival of a drop-in does not account for that."""
    if not file_changes.has_changed(node, directory, moment):
        return False
    theirs = [path for path in node.glob(f"{directory}/*.conf") if not edits.is_ours(node, path)]
    arrived = [edits.by_others(node, path) for path in theirs]
    last_change = edits.by_others(node, directory)
    return not any(when > moment and when >= last_change - _SAME_MOMENT for when in arrived)


def _unit_files(node: Node, service: systemd.Service) -> list[str]:
    name, moment = service.name, _loaded(node, service)
    directories = [path for path in systemd.drop_in_directories(name) if node.exists(path)]
    watched = [path for path in directories if _lost_a_drop_in(node, path, moment)]
    for path in systemd.unit_files(node, name):
        namesakes = [each for top in directories for each in node.glob(f"{top}/{os.path.basename(path)}")]
        if not all(_sets_only_limits(node, each) for each in (path, *namesakes)):
            watched.append(path)
    for path in systemd.daemon_files(node, "system.conf"):
        keys = [each.key for each in unit_file.parse(path, node.read(path) or "")]
        watched += [path] if keys and not _sets_only_limits(node, path) else []
    loaded = (service["FragmentPath"], *service["DropInPaths"].split())
    gone = [path for path in loaded if path and not node.exists(path) and not edits.removed_by_us(node, path)]
    removals = [f"{path} was removed after {name} started" for path in gone]
    return removals + file_changes.since(node, watched, moment, name)


def _script(node: Node, path: str) -> str:
    """Its lines without the comments, or nothing for a binary file."""
    file = node.stream(path) if file_changes.is_file(node, path) else None
    if file is None:
        return ""
    with file:
        data = file.read(_SCRIPT_SIZE)
    return "" if b"\0" in data else re.sub(r"(?m)^[ \t]*#(?!!).*", "", decode(data))


def _commands(node: Node, name: str) -> list[str]:
    return [line for key in _COMMANDS for line in daemon_options.since_reset(node, name, key)]


def _scripts(node: Node, name: str) -> dict[str, str]:
    """The files that the unit's commands name, with the text of those that are scripts, and the files they name."""
    found: dict[str, str] = {}
    waiting = [(path, False) for line in _commands(node, name) for path in file_changes.paths_in(line)]
    programs = [word.lstrip("@-:+!") for line in _commands(node, name) for word in line.split()[:1]]
    waiting += [(node.which(program) or program, False) for program in programs if program]
    while waiting:
        path, sourced = waiting.pop()
        is_read = sourced or path in programs or file_changes.is_file(node, path)
        if path in found or not is_read:
            continue
        text = _script(node, path)
        found[path] = text if sourced or text.startswith("#!") else ""
        waiting += [(each, each in _sourced(text)) for each in file_changes.paths_in(found[path])]
    return found


def _sourced(script: str) -> list[str]:
    """What a shell script reads with `.` or `source`."""
    return re.findall(r"""(?m)(?:^|[;&|({'"]|\b(?:then|do|else))\s*(?:\.|source)[ \t]+["']?([^\s;&|)"']+)""", script)


def _helpers(node: Node, service: systemd.Service) -> list[str]:
    name, scripts = service.name, _scripts(node, service.name)
    patterns = daemon_options.since_reset(node, name, "EnvironmentFile")
    files = [path for pattern in patterns for path in node.glob(pattern.lstrip("-"))]
    missing = [each for each in patterns if not each.startswith("-") and "%" not in each and not node.glob(each)]
    sourced = [each for text in (*_commands(node, name), *scripts.values()) for each in _sourced(text)]
    computed = [each for each in sourced if not each.startswith("/") or re.search(r"[$`*?]", each)]
    watched = [*files, *scripts]
    return [
        *(f"{path}, without which {name} does not start, is missing" for path in missing),
        *(f"the start of {name} reads {each}, which cannot be followed to a file" for each in computed[:1]),
        *file_changes.since(node, watched, _launched(node, service), name),
    ]


def _plain(value: str) -> list[str]:
    """systemd and `shlex` differ on odd quoting, which is no change of the value."""
    return re.sub(r"""["'\\]""", "", value).split()


def _launch(node: Node, service: systemd.Service) -> Iterator[str]:
    """Compare the process with its unit. That shows what times cannot, such as an environment file that has gone."""
    name, live = service.name, daemon_options.live_environment(node, service.pid)
    argv, live_argv = daemon_options.configured(node, name), daemon_options.live(node, name)
    is_direct = bool(argv and live_argv) and os.path.basename(argv[0]) == os.path.basename(live_argv[0])
    is_script = is_direct and bool(_script(node, argv[0]))
    if live is None or not is_direct or is_script or service["PAMName"]:
        return
    has_specifiers = "%" in " ".join(argv)
    if not has_specifiers and _plain(" ".join(argv)) != _plain(" ".join(live_argv)):
        yield f"{name} runs with another command line than its unit gives"
    configured = daemon_options.environment(node, name)
    inherited = {line.partition("=")[0] for line in node.run("systemctl", "show-environment").out.splitlines()}
    set_by_slurm = _SET_BY_SLURM.fullmatch if "SLURMD_RECONF" in live else lambda _: None
    unset = daemon_options.since_reset(node, name, "UnsetEnvironment")
    changed = [
        key
        for key, value in configured.items()
        if "%" not in value and key not in " ".join(unset).split() and _plain(value) != _plain(live.get(key, ""))
    ]
    dropped = [
        key
        for key in live
        if key not in {*configured, *inherited} and not (_IMPLICIT.fullmatch(key) or set_by_slurm(key))
    ]
    # Names only: a value may be a secret.
    if changed or dropped:
        yield f"{name} would start with another {first_few(sorted(changed + dropped), _NAMED)} in its environment"


def differences(node: Node, name: str) -> list[str]:
    """Of a unit that is running."""
    service = systemd.service(node, name)
    if service["LoadState"] != "loaded":
        return [f"systemd could not start {name} again, because its unit is {service['LoadState']}"]
    in_files = _unit_files(node, service) + _helpers(node, service)
    # A file that is named already explains another command line or environment.
    return in_files or list(_launch(node, service))
