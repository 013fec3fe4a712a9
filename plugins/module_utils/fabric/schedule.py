"""Who meets whom in each round. Pure: it depends only on the ports and on what has been measured.

A round is taken in turns, and a node has one trial in a turn: its rails share memory and PCIe.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Callable

from .model import ALONE, FAR, LOOPBACK, NEAR, SUSPECTS, Measurement, Port, Trial, sides_of
from .standing import Standing, by_rail

#: Up to so many failures of ports are repeated one at a time, and more are spread over so many turns. As many paths are
#: repeated, always one at a time.
TURNS_ALONE = 16
#: How far along a rail to look for a free partner.
_REACH = 64


def _neighbours(ports: Sequence[Port]) -> list[Trial]:
    """These mostly share a switch, so no uplink is in their way."""
    return list(zip(ports[::2], ports[1::2]))


def _opposites(ports: Sequence[Port]) -> list[Trial]:
    """These mostly cross the spine. Of an odd number, the first meets the last, which had no neighbour."""
    if len(ports) % 2 and len(ports) > 1:
        return [*_opposites(ports[1:]), (ports[0], ports[-1])]
    return list(zip(ports, ports[len(ports) // 2 :])) if len(ports) > 1 else []


def _strangers(ports: Sequence[Port], met: set[Trial]) -> Iterator[Trial]:
    """Disjoint pairs that have not met."""
    taken: set[Port] = set()
    for index, port in enumerate(ports):
        others = (each for each in ports[index + 1 : index + _REACH] if each not in taken and (port, each) not in met)
        partner = None if port in taken else next(others, None)
        if partner:
            taken.add(partner)
            yield port, partner


def _around(ports: Sequence[Port], index: int) -> Iterator[Port]:
    for distance in range(1, _REACH):
        yield from (ports[at] for at in (index - distance, index + distance) if 0 <= at < len(ports))


def _earlier_partner(standing: Standing, port: Port, number: int) -> Port | None:
    """For a port that has passed and then failed. If it passes with the same partner again, the path was at fault."""
    for side in filter(standing.is_in_doubt, sides_of(port)):
        if side in standing.passed:
            partner = standing.passed[side].facing(side)[0]
            if partner not in standing.failures[side] and (number == SUSPECTS or not standing.is_suspect(partner)):
                return partner
    return None


def _partners(ports: Sequence[Port], witnesses: list[Port], met: set[Trial]) -> Callable[[int], Port | None]:
    """For the port at an index, the nearest witness that is new to it, which is most likely on its own switch."""
    free, in_turn = set(witnesses), itertools.cycle(witnesses)

    def partner_of(index: int) -> Port | None:
        port = ports[index]
        near = (each for each in _around(ports, index) if each in free and each.model == port.model)
        for each in itertools.chain(near, itertools.islice(in_turn, min(len(witnesses), _REACH))):
            if each is not port and (port, each) not in met:
                free.discard(each)
                return each
        return None

    return partner_of


def _against_sound_ports(standing: Standing, ports: Sequence[Port], met: set[Trial], number: int) -> Iterator[Trial]:
    partner_of, left_over = _partners(ports, list(filter(standing.can_testify, ports)), met), []
    for index, port in enumerate(ports):
        if standing.is_suspect(port):
            partner = _earlier_partner(standing, port, number) or partner_of(index)
            if partner:
                yield port, partner
            else:
                left_over.append(port)
    # With no sound port at hand, two suspects may yet clear each other.
    yield from _strangers(left_over, met)


def _against_bystanders(
    ports: Sequence[Port], paths: Sequence[Trial], met: set[Trial], standing: Standing
) -> Iterator[Trial]:
    """The end of a bad path that also fails with a third port is the one that is cut off."""
    ends = {port for trial in paths for port in trial}
    bystanders = [port for port in ports if port not in ends and not standing.is_suspect(port)]
    in_turn = itertools.cycle(bystanders)
    for port in (each for each in ports if each in ends):
        partner = next((each for each in itertools.islice(in_turn, _REACH) if (port, each) not in met), None)
        if partner:
            yield port, partner


def _suspects(standing: Standing, number: int) -> Iterator[Trial]:
    paths = [failure.trial for failure in standing.bad_paths()] if number > SUSPECTS else []
    # Most of these were only congested. Trying them again thins out what must be repeated alone.
    yield from paths
    for name, rail in standing.rails.items():
        met = {trial for each in standing.between[name] for trial in (each.trial, each.trial[::-1])}
        yield from _against_sound_ports(standing, rail.ports, met, number)
        if rail.slow_everywhere:
            yield from _strangers([port for port in rail.ports if not standing.is_suspect(port)], met)
        yield from _against_bystanders(rail.ports, paths, met, standing)


def _sample(standing: Standing, name: str) -> Iterator[Trial]:
    """One pair that stands for a rail that fails everywhere."""
    rail, found = standing.rails[name], standing.between[name]
    if name in standing.dead_rails:
        yield found[0].trial
    elif rail.slow_everywhere:
        typical = [each for each in found if each.trial not in standing.failed and each.gbps < rail.rate_mark]
        yield from (each.trial for each in sorted(typical, key=lambda each: abs(each.gbps - rail.median))[:1])


def _failures_of_ports(standing: Standing) -> Iterator[Trial]:
    for side, failures in standing.failures.items():
        if failures and standing.is_in_doubt(side) and side[0].rail not in standing.dead_rails:
            latest = max(standing.witnessed(side) or failures.values(), key=lambda each: each.round)
            if not standing.is_bad_path(latest):
                yield latest.trial
    for port in standing.bad_loopbacks:
        if standing.is_suspect(port) or standing.rails[port.rail].slow_everywhere:
            yield port, port


def _failures_like_congestion(standing: Standing) -> list[Trial]:
    """Any other traffic could cause these, so each needs a turn to itself."""
    paths = sorted(standing.bad_paths(), key=lambda each: (-standing.streaks[each.trial], each.gbps))
    samples = [trial for name in standing.rails for trial in _sample(standing, name)]
    return samples + _distinct(each.trial for each in paths)[:TURNS_ALONE]


def _distinct(trials: Iterable[Trial]) -> list[Trial]:
    return list({frozenset(trial): trial for trial in trials}.values())


def _in_turns(trials: Iterable[Trial], fewest: int = 1, most: int | None = None) -> list[list[Trial]]:
    """Deal the trials out to `fewest` turns, and add a turn where a node is taken in all. Past `most`, drop them."""
    turns: list[list[Trial]] = [[] for _ in range(fewest)]
    taken: dict[str, set[int]] = {}
    for count, trial in enumerate(_distinct(trials)):
        first, second = (taken.setdefault(port.node, set()) for port in trial)
        order = itertools.chain(range(count % fewest, fewest), itertools.count())
        index = next(each for each in order if each not in first and each not in second)
        if most is None or index < most:
            turns += [[] for _ in range(index + 1 - len(turns))]
            turns[index].append(trial)
            first.add(index)
            second.add(index)
    return list(filter(None, turns))


def turns(number: int, ports: Sequence[Port], measurements: Sequence[Measurement]) -> list[list[Trial]]:
    """The trials of round `number`. Those of one turn run at the same time."""
    rails = by_rail(ports).values()
    if number == LOOPBACK:
        return _in_turns((port, port) for port in ports)
    if number in (NEAR, FAR):
        pair = _neighbours if number == NEAR else _opposites
        return _in_turns(trial for rail in rails for trial in pair(rail))
    standing, most = Standing(ports, measurements), TURNS_ALONE + 2 * len(rails)
    if number == ALONE:
        solos = [[trial] for trial in _failures_like_congestion(standing)]
        return _in_turns(_failures_of_ports(standing), TURNS_ALONE, most) + solos
    return _in_turns(_suspects(standing, number), most=most)
