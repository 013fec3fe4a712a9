"""Each GPU's NVLinks, against those of its like."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...finding import Check, Finding, Judge, Remedy
from ...formats import regex
from ...formats.text import count, distinct
from ...node import Node, Result, remembered
from ...policy import Policy
from ...system import nvidia
from ..iommu import virtualization
from . import read

NVLINK = Check(
    "hardware.nvlink",
    "Every GPU has the NVLinks that its like have",
    "A collective runs at the pace of the GPU with the fewest links. `nvidia-smi nvlink --status` lists them. A GPU "
    "is faulted only beside one of the same model whose links are all active, because unbridged cards, MIG and a "
    "share of a board in a virtual machine all leave links unused.",
)
_HEADING = regex.lazy(r"^GPU ([0-9]+): (.*?)(?: \(UUID: (\S+)\))?[ \t]*$", re.MULTILINE)
_LINK = regex.lazy(r"^\s*Link ([0-9]+): (.*)$", re.MULTILINE)
_SPEED = regex.lazy(r"([0-9]+(?:\.[0-9]+)?) GB/s")
#: The models that sit on a board which wires their links, unlike cards, which may lack a bridge.
_ON_A_BOARD = regex.lazy(r"SXM|HBM3|\bH20{1,2}\b(?! NVL)|B[23]00\b")
#: Boards of these join GPUs directly and unevenly, so a guest with a part of one has links that lead nowhere.
_CUBE_MESH, _MESH_GPUS = re.compile(r"[PV]100"), 8
#: Healthy links of one kind differ by a few per cent.
_SLOW_SHARE = 0.8
_ADVICE = Remedy(
    "Drain the node and reboot it, which trains the links again. If they stay down, reseat the GPU or its bridge, "
    "or give the vendor the output of nvidia-bug-report.sh"
)


class Links(NamedTuple):
    #: The PCI address, or where that is not known nvidia-smi's index.
    gpu: str
    model: str
    #: GB/s by link number; 0 for one that sleeps to save power.
    active: dict[int, float]
    inactive: list[int]

    @property
    def is_complete(self) -> bool:
        return bool(self.active) and not self.inactive

    def __str__(self) -> str:
        down = f"; inactive: {distinct(self.inactive)}" if self.inactive else ""
        return f"{self.gpu} has {count(len(self.active), 'active NVLink')}{down}"


@remembered
def status(node: Node) -> Result:
    return node.run(*nvidia.smi_command(node), "nvlink", "--status")


@remembered
def links(node: Node) -> list[Links]:
    """Of each GPU that can tell. One in MIG mode has turned its links off, and is left out."""
    rows = nvidia.answering_gpus(node)
    text = status(node).out if rows else ""
    sections, found = _HEADING.split(text)[1:], []
    for index, model, uuid, body in zip(*(sections[start::4] for start in range(4))):
        by_position = rows[int(index)] if int(index) < len(rows) and not rows[int(index)].uuid else None
        row = next((gpu for gpu in rows if gpu.uuid == uuid), by_position)
        if "MIG mode" in body or (row and row.mig == "Enabled"):
            continue
        states = {int(link): state for link, state in _LINK.findall(body)}
        inactive = [link for link, state in states.items() if "inactive" in state.lower()]
        speeds = {link: _SPEED.match(state) for link, state in states.items() if link not in inactive}
        active = {link: float(speed[1]) if speed else 0 for link, speed in speeds.items()}
        found.append(Links(row.address if row else f"GPU {index}", model, active, inactive))
    return found


def _is_wired(node: Node, gpu: Links) -> bool:
    has_fabric = any(row.fabric_state for row in nvidia.answering_gpus(node))
    return has_fabric or bool(nvidia.switches(node) or _ON_A_BOARD.search(gpu.model))


def _is_part_of_a_mesh(node: Node, gpu: Links, like: list[Links]) -> bool:
    return bool(_CUBE_MESH.search(gpu.model)) and len(like) < _MESH_GPUS and not nvidia.switches(node)


def _lacks_links(node: Node, gpu: Links, like: list[Links]) -> bool:
    most = max((len(peer.active) for peer in like if peer.is_complete), default=0)
    may_be_unbridged = not gpu.active and not _is_wired(node, gpu)
    return len(gpu.active) < most and not may_be_unbridged


def _should_be_complete(node: Node, gpu: Links, like: list[Links]) -> bool:
    return len(like) > 1 and _is_wired(node, gpu) and not (gpu.active and _is_part_of_a_mesh(node, gpu, like))


def _slow_links(gpu: Links, like: list[Links]) -> list[str]:
    best = max((speed for peer in like for speed in peer.active.values()), default=0)
    return [
        f"{gpu.gpu}: link {link} runs at {speed:g} GB/s, and others at {best:g}"
        for link, speed in gpu.active.items()
        if 0 < speed < _SLOW_SHARE * best
    ]


def nvlinks(node: Node, policy: Policy) -> Finding:
    no_rows = read.why_no_rows(node)
    if no_rows:
        return NVLINK.skipped(no_rows)
    if len(nvidia.answering_gpus(node)) < 2:
        return NVLINK.skipped("one GPU has no like to be compared with")
    gpus = links(node)
    like = {gpu.model: [peer for peer in gpus if peer.model == gpu.model] for gpu in gpus}
    lacking = [gpu for gpu in gpus if _lacks_links(node, gpu, like[gpu.model])]
    if lacking:
        most = max(len(peer.active) for peer in like[lacking[0].model])
        summary = f"{len(lacking)} of {len(gpus)} GPUs lack NVLinks where others have {most}; collectives slow or fail"
        may_be_a_share = all(_is_part_of_a_mesh(node, gpu, like[gpu.model]) for gpu in lacking)
        verdict = NVLINK.warn if may_be_a_share and virtualization.guest(node) else NVLINK.fault
        return verdict(summary, map(str, lacking), _ADVICE)
    # A switch that has failed takes the same links from every GPU.
    short = [gpu for gpu in gpus if not gpu.is_complete and _should_be_complete(node, gpu, like[gpu.model])]
    if short:
        summary = "no GPU has all of its NVLinks; an NVSwitch may be down, or the host may have given a guest none"
        return NVLINK.warn(summary, map(str, short), _ADVICE)
    slow = [line for gpu in gpus for line in _slow_links(gpu, like[gpu.model])]
    if slow:
        return NVLINK.warn("some NVLinks are slower than their like", slow, _ADVICE)
    if not any(gpu.active for gpu in gpus):
        return NVLINK.skipped("these GPUs use no NVLink")
    return NVLINK.ok(f"the GPUs have {distinct(sorted(len(gpu.active) for gpu in gpus))} active NVLinks each")


CHECKS: dict[Check, Judge] = {NVLINK: nvlinks}
