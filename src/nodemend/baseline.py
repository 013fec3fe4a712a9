"""Write `hardware_expected` from a node that is known to be good."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import inventory
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import expected, version_range
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.size import KIB, Size
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import error_line
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Node
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.system import host, nvidia
from nodemend.errors import BadInput

#: A new kernel moves MemTotal by less than this share, and the loss of one DIMM in 32 by more.
_MEMORY_MARGIN = 0.02


class Baseline(NamedTuple):
    name: str
    expected: dict[str, Any]
    #: Why a key was left out, though the node may have what it describes.
    unread: dict[str, str]


def _one_or_all(values: Iterable[str]) -> str | list[str]:
    distinct = sorted(set(values))
    return distinct[0] if len(distinct) == 1 else distinct


def _at_least(versions: Iterable[str]) -> str | list[str]:
    """An upgrade is then no fault. Where parts differ, no one least value fits them all, so each is named."""
    distinct = sorted(set(map(version_range.normalised, filter(None, versions))))
    return f">={distinct[0]}" if len(distinct) == 1 else distinct


def _ports(node: Node) -> list[dict[str, float]]:
    rates = Counter(port.gbps for port in inventory.ports(node) if port.active)
    return [{"rate": rate, "count": rates[rate]} for rate in sorted(rates, reverse=True)]


def _nvlinks(node: Node) -> int | None:
    return min((len(gpu.active) for gpu in inventory.nvlinks(node)), default=0) or None


def _memory(node: Node) -> str:
    mib = int(host.memory(node) * (1 - _MEMORY_MARGIN)) // KIB**2
    return f"{mib // KIB} GiB" if mib >= 64 * KIB else f"{mib} MiB"


def take(name: str, node: Node, policy: Policy) -> Baseline:
    policy.configure(node)
    readers: dict[str, Callable[[], object]] = {
        "gpus": lambda: len(inventory.gpus(node)),
        "gpu_model": lambda: _one_or_all(inventory.models(node).values()),
        "nvlinks": lambda: _nvlinks(node),
        "rdma_ports": lambda: _ports(node),
        "driver": lambda: _at_least([nvidia.driver_version(node) or ""]),
        # What follows the build's number is its flavour, such as `generic`, and those have no order.
        "kernel": lambda: _at_least(re.findall(r"^[0-9]+(?:\.[0-9]+)*(?:-[0-9]+)?", node.kernel)),
        "vbios": lambda: _at_least(inventory.vbios(node).values()),
        "adapter_firmware": lambda: _at_least(inventory.adapter_firmware(node, policy).values()),
        "cpus": lambda: inventory.cpus(node),
        "memory": lambda: _memory(node),
    }
    found = Baseline(name, {}, {})
    for key, read in readers.items():
        try:
            value = read()
            if re.search("{[{%#]", str(value)):
                raise ValueError("Ansible would take the node's answer for a template")
            found.expected.update(expected.read({key: value}) if value != [] else {})
        except (CannotLook, ValueError) as error:
            found.unread[key] = str(error)
    return found


def agreed(baselines: list[Baseline]) -> dict[str, Any]:
    """What all of the nodes have. If they differ, one of them may be the sick one, and only their owner knows which."""
    first, *others = baselines
    for other in others:
        for key in expected.KEYS:
            ours, theirs = first.expected.get(key), other.expected.get(key)
            if key != "memory" and ours != theirs:
                difference = f"{first.name} and {other.name} differ in {key} ({ours} and {theirs})"
                raise BadInput(error_line(f"{difference}; take the baseline from one node that is known to be good"))
    memories = [each.expected["memory"] for each in baselines if "memory" in each.expected]
    return first.expected | ({"memory": min(memories, key=Size.parse)} if memories else {})


def render(stated: dict[str, Any]) -> str:
    return "---\n" + yaml.safe_dump(
        {"hardware_expected": stated}, sort_keys=False, default_flow_style=False, width=1000
    )
