"""What a capture keeps of systemd's units, their command lines, and the container engines' settings."""

from __future__ import annotations

import functools
import re
import shlex
from collections.abc import Collection, Iterator

from .. import disruption
from ..formats import unit
from ..formats.excerpt import arguments, limit_command, lines, on_their_lines, safe, whole
from ..formats.excerpt_settings import json_output, json_settings, pruned, toml_settings
from ..node import Node, keep
from ..node.keep import Answer, Command, File
from ..system import containerd, daemon_options, docker, docker_snap, kubelet, limits, systemd

_UNITS = (*systemd.COMMON, "ssh", "sshd", "getty@", "nvidia-persistenced")
#: The options of dockerd, containerd, the kubelet and Slurm's daemons whose values a check needs.
_COMMAND_LINE = arguments(
    r"--(?:config-file|add-runtime|default-(?:runtime|ulimit|shm-size)|exec-opt|live-restore|containerd|host)|-H"
    r"|--(?:config|address|state)|-[ca]"
    r"|--(?:container-runtime-endpoint|cgroup-driver|config-dir|root-dir)"
    r"|--conf-server|-[A-Za-z]{0,4}[fN]|SLURM_CONF(?:_SERVER)?"
)
_PLAIN_SETTING = re.compile(
    r"(?:Default)?Limit\w+|RemoveIPC|EnvironmentFile|KillMode|Type|PAMName|Delegate|Restart|After|Before|Wants|Requires"
    r"|WantedBy"
)
_ASSIGNMENT = re.compile(r"""^[ \t]*(\w+)[ \t]*=[ \t]*("[^"]*"|'[^']*'|(?:\\\n|.)*)""", re.MULTILINE)
_RUNTIME_KEYS = (("runtime_type",), ("runtimeType",), ("options", "BinaryName"), ("options", "[Ss]ystemd[Cc]group"))
_CRI = (
    *(("containerd", "runtimes", "*", *keys) for keys in _RUNTIME_KEYS),
    *(("containerd", key) for key in ("default_runtime_name", "defaultRuntimeName")),
    *((key,) for key in ("enable_cdi", "enableCDI")),
)
_CONTAINERD = toml_settings(
    *((key,) for key in ("version", "imports", "disabled_plugins", "state")),
    ("grpc", "address"),
    *(("plugins", plugin, *keys) for plugin in containerd.PLUGINS for keys in _CRI),
)
_DAEMON_JSON = json_settings(
    *((key,) for key in ("default-runtime", "default-ulimits", "default-shm-size", "exec-opts", "hosts")),
    ("runtimes", "*", "path"),
    ("features", "cdi"),
)
_DOCKER_INFO = json_output(
    *((key,) for key in ("DefaultRuntime", "CgroupDriver", "CgroupVersion", "LiveRestoreEnabled", "CDISpecDirs")),
    *((key,) for key in ("ServerVersion", "ServerErrors")),
    ("Runtimes", "*", "path"),
)


def _variable(name: str, value: str, used: Collection[str]) -> str | None:
    """The value to keep, of a variable that bears on the daemon's command line or on where Slurm's files are."""
    if re.fullmatch(r"SLURM_CONF(?:_SERVER)?", name):
        return safe(value)
    if name in used or name.endswith(("_OPTIONS", "_OPTS", "_ARGS")):
        is_settings_file = re.fullmatch(r"""["']?/[\w./-]+\.(?:conf|json|toml)["']?""", value)
        return value if is_settings_file else _COMMAND_LINE(value)
    return None


def _environment_line(value: str, used: Collection[str]) -> str | None:
    pairs = (word.partition("=")[::2] for word in daemon_options.words(value))
    kept = [(name, _variable(name, setting, used)) for name, setting in pairs]
    words = [shlex.quote(f"{name}={setting}") for name, setting in kept if setting is not None]
    # An empty assignment discards those before it, so a line that is left with nothing must go.
    return " ".join(words) if words or not value else None


def _environment_file(used: Collection[str], text: str) -> str:
    kept = ((name, _variable(name, value, used)) for name, value in _ASSIGNMENT.findall(text))
    return "".join(f"{name}={value}\n" for name, value in kept if value is not None)


