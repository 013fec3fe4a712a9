"""How each port stands after the measurements so far. The schedule and the blame both start from this."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from . import marks
from .model import ALONE, SUSPECTS, UNMEASURED, Measurement, Port, Side, Trial, sides_of

#: A failure has two ends. It takes a second partner to tell which is at fault.
ENOUGH_WITNESSES = 2


def by_rail(ports: Iterable[Port]) -> dict[str, list[Port]]:
    """Each rail's ports, with those of one model and one switch side by side, and otherwise as given."""
    rails: dict[str, list[Port]] = {}
    for port in ports:
        rails.setdefault(port.rail, []).append(port)
    return {name: sorted(found, key=lambda port: (port.model, port.switch)) for name, found in rails.items()}


def _is_dead(between: Sequence[Measurement]) -> bool:
    """Whether several pairs of a rail were tried, and nothing got through between any."""
    has_passed_any = any(each.gbps for each in between if each.round < ALONE)
    return not has_passed_any and len({frozenset(each.trial) for each in between}) > 1


class Standing:
    """`measurements` are in the order of their rounds. Those that involve a port outside `ports` are dropped."""

    def __init__(self, ports: Sequence[Port], measurements: Iterable[Measurement]) -> None:
        rails, present = by_rail(ports), set(ports)
        between: dict[str, list[Measurement]] = {name: [] for name in rails}
        loopbacks: list[Measurement] = []
        #: For each port, the last time that the tool gave no result.
        self.unmeasured: dict[Port, Measurement] = {}
        for each in measurements:
            if each.sender not in present or each.receiver not in present:
                continue
            if each.symptom == UNMEASURED:
                self.unmeasured[each.sender] = self.unmeasured[each.receiver] = each
            else:
                (loopbacks if each.sender == each.receiver else between[each.sender.rail]).append(each)

        self.rails = {name: marks.Rail(found, between[name]) for name, found in rails.items()}
        self.marks = {port: self.rails[port.rail].mark(port) for port in ports}
        self.between = between
        self.dead_rails = {name for name, found in between.items() if _is_dead(found)}
        #: The last loopback of each port, and those that failed.
        self.loopbacks = {each.sender: each for each in loopbacks}
        self.bad_loopbacks: dict[Port, Measurement] = {}
        least, can_loop = marks.loopback_marks(ports, loopbacks), {each.sender.model for each in loopbacks if each.gbps}
        for port, each in self.loopbacks.items():
            if port.model not in can_loop:  # Policy routing, or a virtual function, may rule a loopback out.
                self.unmeasured.setdefault(port, each)
            elif each.symptom or each.gbps < least[port]:
                self.bad_loopbacks[port] = each

        self.best: dict[Side, float] = {}
        #: The last measurement in which a side reached its mark.
        self.passed: dict[Side, Measurement] = {}
        #: A side's failures since then, the last with each partner.
        self.failures: dict[Side, dict[Port, Measurement]] = {}
        #: By sender and receiver, the last measurement if it failed.
        self.failed: dict[Trial, Measurement] = {}
        #: For those, how many have failed in a row.
        self.streaks: dict[Trial, int] = {}
        for found in between.values():
            for each in found:
                self._take(each)

    def _take(self, each: Measurement) -> None:
        has_failed = bool(each.symptom) or each.gbps < min(self.marks[each.sender], self.marks[each.receiver])
        if has_failed:
            self.streaks[each.trial] = self.streaks[each.trial] + 1 if each.trial in self.failed else 1
            self.failed[each.trial] = each
        else:
            self.failed.pop(each.trial, None)
        for side in each.sides:
            self.best[side] = max(self.best.get(side, 0), each.gbps)
            if has_failed:
                self.failures.setdefault(side, {})[each.facing(side)[0]] = each
            elif each.gbps >= self.marks[side[0]]:
                self.passed[side] = each
                self.failures.pop(side, None)
            else:  # It has kept up with a slower model, which shows nothing about its other partners.
                self.failures.get(side, {}).pop(each.facing(side)[0], None)

    def strikes(self, side: Side) -> list[Measurement]:
        """Its failures with partners that have passed. One that never passes explains a failure by itself."""
        return [each for each in self.failures.get(side, {}).values() if each.facing(side) in self.passed]

    def witnessed(self, side: Side) -> list[Measurement]:
        """Its strikes with partners that are not failing with others as well."""
        return [each for each in self.strikes(side) if len(self.strikes(each.facing(side))) < ENOUGH_WITNESSES]

    def is_at_fault(self, side: Side) -> bool:
        """One that was retested and passed is cleared for good. Its further failures are those of paths."""
        is_cleared = side in self.passed and self.passed[side].round >= SUSPECTS
        return not is_cleared and len(self.witnessed(side)) >= ENOUGH_WITNESSES

    def can_testify(self, port: Port) -> bool:
        """Behind a bad uplink every port is a suspect, and yet only those ports can clear each other."""
        return all(side in self.passed and len(self.strikes(side)) < ENOUGH_WITNESSES for side in sides_of(port))

    def is_in_doubt(self, side: Side) -> bool:
        if side in self.passed:
            return side in self.failures and bool(self.strikes(side))
        return bool(self.failures.get(side)) or side not in self.best

    def is_suspect(self, port: Port) -> bool:
        return any(map(self.is_in_doubt, sides_of(port)))

    def is_bad_path(self, failure: Measurement) -> bool:
        """Whether both ends do clearly better with others. A port that only just passes is no case against a path."""
        for side in failure.sides:
            passed = self.passed.get(side)
            if passed is None or passed.trial == failure.trial or self.is_at_fault(side):
                return False
        share = self.rails[failure.sender.rail].shares.of_median
        return failure.gbps < share * min(self.best[side] for side in failure.sides)

    def bad_paths(self) -> list[Measurement]:
        return list(filter(self.is_bad_path, self.failed.values()))

    def failing_partners(self) -> dict[Port, set[Port]]:
        """For each end of a bad path, the other ends."""
        partners: dict[Port, set[Port]] = {}
        for each in self.bad_paths():
            partners.setdefault(each.sender, set()).add(each.receiver)
            partners.setdefault(each.receiver, set()).add(each.sender)
        return partners
