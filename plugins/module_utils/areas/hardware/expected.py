"""The node against `hardware_expected`. Each key has a function that yields what falls short of it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable, NamedTuple

from ...finding import Check, Finding, Judge, Remedy
from ...formats import version_range
from ...formats.size import KIB, Size
from ...formats.text import count, distinct
from ...node import CannotLook, Node
from ...policy import Policy
from ...system import host, intended, nvidia
from . import inventory

EXPECTED = Check(
    "hardware.expected",
    "The node has what hardware_expected states",
    "A GPU that is absent at boot, or a port without a link, leaves no sign that it should be there. So the site "
    "states the GPUs, NVLinks, ports, versions, CPUs and memory, and whatever is stated and not met is a fault. "
    "`nodemend baseline` writes the statement from a good node.",
    overrides_skip=True,
)
_PARTS = "Read the BMC's event log for the missing part, cycle the node's power, then reseat or replace it"
_SOFTWARE = "Bring the node to the stated versions"


class Shortfall(NamedTuple):
    seen: str
    advice: str
    evidence: Sequence[str] = ()


def _alternatives(stated: str | list[str]) -> list[str]:
    return [stated] if isinstance(stated, str) else stated


def _gpus(node: Node, policy: Policy, stated: int) -> Iterator[Shortfall]:
    present = [gpu.address for gpu in inventory.gpus(node)]
    if len(present) != stated:
        advice = _PARTS if len(present) < stated else "See whether the node is in the right group"
        evidence = [f"GPUs on the bus: {distinct(present) or 'none'}"]
        yield Shortfall(f"{count(len(present), 'GPU')}, expected {stated}", advice, evidence)


def _words(model: str) -> set[str]:
    return set(re.findall("[0-9a-z]+", model.lower()))


def _gpu_model(node: Node, policy: Policy, stated: str | list[str]) -> Iterator[Shortfall]:
    """By whole words, so that an A100 is no A10 and a GH200 no H200."""
    wanted, models = _alternatives(stated), inventory.models(node)
    wrong = {gpu: name for gpu, name in models.items() if not any(_words(each) <= _words(name) for each in wanted)}
    if wrong or not models:
        seen = f"{distinct(wrong.values()) or 'no GPU'}, expected {' or '.join(wanted)}"
        advice = "See whether the node is in the right group" if wrong else _PARTS
        yield Shortfall(seen, advice, [f"{gpu}: {name}" for gpu, name in wrong.items()])


def _nvlinks(node: Node, policy: Policy, stated: int) -> Iterator[Shortfall]:
    if stated and not inventory.gpus(node):
        yield Shortfall(f"no GPU, expected {stated} NVLinks on each", _PARTS)
    short = [gpu for gpu in inventory.nvlinks(node) if len(gpu.active) < stated] if stated else []
    if short:
        fewest = min(len(gpu.active) for gpu in short)
        advice = "Drain the node and reboot it, which trains the NVLinks again"
        yield Shortfall(
            f"a GPU with {count(fewest, 'active NVLink')}, expected {stated}", advice, list(map(str, short))
        )


def _rdma_ports(node: Node, policy: Policy, stated: list[dict[str, Any]]) -> Iterator[Shortfall]:
    """A faster port may stand in for a slower one, but no port counts twice."""
    ports = inventory.ports(node)
    unused = sorted((port for port in ports if port.active), key=lambda port: port.gbps, reverse=True)
    for group in sorted(stated, key=lambda each: each["rate"], reverse=True):
        fitting = [port for port in unused if port.gbps >= group["rate"]]
        unused = unused[min(len(fitting), group["count"]) :]
        if len(fitting) < group["count"]:
            rate = f" at {group['rate']:g} Gb/s" if group["rate"] else ""
            others = [port for port in ports if not port.active or port.gbps < group["rate"]]
            yield Shortfall(
                f"{count(len(fitting), 'active RDMA port')}{rate}, expected {group['count']}",
                "Check the cable and the switch port of each port that is down or slow, and that no adapter is missing",
                [f"{port}, {port.gbps:g} Gb/s" if port.active else str(port) for port in others],
            )


def has_its_stated_ports(node: Node, policy: Policy) -> bool:
    stated = policy.hardware_expected.get("rdma_ports")
    return bool(stated and not any(_rdma_ports(node, policy, stated)))


def _versions(what: str, found: Mapping[str, str], stated: str | list[str]) -> Iterator[Shortfall]:
    def fits(version: str) -> bool:
        return any(version_range.admits(each, version, hexadecimal=what == "VBIOS") for each in _alternatives(stated))

    wrong = {part: version for part, version in found.items() if not fits(version)}
    if wrong or not found:
        seen = f"{what} {distinct(wrong.values())}" if wrong else f"no {what}"
        evidence = [f"{part}: {what} {version}" for part, version in wrong.items() if part]
        yield Shortfall(f"{seen}, expected {' or '.join(_alternatives(stated))}", _SOFTWARE, evidence)


def _driver(node: Node, policy: Policy, stated: str | list[str]) -> Iterator[Shortfall]:
    loaded = nvidia.driver_version(node)
    return _versions("driver", {"": loaded} if loaded else {}, stated)


def _kernel(node: Node, policy: Policy, stated: str | list[str]) -> Iterator[Shortfall]:
    return _versions("kernel", {"": node.kernel}, stated)


def _vbios(node: Node, policy: Policy, stated: str | list[str]) -> Iterator[Shortfall]:
    return _versions("VBIOS", inventory.vbios(node), stated)


def _adapter_firmware(node: Node, policy: Policy, stated: str | list[str]) -> Iterator[Shortfall]:
    return _versions("adapter firmware", inventory.adapter_firmware(node, policy), stated)


def _cpus(node: Node, policy: Policy, stated: int) -> Iterator[Shortfall]:
    online = inventory.cpus(node)
    if online < stated:
        advice = "See whether SMT is off in the BIOS or on the kernel's command line, or a CPU is offline"
        yield Shortfall(f"{count(online, 'CPU')}, expected {stated}", advice)


def _memory(node: Node, policy: Policy, stated: str) -> Iterator[Shortfall]:
    total, least = Size(host.memory(node)), Size.parse(stated)
    if total < least:
        yield Shortfall(
            f"{total.bytes / KIB**3:.1f} GiB of memory, expected {least.bytes / KIB**3:.1f}",
            "Look for a DIMM that the BIOS has turned off. The kernel reports a few per cent less than is installed",
        )


_JUDGES: dict[str, Callable[[Node, Policy, Any], Iterator[Shortfall]]] = {
    "gpus": _gpus,
    "gpu_model": _gpu_model,
    "nvlinks": _nvlinks,
    "rdma_ports": _rdma_ports,
    "driver": _driver,
    "kernel": _kernel,
    "vbios": _vbios,
    "adapter_firmware": _adapter_firmware,
    "cpus": _cpus,
    "memory": _memory,
}


def expected(node: Node, policy: Policy) -> Finding:
    if not policy.hardware_expected:
        return EXPECTED.skipped("hardware_expected is not set; `nodemend baseline` writes it")
    shortfalls: list[Shortfall] = []
    unseen = {}
    for key, stated in policy.hardware_expected.items():
        try:
            shortfalls += _JUDGES[key](node, policy, stated)
        except CannotLook as error:
            unseen[key] = f"{key} cannot be checked: {error}"
    if shortfalls:
        advice = [*dict.fromkeys(each.advice for each in shortfalls), "If this is meant, change hardware_expected"]
        return EXPECTED.fault(
            f"the node has {'; '.join(each.seen for each in shortfalls)}",
            [*dict.fromkeys(line for each in shortfalls for line in each.evidence), *unseen.values()],
            Remedy(". ".join(advice)),
        )
    if unseen:
        return EXPECTED.unknown(f"cannot tell whether the node has the expected {distinct(unseen)}", unseen.values())
    return EXPECTED.ok(f"the node has the expected {distinct(policy.hardware_expected)}")


def is_stated(node: Node, policy: Policy) -> Finding:
    """For an image, where the statement decides which checks apply."""
    if node.image and intended.is_hardware_unstated(node, policy):
        summary = "nothing says which hardware this image is for, so the checks for GPUs and RDMA were skipped"
        advice = "Give --like the capture of one of its nodes, or set hardware_expected or rdma_required"
        return EXPECTED.warn(summary, remedy=Remedy(advice))
    return EXPECTED.skipped("only the running node can answer this")


CHECKS: dict[Check, Judge] = {EXPECTED: expected}
