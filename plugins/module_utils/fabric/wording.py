"""A verdict as a finding: what was seen, and what to do about it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ..areas.fabric import checks
from ..finding import Finding, Remedy
from ..formats.rates import rate_text
from ..formats.text import distinct
from .blame import Verdict
from .member import TCP, Link
from .model import ALONE, DEAD, LARGE_HANG, Measurement, Port
from .standing import Standing

_MTU = "small messages pass and large ones hang"


def _line(each: Measurement) -> str:
    way = f"{each.sender} to itself" if each.sender is each.receiver else f"{each.sender} -> {each.receiver}"
    outcome = f"{each.symptom} ({each.detail})" if each.symptom else rate_text(each.gbps)
    return f"{way}, {'alone' if each.round == ALONE else f'round {each.round}'}: {outcome}"


def _symptom(seen: Sequence[Measurement]) -> str:
    """The MTU comes first: an acknowledgement is small, so it may spare one direction."""
    symptoms = {each.symptom for each in seen}
    return LARGE_HANG if LARGE_HANG in symptoms else DEAD if DEAD in symptoms else ""


def _how(seen: Sequence[Measurement]) -> str:
    slow = f"slow, at {rate_text(min(each.gbps for each in seen))}"
    return {LARGE_HANG: _MTU, DEAD: "nothing gets through"}.get(_symptom(seen), slow)


class Wording:
    """Each method gives the finding for one node's verdicts of the kind with its name."""

    def __init__(self, standing: Standing, links: Mapping[Port, Link]) -> None:
        self.standing, self.links = standing, links
        self._measured: dict[Port, list[Measurement]] = {}
        for each in (measurement for found in standing.between.values() for measurement in found):
            for port in each.trial:
                self._measured.setdefault(port, []).append(each)
        self._failing_partners = standing.failing_partners()

    def far_end(self, port: Port) -> list[str]:
        far_end = self.links[port].far_end
        return [f"far end of {port}: {far_end}"] if far_end else []

    def cable(self, port: Port) -> str:
        link = self.links[port]
        return f"the cable from {port} to {link.far_end}" if link.switch else f"the cable of {port}"

    def _history(self, verdict: Verdict) -> Iterator[str]:
        port, rail = verdict.port, self.standing.rails[verdict.port.rail]
        yield from map(_line, dict.fromkeys([*self._measured.get(port, ()), *verdict.seen]))
        if rail.median:
            yield f"the median of rail {port.rail} is {rate_text(rail.median)}"
        if self.links[port].link_gbps:
            yield f"{port.name} has a link of {rate_text(self.links[port].link_gbps)}"
        yield from self.far_end(port)
        if port.switch and all(it.sender.switch != it.receiver.switch for it in self._measured.get(port, ())):
            yield "it met no port on its own switch, so that switch's uplinks may be the cause"

    def _evidence(self, verdicts: Sequence[Verdict]) -> list[str]:
        return list(dict.fromkeys(line for each in verdicts for line in self._history(each)))

    def _about_port(self, verdict: Verdict) -> str:
        port, seen = verdict.port, [each for each in verdict.seen if each.sender is not each.receiver]
        if _symptom(seen):
            return f"{port.name} passes nothing" if _symptom(seen) == DEAD else f"on {port.name} {_MTU}"
        worst = {"sends" if it.sender is port else "receives": it.gbps for it in sorted(seen, key=lambda it: -it.gbps)}
        ways = [f"{verb} at {rate_text(worst[verb])}" for verb in ("sends", "receives") if verb in worst]
        median = rate_text(self.standing.rails[port.rail].median)
        return f"{port.name} is slow: it {' and '.join(ways)}, and its rail's median is {median}"

    def _advice_for_port(self, verdict: Verdict) -> str:
        port, link = verdict.port, self.links[verdict.port]
        if _symptom(verdict.seen) == LARGE_HANG:
            switch_port = link.far_end if link.switch else f"the switch port of {port}"
            return f"Raise the MTU of {switch_port} to that of the node"
        if _symptom(verdict.seen) == DEAD and link.transport == TCP and port.name != port.rail:
            return f"NCCL chooses {port.name} here and {port.rail} on most nodes; see `nodemend check --only network`"
        if _symptom(verdict.seen) == DEAD:
            causes = "partition" if link.layer == "InfiniBand" else "VLAN, and its own address, routes and firewall"
            return f"{port} has a link, so check its switch port's {causes}; then replace {self.cable(port)}"
        return f"Reseat or replace {self.cable(port)}, and check both of its ends for errors and rate limits"

    def port(self, verdicts: Sequence[Verdict]) -> Finding:
        advice = Remedy(". ".join(map(self._advice_for_port, verdicts)))
        return checks.PORT.fault("; ".join(map(self._about_port, verdicts)), self._evidence(verdicts), advice)

    def adapter(self, verdicts: Sequence[Verdict]) -> Finding:
        summary = "; ".join(f"{each.port.name} fails even against itself: {_how(each.seen[-1:])}" for each in verdicts)
        advice = "A loopback uses no cable. See `nodemend check --only rdma`, then reseat or replace the adapter"
        return checks.ADAPTER.fault(summary, self._evidence(verdicts), Remedy(advice))

    def node(self, verdicts: Sequence[Verdict]) -> Finding:
        seen = [measurement for each in verdicts for measurement in each.seen]
        advice = "Look for what its ports share: `nodemend check` for the IOMMU, PCIe and memory; its MTU and firewall"
        evidence = [*map(_line, seen), *(line for each in verdicts for line in self.far_end(each.port))]
        return checks.NODE.fault(f"all {len(verdicts)} ports fail: {_how(seen)}", evidence, Remedy(advice))

    def _between(self, verdicts: Sequence[Verdict]) -> tuple[str, list[str]]:
        """The same on both nodes, so that a report shows them in one row."""
        pairs: dict[str, list[Measurement]] = {}
        for each in (measurement for verdict in verdicts for measurement in verdict.seen):
            pairs.setdefault(" and ".join(sorted(map(str, each.trial))), []).append(each)
        seen = [each for found in pairs.values() for each in found]
        ends = sorted({port for each in seen for port in each.trial}, key=str)
        summary = "; ".join(f"between {names}: {_how(found)}" for names, found in pairs.items())
        return summary, [*sorted(set(map(_line, seen))), *(line for port in ends for line in self.far_end(port))]

    def path(self, verdicts: Sequence[Verdict]) -> Finding:
        summary, evidence = self._between(verdicts)
        advice = "Both ends pass with others, so check the switches and uplinks between them: errors, MTU and routes"
        for port in (each.port for each in verdicts if len(self._failing_partners[each.port]) > 1):
            advice += f". Start at the switch of {port}, which fails with more partners"
        return checks.PATH.fault(summary, evidence, Remedy(advice))

    def likely_path(self, verdicts: Sequence[Verdict]) -> Finding:
        summary, evidence = self._between(verdicts)
        return checks.PATH.unknown(f"{summary}; too many paths fail to repeat each alone", evidence)

    def narrow(self, verdicts: Sequence[Verdict]) -> Finding:
        ports = [(each.port, self.standing.rails[each.port.rail].gbps) for each in verdicts]
        words = (
            f"{it.name} can carry only {rate_text(it.gbps)}, and its rail {rate_text(usual)}" for it, usual in ports
        )
        advice = "It is of another model. If that should be faster, check its cable and its slot; jobs wait for it"
        return checks.PORT.warn("; ".join(words), self._evidence(verdicts), Remedy(advice))

    def pair(self, verdicts: Sequence[Verdict]) -> Finding:
        summary, evidence = self._between(verdicts)
        advice = "Either end may be at fault. Test again with two more nodes that are known to be good"
        return checks.PAIR.fault(summary, evidence, Remedy(advice))

    def _about_rail(self, verdict: Verdict) -> str:
        name, rail = verdict.port.rail, self.standing.rails[verdict.port.rail]
        if name in self.standing.dead_rails:
            return f"on all of rail {name}, {_how(verdict.seen)}"
        median, due = rate_text(rail.median), rate_text(rail.gbps)
        return f"rail {name} is slow everywhere: {median}, on ports that should carry at least {due}"

    def _whole_rails(self, verdicts: Sequence[Verdict]) -> tuple[str, list[str]]:
        summary = "; ".join(dict.fromkeys(map(self._about_rail, verdicts)))
        return summary, list(dict.fromkeys(_line(each) for verdict in verdicts for each in verdict.seen))

    def rail(self, verdicts: Sequence[Verdict]) -> Finding:
        advice = {
            LARGE_HANG: "Raise the switches' MTU to that of the nodes",
            DEAD: "Check the rail's switches, routes and partitions. A firewall needs nodemend_fabric_tcp_port",
        }.get(
            _symptom([each for verdict in verdicts for each in verdict.seen]),
            "Look for what the nodes share: `nodemend check` for the IOMMU and PCIe; the MTU, and the switches' flow "
            "control. If this is the rate that they were built for, set nodemend_fabric_gbps",
        )
        return checks.RAIL.fault(*self._whole_rails(verdicts), Remedy(advice))

    def congestion(self, verdicts: Sequence[Verdict]) -> Finding:
        summary, evidence = self._whole_rails(verdicts)
        advice = Remedy("Other traffic shares the fabric, or its uplinks are oversubscribed or down")
        return checks.RAIL.warn(f"{summary}, though a pair alone reaches that", evidence, advice)

    def unsettled(self, verdicts: Sequence[Verdict]) -> Finding:
        gaps = [self.standing.unmeasured[each.port] for each in verdicts if each.port in self.standing.unmeasured]
        why = gaps[0].detail if gaps else "no sound partner was left"
        names = distinct(each.port.name for each in verdicts)
        return checks.PORT.unknown(
            f"{names} could not be judged: {why}", [*map(_line, gaps), *self._evidence(verdicts)]
        )

    def of(self, verdicts: Sequence[Verdict]) -> list[Finding]:
        by_kind: dict[str, list[Verdict]] = {}
        for each in verdicts:
            by_kind.setdefault(each.kind, []).append(each)
        return [getattr(self, kind)(found) for kind, found in by_kind.items()]
