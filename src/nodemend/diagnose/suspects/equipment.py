"""The host whose network, adapters or NCCL differ from the rest."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from nodemend.diagnose.model import Evidence, Suspect
from nodemend.diagnose.suspects import areas
from nodemend.diagnose.suspects.job import Job

Trait = TypeVar("Trait")


class Oddity(NamedTuple):
    suspect: Suspect
    #: The lines of the odd host and of a usual one, where the difference is a loss that slows or stops a job.
    loss: list[Evidence]


def oddities(job: Job) -> Iterator[Oddity]:
    equipment, examples = job.roster.equipment, job.roster.examples

    def quoted(*traits: str | int) -> list[Evidence]:
        return [examples[trait] for trait in traits if trait in examples]

    networks = _networks(job)
    for host, usual in _odd(networks, better=lambda network: network != "Socket"):
        why = f"It uses the network {networks[host]} where its peers use {usual}"
        loss = quoted("Socket", usual) if networks[host] == "Socket" else []
        yield Oddity(Suspect(host, job.only_rank(host), None, why, ("rdma",)), loss)

    counts = {host: each.adapter_count for host, each in equipment.items() if each.adapter_count}
    names = Counter(frozenset(each.adapters) for each in equipment.values() if each.adapter_count)
    usual_names = {len(each): each for each, _ in reversed(names.most_common())}
    for host, count in _odd(counts, better=lambda count: count):
        differing = _differing(frozenset(equipment[host].adapters), usual_names.get(count, frozenset()))
        why = f"It uses {counts[host]} adapter{'s' if counts[host] > 1 else ''} where its peers use {count}"
        if len(differing) > 1:
            why += f"; they differ in {', '.join(differing)}"
        device = differing[0] if len(differing) == 1 else None
        loss = quoted(counts[host], count) if counts[host] < count else []
        yield Oddity(Suspect(host, job.only_rank(host), device, why, ("rdma",)), loss)

    layers = {host: each.link_layer for host, each in equipment.items() if each.link_layer}
    for host, usual in _odd(layers, better=lambda _: 0):
        why = f"Its first adapter is {layers[host]} where its peers' is {usual}"
        yield Oddity(Suspect(host, job.only_rank(host), None, why, areas.UNREACHABLE), [])

    versions = {host: each.version for host, each in equipment.items() if each.version}
    for host, usual in _odd(versions, better=lambda _: 0):
        why = f"It runs NCCL {versions[host]} where its peers run {usual}"
        yield Oddity(Suspect(host, job.only_rank(host), None, why, ("nccl",)), [])


def _networks(job: Job) -> dict[str, str]:
    """A host that lists RDMA adapters and names no network uses them, under the name that the other hosts give."""
    equipment = job.roster.equipment
    named = Counter(each.network for each in equipment.values() if each.network not in ("", "Socket"))
    rdma = max(named, key=named.__getitem__, default="IB")
    return {host: each.network or rdma for host, each in equipment.items() if each.network or each.adapters}


def _odd(traits: Mapping[str, Trait], better: Callable[[Trait], int]) -> list[tuple[str, Trait]]:
    """Each host that differs from most, with what most have. Of two hosts, only one that is worse off is odd."""
    counts = Counter(traits.values())
    if len(counts) < 2:
        return []
    usual = max(counts, key=lambda trait: (counts[trait], better(trait)))
    worse_of_two = len(traits) == 2 and len(set(map(better, counts))) == 2
    if 2 * counts[usual] <= len(traits) and not worse_of_two:
        return []
    return [(host, usual) for host, trait in traits.items() if trait != usual]


def _differing(own: frozenset[str], usual: frozenset[str]) -> list[str]:
    """Empty where hosts name their adapters differently, since names then say nothing."""
    return sorted(usual ^ own) if own and usual and (own < usual or usual < own) else []
