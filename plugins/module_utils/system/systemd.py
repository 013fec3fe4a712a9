"""What systemd says about a unit, and what its files on disk say."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..formats import unit
from ..formats.engine_secrets import without_settings
from ..node import CannotLook, Node, remembered

#: Asked about together, because one `systemctl` costs as much as ten.
COMMON = (
    "slurmd", "slurmctld", "munge", "docker", "containerd", "kubelet", "k3s", "k3s-agent", "rke2-server", "rke2-agent",
    "nvidia-fabricmanager", "systemd-logind",
)  # fmt: skip
PROPERTIES = (
    "Id,LoadState,ActiveState,SubState,UnitFileState,Result,MainPID,ExecMainStatus,ExecMainStartTimestampMonotonic,"
    "ExecStart,FragmentPath,DropInPaths,NeedDaemonReload,KillMode,CanReload,LimitMEMLOCK,LimitMEMLOCKSoft,"
    "ConditionResult,InvocationID,NRestarts,Type,User,PAMName,InactiveExitTimestampMonotonic"
)
#: Strongest first.
UNIT_DIRECTORIES = (
    "/etc/systemd/system.control", "/run/systemd/system.control", "/etc/systemd/system", "/run/systemd/system",
    "/run/systemd/generator", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system",
)  # fmt: skip


@dataclass(frozen=True)
class Service:
    """A unit as the running manager has it."""

    name: str
    properties: Mapping[str, str]

    def __getitem__(self, key: str) -> str:
        return self.properties.get(key, "")

    @property
    def installed(self) -> bool:
        return self["LoadState"] not in ("", "not-found")

    @property
    def masked(self) -> bool:
        return self["LoadState"] == "masked" or self["UnitFileState"].startswith("masked")

    @property
    def startable(self) -> bool:
        return self.installed and not self.masked

    @property
    def enabled(self) -> bool:
        return self["UnitFileState"].startswith("enabled")

    @property
    def pid(self) -> int:
        return int(self["MainPID"] or 0)

    @property
    def running(self) -> bool:
        return self["ActiveState"] in ("active", "reloading") and self.pid > 0

    @property
    def started(self) -> float:
        """When the main process started, on the monotonic clock. 0 if it never has."""
        return int(self["ExecMainStartTimestampMonotonic"] or 0) / 1e6


def on_wall_clock(node: Node, monotonic: float) -> float:
    """One of systemd's moments, such as `Service.started`, to compare with a file's time."""
    clock = node.clock()
    return clock.wall - clock.monotonic + monotonic


def program_of(service: Service) -> str:
    start = re.search(r"path=(\S+)", service["ExecStart"])
    return start[1] if start else ""


@remembered
def booted(node: Node) -> bool:
    return node.exists("/run/systemd/system")


def unit_name(name: str) -> str:
    return name if "." in name else f"{name}.service"


@remembered
def _show(node: Node, names: tuple[str, ...]) -> dict[str, Service]:
    result = node.run("systemctl", "show", f"--property={PROPERTIES}", "--", *map(unit_name, names))
    blocks = result.out.strip().split("\n\n")
    if not result.ok or len(blocks) != len(names):
        raise CannotLook(f"systemd does not answer: {result.complaint}")
    return {
        name: Service(name, dict(line.partition("=")[::2] for line in block.splitlines()))
        for name, block in zip(names, blocks)
    }


def _file_state(node: Node, name: str, fragment: str) -> str:
    if node.realpath(fragment) == "/dev/null" or not node.read(fragment):
        return "masked"
    # systemd goes by a link's name, whatever it leads to.
    wanting = node.glob("/etc/systemd/system/*.wants") + node.glob("/etc/systemd/system/*.requires")
    if any(unit_name(name) in node.listdir(directory) for directory in wanting):
        return "enabled"
    can_be_enabled = any(each.section == "Install" for each in unit.parse(fragment, node.read(fragment) or ""))
    return "disabled" if can_be_enabled else "static"


@remembered
def _from_files(node: Node, name: str) -> Service:
    """The unit as the next boot will find it."""
    fragment = next((path for path in unit_files(node, name) if path.endswith(f"/{unit_name(name)}")), None)
    if fragment is None:
        return Service(name, {"LoadState": "not-found"})
    state, starts = _file_state(node, name, fragment), unit_settings(node, name, "ExecStart")[-1:]
    properties = {
        "LoadState": "masked" if state == "masked" else "loaded",
        "UnitFileState": state,
        "ActiveState": "inactive",
        "FragmentPath": fragment,
        "ExecStart": "".join(f"path={each.value.lstrip('@-:+!')}" for each in starts),
    }
    return Service(name, properties)


def service(node: Node, name: str) -> Service:
    """The unit `name`. On a node without systemd no unit is installed."""
    if not node.has_booted:
        return _from_files(node, name)
    if not booted(node):
        return Service(name, {})
    return _show(node, COMMON if name in COMMON else (name,))[name]


def followers(node: Node, name: str) -> list[str]:
    """The units that systemd restarts along with this one."""
    result = node.run("systemctl", "show", "--property=RequiredBy,BoundBy,ConsistsOf", "--", unit_name(name))
    return [word for line in result.out.splitlines() for word in line.partition("=")[2].split()]


def drop_ins(node: Node, directories: Sequence[str]) -> list[str]:
    """The `*.conf` files in the order they apply. Among namesakes the first directory wins."""
    chosen: dict[str, str] = {}
    for directory in directories:
        for path in node.glob(f"{directory}/*.conf"):
            chosen.setdefault(os.path.basename(path), path)
    return [chosen[name] for name in sorted(chosen)]


def drop_in_directories(name: str) -> list[str]:
    """Every place where the unit can have drop-ins, strongest first."""
    stem, _, kind = unit_name(name).rpartition(".")
    prefixes = [stem[: index + 1] for index in range(len(stem) - 1, 0, -1) if stem[index] == "-"]
    own = [f"{top}/{each}.{kind}.d" for top in UNIT_DIRECTORIES for each in (stem, *prefixes)]
    return own + [f"{top}/{kind}.d" for top in UNIT_DIRECTORIES]


@remembered
def unit_drop_ins(node: Node, name: str) -> list[str]:
    """The unit's drop-ins on disk, whether or not systemd has loaded them yet."""
    return drop_ins(node, drop_in_directories(name))


