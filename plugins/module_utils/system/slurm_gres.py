"""This node's generic resources, from its own copies of slurm.conf and gres.conf. slurmctld is not asked."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from ..formats import hostlist, slurm_conf
from ..formats.slurm_conf import Record
from ..node import Node, recorded, remembered
from . import host, slurm

GPU = "gpu"


class Expected(NamedTuple):
    """What `Gres=` gives the node."""

    #: By type in lower case, which is "" where none is given.
    gpus: dict[str, int]
    source: str

    @property
    def total(self) -> int:
        return sum(self.gpus.values())


class GresConf(NamedTuple):
    path: str
    exists: bool
    #: The lines that give this node a resource.
    lines: list[Record]
    #: How slurmd finds GPUs by itself, such as `nvml`; "" if it does not.
    autodetect: str

    @property
    def gpu_lines(self) -> list[Record]:
        return [line for line in self.lines if line.get("name").lower() == GPU]

    @property
    def files(self) -> list[str]:
        """Of every resource, shards and MPS too: slurmd does not start while one is missing."""
        return list(dict.fromkeys(path for line in self.lines for path in files_of(line)))


def files_of(line: Record) -> list[str]:
    return hostlist.expand(line.get("file") or line.get("files") or line.get("multiplefiles"))


def devices_of(line: Record) -> int:
    """How many devices a line lists. A MIG slice is one device of several files."""
    return 1 if line.get("multiplefiles") else len(files_of(line))


def _records(node: Node, top: str, path: str, read: list[str]) -> Iterator[Record]:
    """Of a file and all that it includes, in order. `read` collects their paths."""
    read.append(path)
    config = slurm.config(node)
    for record in slurm_conf.records(path, node.read(path) or ""):
        if slurm_conf.INCLUDE not in record.fields:
            yield record
            continue
        name = record.get(slurm_conf.INCLUDE).replace("%c", config.get("clustername").lower() if config else "")
        included = os.path.join(os.path.dirname(top), name)
        if included not in read:
            yield from _records(node, top, included, read)


def _gres_conf_path(node: Node) -> str | None:
    config = slurm.config(node)
    return os.path.join(os.path.dirname(config.path), "gres.conf") if config and config.path else None


def gres_files(node: Node) -> list[str]:
    """gres.conf and the files that it includes."""
    path = _gres_conf_path(node)
    read: list[str] = []
    if path:
        list(_records(node, path, path, read))
    return read


@remembered
def _node_lines(node: Node) -> list[Record]:
    config = slurm.config(node)
    records = _records(node, config.path, config.path, []) if config and config.path else ()
    return [record for record in records if next(iter(record.fields)) == "nodename"]


def _launch(node: Node) -> str:
    pid = slurm.slurmd_pid(node)
    return " ".join(host.command_line(node, pid)) if pid else slurm.next_launch(node, "slurmd")


def _name_on(line: Record, hostname: str) -> str | None:
    """The NodeName that the line gives this host. Its lists pair up by position."""
    hosts = line.get("nodehostname") or line.get("nodename")
    if not hostlist.contains(hosts, hostname):
        return None
    names, position = hostlist.expand(line.get("nodename")), hostlist.expand(hosts).index(hostname)
    return names[position] if position < len(names) else None


@remembered
def node_name(node: Node) -> str:
    """As slurmd finds it: from -N, or else by the host's name."""
    given = re.search(r"""(?<![\w-])-[A-Za-z]*?N ?([\w.-]+)""", _launch(node))
    if given:
        return given[1]
    short = node.hostname.partition(".")[0]
    names = (_name_on(line, each) for each in (short, node.hostname, "localhost") for line in _node_lines(node))
    return next(filter(None, names), short)


@recorded("slurmd_dynamic_gres")
def _dynamic_gres(node: Node) -> str:
    """A dynamic node is not in slurm.conf, and states its resources with `slurmd --conf`."""
    stated = re.search(r"""--conf[ =].*?\b(?i:gres)=([^\s"']+)""", _launch(node))
    return stated[1] if stated else ""


def _gpus_in(gres: str) -> dict[str, int]:
    """Each resource is NAME[:TYPE][:no_consume][:COUNT]."""
    gpus: dict[str, int] = {}
    for resource in re.sub(r"\(.*?\)", "", gres.lower()).split(","):
        name, *parts = (part for part in resource.split(":") if part != "no_consume")
        number = int(parts.pop()) if parts and parts[-1].isdecimal() else 1
        if name == GPU and number:
            gpus[":".join(parts)] = gpus.get(":".join(parts), 0) + number
    return gpus


@remembered
def expected(node: Node) -> Expected:
    default = None
    for line in _node_lines(node):
        if line.get("nodename").upper() == "DEFAULT":
            default = line if "gres" in line.fields else default
        elif hostlist.contains(line.get("nodename"), node_name(node)):
            stating = line if "gres" in line.fields or default is None else default
            return Expected(_gpus_in(stating.get("gres")), f"{stating.place} Gres={stating.get('gres')}")
    return Expected(_gpus_in(_dynamic_gres(node)), f"slurmd --conf Gres={_dynamic_gres(node)}")


@remembered
def gres_conf(node: Node) -> GresConf | None:
    """None if there is no slurm.conf to look beside."""
    path = _gres_conf_path(node)
    if path is None:
        return None
    ours = [
        line
        for line in _records(node, path, path, [])
        if "nodename" not in line.fields or hostlist.contains(line.get("nodename"), node_name(node))
    ]
    # A node's own AutoDetect overrules the global one, wherever it stands.
    detecting = sorted((line for line in ours if line.get("autodetect")), key=lambda line: "nodename" in line.fields)
    autodetect = detecting[-1].get("autodetect").lower() if detecting else "off"
    resources = [line for line in ours if line.get("name")]
    return GresConf(path, node.exists(path), resources, "" if autodetect == "off" else autodetect)
