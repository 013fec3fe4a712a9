"""What a test has found, as the nodes of the usual report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..areas.fabric import checks
from ..finding import Finding, Remedy, Status
from ..formats.rates import rate_text
from ..formats.text import count, distinct, redacted
from ..survey import Survey
from . import blame
from .blame import Verdict
from .conductor import Conductor
from .model import Port, Side, sides_of
from .standing import Standing
from .wording import Wording

_STATUSES = {
    **dict.fromkeys((blame.UNSETTLED, blame.LIKELY_PATH), Status.UNKNOWN),
    **dict.fromkeys((blame.CONGESTION, blame.NARROW), Status.WARN),
}


def node_json(findings: Sequence[Finding], waivers: Mapping[str, str]) -> dict[str, Any]:
    """A node of the report, less its name."""
    return Survey([each.under(waivers) for each in findings], {}).to_json()


def _one_for_each_id(findings: Sequence[Finding]) -> list[Finding]:
    merged: dict[str, Finding] = {}
    for each in sorted(findings, key=lambda finding: -finding.status):
        first = merged.setdefault(each.id, each)
        if first is not each:
            advice = ". ".join(it.remedy.text for it in (first, each) if it.remedy)
            merged[each.id] = replace(
                first,
                summary=f"{first.summary}; {each.summary}",
                evidence=(*first.evidence, *each.evidence),
                remedy=Remedy(advice) if advice else None,
            )
    return list(merged.values())


class Outcome:
    def __init__(self, test: Conductor) -> None:
        self.test, self.links = test, test.lineup.links
        self.standing = Standing(test.ports, test.measurements)
        self._wording = Wording(self.standing, self.links)
        self._without_link = {**test.lineup.missing_links(), **dict.fromkeys(test.fallen, True)}
        self._verdicts: dict[str, list[Verdict]] = {name: [] for name in test.lineup.members}
        self._ports: dict[str, list[Port]] = {name: [] for name in test.lineup.members}
        for verdict in blame.blame(self.standing):
            self._verdicts[verdict.port.node].append(verdict)
        for port, link in self.links.items():
            if not link.down or port in self._without_link:
                self._ports[port.node].append(port)

    def _no_link(self, port: Port) -> Finding:
        link, say = self.links[port], checks.PORT.fault if self._without_link[port] else checks.PORT.warn
        if link.down.startswith(("INIT", "ARMED")):
            advice = Remedy("See that a subnet manager runs on its fabric, and read that manager's log")
            return say(f"{port.name} has a link, but is not active ({link.down})", self._wording.far_end(port), advice)
        what = f"has no link ({link.down})" if link.down else "lost its link during the test"
        advice = Remedy(f"Reseat or replace {self._wording.cable(port)}, and see that its switch port is enabled")
        return say(
            f"{port.name} {what}: its cable is out, or its switch port is off", self._wording.far_end(port), advice
        )

    def _rate(self, side: Side) -> float | None:
        """Its best, unless it was found at fault. Then a rate from before the fault would mislead."""
        own = [each for each in self._verdicts[side[0].node] if each.kind in blame.CULPRITS and each.port is side[0]]
        failures = [it.gbps for each in own for it in each.seen if side in it.sides and it.sender is not it.receiver]
        return min(failures) if failures else self.standing.best.get(side)

    def _passed(self, name: str) -> Iterator[Finding]:
        ports = [port for port in self._ports[name] if port not in self._without_link]
        rates = {port: [self._rate(side) or 0 for side in sides_of(port)] for port in ports}
        paired = {port: both for port, both in rates.items() if all(both)}
        alone = distinct(port.name for port in ports if port not in paired)
        evidence = [f"{port.name} sends {rate_text(a)} and receives {rate_text(b)}" for port, (a, b) in paired.items()]
        if paired:
            least = rate_text(min(map(min, paired.values())))
            evidence += [f"{alone} had no partner"] if alone else []
            yield checks.PORT.ok(f"{count(len(paired), 'port')} at {least} or more, both ways", evidence)
        else:
            has_lost_partners = self.test.departures or self.test.lineup.obstacles
            say = checks.PORT.unknown if has_lost_partners else checks.PORT.skipped
            yield say(f"{alone} had no partner: the test takes a second node on the same rail")
        looped = [self.standing.loopbacks[port] for port in ports if port in self.standing.loopbacks]
        gaps = [self.standing.unmeasured[it] for it in ports if it in self.standing.unmeasured and it not in paired]
        if gaps:
            yield checks.ADAPTER.unknown(
                f"{gaps[0].sender.name} could not be measured against itself: {gaps[0].detail}"
            )
        elif looped and all(each.gbps and each.sender not in self.standing.bad_loopbacks for each in looped):
            least = rate_text(min(each.gbps for each in looped))
            evidence = [f"{each.sender.name}: {rate_text(each.gbps)}" for each in looped]
            yield checks.ADAPTER.ok(f"{count(len(looped), 'loopback')} at {least} or more", evidence)

    def findings(self, name: str) -> list[Finding]:
        if name in self.test.lineup.obstacles:
            return [checks.PORT.unknown(self.test.lineup.obstacles[name])]
        departure = self.test.departures.get(name)
        if departure and departure.has_job:
            return [checks.PORT.skipped(f"its results were dropped, because {departure.why}")]
        if departure:
            return [checks.NODE.unknown(departure.why)]
        found = [self._no_link(port) for port in self._ports[name] if port in self._without_link]
        found += self._wording.of(self._verdicts[name])
        return _one_for_each_id(found) or list(self._passed(name))

    def _status(self, port: Port) -> Status:
        if port in self._without_link:
            return Status.FAULT if self._without_link[port] else Status.WARN
        verdicts = [_STATUSES.get(each.kind, Status.FAULT) for each in self._verdicts[port.node] if each.port is port]
        return max(verdicts, default=Status.OK if sides_of(port)[0] in self.standing.best else Status.SKIPPED)

    def _rates(self, port: Port) -> dict[str, Any]:
        sent, received = (rate and float(f"{rate:.4g}") for rate in map(self._rate, sides_of(port)))
        entry = {"port": redacted(port.name), "rail": redacted(port.rail), "status": str(self._status(port))}
        return {**entry, "sent_gbps": sent, "received_gbps": received}

    def node(self, name: str, waivers: Mapping[str, str]) -> dict[str, Any]:
        ports = [] if name in self.test.departures else self._ports.get(name, [])
        rates = {"fabric": list(map(self._rates, ports))} if ports else {}
        return {**node_json(self.findings(name), waivers), **rates}

    def to_exclude(self) -> list[str]:
        """The nodes that a job should avoid. No choice helps with a whole rail."""
        verdicts, lineup = [each for own in self._verdicts.values() for each in own], self.test.lineup
        avoided = {each.port.node for each in verdicts if each.kind in (*blame.CULPRITS, blame.PAIR)}
        avoided.update(port.node for port, is_certain in self._without_link.items() if is_certain)
        avoided.update(name for name, departure in self.test.departures.items() if not departure.has_job)
        avoided.update(lineup.odd_ones_out)
        partners = self.standing.failing_partners()
        for port in (each.port for each in verdicts if each.kind in (blame.PATH, blame.LIKELY_PATH)):
            # Of a single path, one end is enough.
            if len(partners[port]) > 1 or not {each.node for each in partners[port]} & avoided:
                avoided.add(port.node)
        return [name for name in (*lineup.members, *lineup.obstacles) if name in avoided]