def assignments(node: Node, paths: Sequence[str], section: str, key: str) -> list[unit.Assignment]:
    parsed = (each for path in paths for each in unit.parse(path, node.read(path) or ""))
    return [each for each in parsed if (each.section, each.key) == (section, key)]


@remembered
def unit_files(node: Node, name: str) -> list[str]:
    """The unit file on disk, then its drop-ins."""
    fragments = [path for path in (f"{top}/{unit_name(name)}" for top in UNIT_DIRECTORIES) if node.exists(path)]
    return fragments[:1] + unit_drop_ins(node, name)


def unit_settings(node: Node, name: str, key: str, section: str = "Service") -> list[unit.Assignment]:
    """Each line on disk that sets `key` for the unit, in order, so the last one wins."""
    return assignments(node, unit_files(node, name), section, key)


def daemon_files(node: Node, file: str) -> list[str]:
    """systemd's own `file`, such as logind.conf, then its drop-ins."""
    places = [f"{top}/systemd/{file}" for top in ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")]
    return [path for path in places if node.exists(path)][:1] + drop_ins(node, [f"{path}.d" for path in places])


def last_words(node: Node, name: str, lines: int = 15) -> list[str]:
    """The end of the unit's log. It is only evidence, so a log that cannot be read is an empty one."""
    if not node.has_booted:
        return []
    try:
        result = node.run("journalctl", "--boot", "--quiet", "--output=cat", f"-n{lines}", "-u", unit_name(name))
    except CannotLook:
        return []
    return [without_settings(line) for line in result.out.splitlines() if line.strip()]