def _unit_file(used: Collection[str], text: str) -> str:
    def value(setting: unit.Assignment) -> str | None:
        if setting.key == "ExecStart":
            return _COMMAND_LINE(setting.value)
        if setting.key == "Environment":
            return _environment_line(setting.value, used)
        return setting.value if _PLAIN_SETTING.fullmatch(setting.key) else None

    numbered = enumerate(re.split(r"\r\n|\n|\r", text.lstrip("\ufeff")), 1)
    headers = [(number, line.strip()) for number, line in numbered if re.fullmatch(r"\s*\[[\w-]+\]\s*", line)]
    settings = [(each.line, each.key, value(each)) for each in unit.parse("", text)]
    return on_their_lines([*headers, *((line, f"{key}={kept}") for line, key, kept in settings if kept is not None)])


def _unit(name: str, node: Node) -> Iterator[keep.Rule]:
    starts = " ".join(each.value for each in systemd.unit_settings(node, name, "ExecStart"))
    used = re.findall(r"\$\{?(\w+)", starts)
    for path in systemd.unit_files(node, name):
        yield File(keep.literal(path), functools.partial(_unit_file, used))
    for setting in systemd.unit_settings(node, name, "EnvironmentFile"):
        if setting.value:
            yield File(setting.value.lstrip("-"), functools.partial(_environment_file, used))
    if name != "getty@" and systemd.service(node, name).installed:
        limits.wrapper_line(node, name)
        disruption.cost(node, [f"restart:{name}"])


def _systemd(node: Node) -> Iterator[keep.Rule]:
    for name in ("system.conf", "logind.conf"):
        yield from (
            File(keep.literal(path), functools.partial(_unit_file, ())) for path in systemd.daemon_files(node, name)
        )
    disruption.cost(node, [disruption.DAEMON_RELOAD])


def _docker(node: Node) -> Iterator[keep.Rule]:
    yield File(keep.literal(docker.config(node).path), _DAEMON_JSON)
    docker.info(node)


def _containerd(node: Node) -> Iterator[keep.Rule]:
    yield from (File(keep.literal(path), _CONTAINERD) for path in containerd.config(node).read)


def _kubelet_settings(text: str) -> str:
    """EKS writes JSON, which may all be on one line."""
    setting = re.compile("|".join(map(kubelet.assignment, kubelet.FLAGS)))
    numbered = ((number, line) for number, line in enumerate(text.split("\n"), 1) if not line.lstrip().startswith("#"))
    kept = ((number, ",".join(safe(found[0]) for found in setting.finditer(line))) for number, line in numbered)
    return on_their_lines((number, line) for number, line in kept if line)


def _kubelet(node: Node) -> Iterator[keep.Rule]:
    yield from (File(keep.literal(path), _kubelet_settings) for path in kubelet.config_files(node))


def _ulimit_line(line: str | None) -> str | None:
    """`FILE:LINE COMMAND`, of a script that may set anything else on that line."""
    found = line and re.fullmatch(r"(?s)(.*?:[0-9]+ (?:ExecStart=)?)(.*)", line)
    return found[1] + limit_command(found[2]) if found else None


def _slurm_variables(text: str) -> str:
    return "".join(f"{safe(pair)}\0" for pair in text.split("\0") if re.match(r"SLURM_CONF(?:_SERVER)?=", pair))


def _process_command(text: str) -> str:
    """The program of a daemon may be anywhere, and Slurm's other files are found from it."""
    program, nul, rest = text.partition("\0")
    return program + nul + _COMMAND_LINE(rest) if re.fullmatch(r"[\w./+-]*", program) else _COMMAND_LINE(text)


RULES: keep.Rules = (
    *(functools.partial(_unit, name) for name in _UNITS),
    _systemd,
    # Only a call that fails is kept as a command. The others become `units`.
    Command("systemctl show *", lines(r"^(?:Id|\w+State)=\S*$")),
    Answer("ulimit_in_start_script", _ulimit_line),
    File("/proc/[0-9]*/cmdline", _process_command),
    File("/proc/[0-9]*/environ", _slurm_variables, always=False),
    _docker,
    Command("docker info *", _DOCKER_INFO),
    _containerd,
    Command("containerd --version", whole),
    Answer("cri", lambda config: pruned(config, _CRI)),
    File(docker_snap.DAEMON_JSON, _DAEMON_JSON),
    _kubelet,
    *(Command(f"{program} --version", whole) for program in ("kubelet", "cri-dockerd", "runc", "systemctl")),
)
