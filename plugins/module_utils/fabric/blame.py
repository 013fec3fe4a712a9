"""What is at fault. Pure: it depends only on the measurements. Only a failure that recurred alone is blamed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .model import ALONE, Measurement, Port, sides_of
from .schedule import TURNS_ALONE
from .standing import Standing

ADAPTER, PORT, NODE, PATH, PAIR, RAIL = "adapter", "port", "node", "path", "pair", "rail"
#: A rail that is slow only while all of its pairs run.
CONGESTION = "congestion"
#: A path that failed twice beside many confirmed ones, and got no turn alone.
LIKELY_PATH = "likely_path"
#: A port of another model, which keeps up with its own lower rate.
NARROW = "narrow"
#: A port that has neither passed nor been blamed.
UNSETTLED = "unsettled"
#: The kinds that put the fault on the port's own node, its cable or its switch port.
CULPRITS = (ADAPTER, PORT, NODE)
#: No other partner can confirm a path's failure, and congestion looks just like it.
_FAILURES_OF_A_PATH = 3


class Verdict(NamedTuple):
    kind: str
    port: Port
    #: What was seen alone, and so what the verdict rests on.
    seen: Sequence[Measurement] = ()


def _bad_adapter(standing: Standing, port: Port) -> list[Measurement]:
    loopback = standing.bad_loopbacks.get(port)
    return [loopback] if loopback and loopback.round == ALONE else []


def _only_bad_adapter(standing: Standing, ports: Sequence[Port]) -> Port | None:
    """Where no third port can tell two apart, their loopbacks may."""
    found = [port for port in ports if _bad_adapter(standing, port)]
    return found[0] if len(found) == 1 else None


def _whole_rail(standing: Standing, name: str) -> Iterator[Verdict]:
    rail = standing.rails[name]
    alone = [each for each in standing.between[name] if each.round == ALONE]
    if name in standing.dead_rails:
        tried = [port for port in rail.ports if any(side in standing.best for side in sides_of(port))]
        if alone and not any(each.gbps for each in alone):
            yield from (Verdict(RAIL, port, alone) for port in tried)
        return
    sample = [each for each in alone if each.trial not in standing.failed]
    if rail.slow_everywhere and sample:
        recurred = [each for each in sample if each.gbps < rail.rate_mark]
        below = [
            it for it in rail.ports if any(0 < standing.best.get(side, 0) < rail.rate_mark for side in sides_of(it))
        ]
        adapter = _only_bad_adapter(standing, rail.ports)
        if len(recurred) < len(sample):
            yield from (Verdict(CONGESTION, port, sample[:2]) for port in rail.ports)
        elif len(rail.ports) == 2 and adapter:
            yield Verdict(ADAPTER, adapter, [*sample, *_bad_adapter(standing, adapter)])
        else:
            yield from (Verdict(RAIL if len(rail.ports) > 2 else PAIR, port, sample[:2]) for port in below)


def _ends_at_fault(standing: Standing, failure: Measurement) -> tuple[str, list[Port]]:
    culprits = [side[0] for side in failure.sides if standing.is_at_fault(side)]
    if culprits:
        return PORT, culprits
    ends = [side[0] for side in failure.sides if side not in standing.passed]
    has_only_passed_together = not ends and all(standing.passed[side].trial == failure.trial for side in failure.sides)
    if has_only_passed_together:
        ends = list(failure.trial)
    adapter = _only_bad_adapter(standing, failure.trial)
    return (PORT, [adapter]) if adapter and adapter in ends else (PAIR, ends)


def _single_ports(standing: Standing) -> Iterator[Verdict]:
    seen: dict[tuple[str, Port], list[Measurement]] = {}
    for failure in standing.failed.values():
        has_recurred_alone = failure.round == ALONE and standing.streaks[failure.trial] > 1
        if has_recurred_alone and failure.sender.rail not in standing.dead_rails and not standing.is_bad_path(failure):
            kind, ends = _ends_at_fault(standing, failure)
            for port in ends:
                seen.setdefault((kind, port), []).append(failure)
    for (kind, port), failures in seen.items():
        if kind == PORT and _bad_adapter(standing, port):
            yield Verdict(ADAPTER, port, [*failures, *_bad_adapter(standing, port)])
        elif kind == PORT or (PORT, port) not in seen:
            yield Verdict(kind, port, failures)
    for rail in standing.rails.values():
        if len(rail.ports) == 1 and _bad_adapter(standing, rail.ports[0]):
            yield Verdict(ADAPTER, rail.ports[0], _bad_adapter(standing, rail.ports[0]))


def _paths(standing: Standing) -> Iterator[Verdict]:
    """Each goes to the end that fails with more partners, or in a tie to both."""
    failures, partners = standing.bad_paths(), standing.failing_partners()
    confirmed = {it for it in failures if it.round == ALONE and standing.streaks[it.trial] >= _FAILURES_OF_A_PATH}
    # A few are repeated for all. If those were congestion, so are the rest.
    is_widespread = len({frozenset(each.trial) for each in confirmed}) >= TURNS_ALONE // 2
    seen: dict[tuple[str, Port], list[Measurement]] = {}
    for each in failures:
        if each in confirmed or (is_widespread and standing.streaks[each.trial] > 1):
            most = max(len(partners[port]) for port in each.trial)
            for port in (port for port in each.trial if len(partners[port]) == most):
                seen.setdefault((PATH if each in confirmed else LIKELY_PATH, port), []).append(each)
    return (Verdict(kind, port, it) for (kind, port), it in seen.items() if kind == PATH or (PATH, port) not in seen)


def _narrow_links(standing: Standing) -> Iterator[Verdict]:
    """Another model is excused its lower rate. But it may be a replacement on a bad cable, and jobs wait for it."""
    for rail in standing.rails.values():
        for port in rail.ports:
            if rail.is_other_model(port) and port.gbps < rail.shares.of_median * rail.gbps:
                yield Verdict(NARROW, port)


def _with_whole_nodes(standing: Standing, verdicts: list[Verdict]) -> list[Verdict]:
    """If every one of a node's several ports is at fault, their cables are hardly the cause."""
    ports = Counter(port.node for rail in standing.rails.values() if len(rail.ports) > 1 for port in rail.ports)
    paired = (each for each in verdicts if len(standing.rails[each.port.rail].ports) > 1)
    blamed = Counter(each.port.node for each in paired if each.kind in CULPRITS)
    whole = {node for node, count in blamed.items() if count == ports[node] > 1}
    return [
        each._replace(kind=NODE) if each.kind in CULPRITS and each.port.node in whole else each for each in verdicts
    ]


def _is_open(standing: Standing, port: Port) -> bool:
    """A port that has passed is not held back by a single failure that was never confirmed."""
    in_doubt = filter(standing.is_in_doubt, sides_of(port))
    return any(side not in standing.passed or standing.is_at_fault(side) for side in in_doubt)


def blame(standing: Standing) -> list[Verdict]:
    """A port without a verdict has passed, or has no partner."""
    verdicts = _with_whole_nodes(standing, list(_single_ports(standing)))
    culprits = {each.port for each in verdicts}
    verdicts += [each for each in (*_paths(standing), *_narrow_links(standing)) if each.port not in culprits]
    verdicts += [each for name in standing.rails for each in _whole_rail(standing, name) if each.port not in culprits]
    judged = {each.port for each in verdicts}
    paired = (port for rail in standing.rails.values() if len(rail.ports) > 1 for port in rail.ports)
    return verdicts + [Verdict(UNSETTLED, port) for port in paired if port not in judged and _is_open(standing, port)]
