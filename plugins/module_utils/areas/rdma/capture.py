"""What a capture keeps of the RDMA adapters and their libraries. It is more than today's checks read."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...formats.excerpt import WITHHELD, lines, safe, whole
from ...node import Node, keep, unless_refused
from ...node.keep import File, Under, Variable
from ...policy import Policy
from ...system import hardware, rdma, verbs
from . import fabric
from .counters import may_be_read

_ADAPTER = ("board_id", "fw_ver", "hca_type", "node_guid", "sys_image_guid")
_PORT = ("state", "phys_state", "rate", "link_layer", "lid", "sm_lid")
#: A port has room for 255 GIDs, of which the first few are in use.
_FIRST_GIDS = ("[0-9]", "1[0-5]")


def _gids(node: Node, port: str) -> Iterator[keep.Rule]:
    for path in (path for pattern in _FIRST_GIDS for path in node.glob(f"{port}/gids/{pattern}")):
        with unless_refused():
            if node.value(path).replace("fe80", "").strip("0:"):
                index = path.rpartition("/")[2]
                yield from (File(f"{port}/gid_attrs/{kind}/{index}", whole) for kind in ("types", "ndevs"))


def _adapters(node: Node) -> Iterator[keep.Rule]:
    # Reading a counter is a command to the firmware: one that a busy storage adapter is better without, and that a
    # restricted function answers with an error in the kernel log.
    cards = fabric.cards(node, Policy()) if rdma.demand(node, Policy()).certain else []
    counted = [port for card in cards for port in card.ports if port.cabled and may_be_read(node, card.owner(port))]
    for adapter in rdma.adapters(node):
        for name in map(keep.literal, adapter.names):
            yield from (File(f"{hardware.INFINIBAND}/{name}/{attribute}", whole) for attribute in _ADAPTER)
        for port in adapter.ports:
            path = f"{hardware.INFINIBAND}/{keep.literal(port.adapter)}/ports/{port.number}"
            yield from (File(f"{path}/{attribute}", whole) for attribute in _PORT)
            yield from _gids(node, path)
            if port in counted:
                yield from (File(f"{path}/{kind}/*", whole) for kind in ("counters", "hw_counters"))


def _library(node: Node) -> None:
    node.glob("/dev/infiniband/*")
    verbs.library(node)


def _without_commands(rule: str) -> str:
    return safe(re.sub(r'(\b(?:RUN|PROGRAM|IMPORT|ENV)\b[^"]*")(?:[^"\\]|\\.)*', rf"\1{WITHHELD}", rule))


_UDEV_RULES = lines(r"^(?!\s*#)(?=.*(?:uverbs|infiniband_verbs)).*\bMODE\b.*", _without_commands)
RULES: keep.Rules = (
    _adapters,
    _library,
    File(f"{verbs.DECLARATIONS}/*", lines(r"^[ \t]*driver[ \t]+[^ \t]+")),
    File("/etc/udev/rules.d/*.rules", _UDEV_RULES, always=False),
    *map(Variable, ("RDMAV_DRIVERS", "IBV_DRIVERS")),
    Under({"rdma_required": True, "rdma_install_perftest": True}),
)
