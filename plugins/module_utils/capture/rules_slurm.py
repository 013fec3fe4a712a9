"""What a capture keeps of Slurm: the settings that bear on one node, its own state, and slurmd's last errors."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..formats import slurm_conf
from ..formats.excerpt import WITHHELD, Filter, lines, nothing, on_their_lines, safe
from ..node import Node, keep
from ..node.keep import Command, File, Variable
from ..system import slurm, slurm_gres

_SETTINGS = (
    r"(?i:ClusterName|PropagateResourceLimits(?:Except)?|UsePAM|AuthType|GresTypes|TaskPlugin|ProctrackType|SelectType"
    r"|Slurmd(?:LogFile|SpoolDir|Timeout)|HealthCheck\w+|ReturnToService|PrologFlags|MpiDefault|SwitchType|SLURM_CONF|SLURM_VERSION)"
)
_OF_A_NODE = (
    r"(?i:NodeName|NodeHostName|NodeAddr|Gres|CPUs|CPUTot|Boards|Sockets|CoresPerSocket|ThreadsPerCore|RealMemory|State"
    r"|Partitions|Version|BootTime|SlurmdStartTime|AutoDetect|Name|Type|Files?|MultipleFiles|Count|Cores|Flags)"
)
_VARIABLES = (
    "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_TASK_PID", "SLURMD_NODENAME",
    "SLURM_STEP_GPUS", "SLURM_STEP_NUM_NODES", "SLURM_NNODES",
)  # fmt: skip


def _fields(pattern: str) -> Filter:
    """Keep, of each line, the `Name=value` words that match."""

    def line(text: str) -> str:
        return safe(" ".join(re.findall(rf"(?<!\S)(?:{pattern})", text)))

    return lambda text: "\n".join(map(line, text.split("\n")))


def _value(name: str, value: str) -> str:
    if name.lower() == "authinfo":
        return "".join(re.findall(r"(?:^|socket=)/[^,]+", value)[:1]) or WITHHELD
    return safe(value) if re.fullmatch(_SETTINGS, name) else WITHHELD


def _of_a_node(record: slurm_conf.Record) -> str:
    keys = [key for key in record.words if key == slurm_conf.INCLUDE or re.fullmatch(_OF_A_NODE, key)]
    return safe(" ".join(record.words[key] for key in keys))


def _gres_conf(text: str) -> str:
    return on_their_lines((record.line, _of_a_node(record)) for record in slurm_conf.records("", text))


def _slurm_conf(text: str) -> str:
    """Every setting keeps its name, because Slurm refuses a file with one that it does not know."""
    kept: dict[int, list[str]] = {}
    for each in slurm_conf.parse("", text):
        is_include = each.key == slurm_conf.INCLUDE
        value = each.value if is_include else _value(each.name, each.value)
        quoted = f'"{value}"' if " " in value else value
        kept.setdefault(each.line, []).append(f"{each.name}{' ' if is_include else '='}{quoted}")
    for record in slurm_conf.records("", text):
        if next(iter(record.fields)) == "nodename":
            kept.setdefault(record.line, [_of_a_node(record)])
    return on_their_lines((number, " ".join(words)) for number, words in kept.items())


def _shown_config(text: str) -> str:
    settings = slurm_conf.shown_by_scontrol(text).values()
    kept = ((each.name, _value(each.name, each.value)) for each in settings)
    return "".join(f"{name} = {value}\n" for name, value in kept if value != WITHHELD)


def _files(node: Node) -> Iterator[keep.Rule]:
    config = slurm.config(node)
    for path in config.files if config else ():
        yield File(keep.literal(path), _slurm_conf)
    for path in slurm_gres.gres_files(node):
        yield File(keep.literal(path), _gres_conf)


RULES: keep.Rules = (
    *map(Variable, _VARIABLES),
    _files,
    Command("scontrol show config", _shown_config),
    Command("scontrol show aliases*", lines(r"^[\w. -]*$")),
    Command("scontrol show node *", _fields(rf"{_OF_A_NODE}=\S*|Reason=.*|Node \S+ not found")),
    Command("scontrol ping", lines(r"^Slurmctld\(\w+\)")),
    Command("journalctl * -u slurmd.service", lines(r"^Start(?:ed|ing) .*|\b(?:error|fatal): .*")),
    Command("journalctl * -u munge.service", lines(r".*Error:.*")),
    # What it prints is a credential.
    Command("munge --no-input*", nothing),
)
