"""The switch port at the other end of an InfiniBand cable. One directed hop asks that switch, and nothing else."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..areas.rdma.perftest import PACKAGES, SMPQUERY
from ..node import CannotLook, Node
from ..system import rdma


class FarEnd(NamedTuple):
    #: The switch's GUID, or empty if it is not known. Unmanaged switches all have the same name.
    switch: str
    text: str


def _ask(node: Node, port: rdma.Port, attribute: str) -> dict[str, str]:
    result = node.run(SMPQUERY, "-C", port.adapter, "-P", str(port.number), "-D", attribute, f"0,{port.number}")
    if not result.ok:
        raise CannotLook(result.complaint)
    return dict(re.findall(r"^([\w ]+):\.*(.*)$", result.out, re.MULTILINE))


def of(node: Node, port: rdma.Port) -> FarEnd:
    if port.physical != "LinkUp":
        return FarEnd("", "a port without a link cannot be asked; see the cabling plan")
    if not node.which(SMPQUERY):
        return FarEnd("", f"install {PACKAGES[SMPQUERY]} to have it named")
    if not node.is_root:
        return FarEnd("", "only root may ask for it, as `nodemend fabric` does")
    try:
        info, name = _ask(node, port, "nodeinfo"), _ask(node, port, "nodedesc")["Node Description"]
        kind = "switch" if info["NodeType"] == "Switch" else "adapter"
        return FarEnd(info["Guid"], f'{kind} "{name.strip()}" port {info["LocalPort"]} (GUID {info["Guid"]})')
    except CannotLook as error:
        return FarEnd("", f"{SMPQUERY} cannot tell: {error}")
    except KeyError as error:
        return FarEnd("", f"{SMPQUERY} gave no {error}")
