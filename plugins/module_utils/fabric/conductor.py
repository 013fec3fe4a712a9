"""Take a test through its rounds. It runs on the controller, or in a job on one of the nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Callable, NamedTuple

from ..formats.rates import is_rate
from ..formats.text import count, first_few
from . import schedule
from .lineup import Lineup
from .member import RDMA
from .model import (
    ALONE,
    FAR,
    LOOPBACK,
    NEAR,
    ROUNDS,
    SUSPECTS,
    SUSPECTS_AGAIN,
    SYMPTOMS,
    UNMEASURED,
    Measurement,
    Port,
    Trial,
)
from .order import End, Order, Pace, Result
from .wire import Contact

_TITLES = {
    LOOPBACK: "each adapter against itself",
    NEAR: "pairs of neighbours",
    FAR: "pairs from far apart",
    SUSPECTS: "suspects against ports that passed",
    SUSPECTS_AGAIN: "suspects against other ports",
    ALONE: "failures again, alone",
}


class RelayLost(Exception):
    """The node that carries the orders cannot go on, so another should."""


class Departure(NamedTuple):
    """Why a node has left the test. Nothing that was measured with it counts."""

    why: str
    has_job: bool = False


def announcement(lineup: Lineup, pace: Pace) -> str:
    """What is about to be sent."""
    rails, nodes = {port.rail for port in lineup.ports}, list(lineup.members)
    is_rdma = pace.transport == RDMA
    traffic = "RDMA writes with ib_write_bw" if is_rdma else "TCP streams"
    loopbacks, near, far = (len(schedule.turns(number, lineup.ports, ())) for number in (LOOPBACK, NEAR, FAR))
    seconds = pace.seconds * (loopbacks * is_rdma + 2 * (near + far))
    where = f"between {len(nodes)} nodes ({first_few(nodes, 8)})" if len(nodes) > 1 else f"within {nodes[0]}"
    return (
        f"The test sends {traffic} at full speed {where}, on {count(len(rails), 'rail')}, for {pace.seconds} s at a "
        f"time. That is {seconds} s of traffic if all is well, and at most {len(ROUNDS)} rounds. Jobs that share the "
        "switches may slow down meanwhile."
    )


def has_traffic(lineup: Lineup) -> bool:
    """TCP has no loopback worth testing, so one node has nothing to send."""
    return len(lineup.ports) > (0 if lineup.transport == RDMA else 1)


def is_answer(answer: Mapping[str, Any]) -> bool:
    """Whether what a relay has returned has the shape that `relay.take_turn` gives it."""
    results, reports = answer.get("measured"), answer.get("reports")
    if not (isinstance(results, Mapping) and isinstance(reports, Mapping)):
        return False
    if not all(isinstance(report, Mapping) for report in reports.values()):
        return False
    lists = (report.get(key, []) for report in reports.values() for key in ("jobs", "down"))
    return all(isinstance(each, list) for each in (*results.values(), *lists))


def _result(told: Any) -> Result:
    """It comes from a node."""
    is_whole = isinstance(told, (list, tuple)) and len(told) == len(Result._fields)
    if is_whole and is_rate(told[0]) and (told[1] in SYMPTOMS or (told[0] and not told[1])):
        return Result(0 if told[1] else told[0], told[1], str(told[2]))
    return Result(0, UNMEASURED, "the result was lost")


class Conductor:
    def __init__(
        self,
        lineup: Lineup,
        pace: Pace,
        relay: Callable[[Mapping[str, Any]], Mapping[str, Any]],
        say: Callable[[str], None],
    ) -> None:
        """`relay` has `relay.take_turn` run on one of the nodes."""
        self.lineup, self.pace, self._relay, self._say = lineup, pace, relay, say
        self.contacts = {name: Contact(name, it.addresses, [it.tcp_port]) for name, it in lineup.members.items()}
        self.measurements: list[Measurement] = []
        self.departures: dict[str, Departure] = {}
        #: The ports that have lost their link during the test.
        self.fallen: set[Port] = set()
        #: The nodes that the relay has never reached. Their partners call them, which shows whose fault that is.
        self.unheard: dict[str, str] = {}
        #: The nodes whose listeners were told to end.
        self.stopped: list[str] = []

    @property
    def ports(self) -> list[Port]:
        return [port for port in self.lineup.ports if port.node not in self.departures and port not in self.fallen]

    def _turn(self, orders: Sequence[Order], last: bool = False) -> Mapping[str, Any]:
        names = [name for name in self.contacts if name not in self.departures and name not in self.unheard]
        contacts = [self.contacts[name] for name in names]
        answer = self._relay({"pace": self.pace, "orders": orders, "contacts": contacts, "last": last})
        return {**answer, "reports": {name: answer["reports"].get(name, {"gone": "no report"}) for name in names}}

    def _take_reports(self, reports: Mapping[str, Mapping[str, Any]], when: str) -> None:
        if 2 * sum("silent" in report for report in reports.values()) > len(reports):
            raise RelayLost(f"it lost touch with most nodes {when}")
        for name, report in reports.items():
            lost = report.get("silent") or report.get("gone") or report.get("trouble")
            if lost:
                self.departures[name] = Departure(f"it stopped answering {when}: {lost}")
            elif report.get("jobs"):
                self.departures[name] = Departure(f"a job arrived {when}: {report['jobs'][0]}", has_job=True)
            if name in self.departures:
                self._say(f"{name} leaves the test: {self.departures[name].why}")
        self.fallen.update(port for port in self.ports if port.name in reports.get(port.node, {}).get("down", ()))

    def call_the_roll(self, must_reach_half: bool) -> None:
        reports = self._turn([])["reports"]
        self.unheard = {name: str(report["silent"]) for name, report in reports.items() if "silent" in report}
        if must_reach_half and 2 * len(self.unheard) > len(reports):
            raise RelayLost(f"it cannot reach {len(self.unheard)} of {count(len(reports), 'node')}")
        self._take_reports({name: it for name, it in reports.items() if name not in self.unheard}, "before round 1")

    def _end(self, port: Port) -> End:
        return End(self.contacts[port.node], port.name, self.lineup.links[port].address)

    def _measure(self, number: int, trials: Sequence[Trial]) -> Iterator[Measurement]:
        present = set(self.ports)
        trials = [(b, a) if a.node in self.unheard else (a, b) for a, b in trials if a in present and b in present]
        orders = [Order(self.pace, self._end(a), self._end(b)) for a, b in trials if a.node not in self.unheard]
        answer = self._turn(orders) if orders else {"measured": {}, "reports": {}}
        self._take_reports(answer["reports"], f"in round {number}")
        for caller, partner in trials:
            told = iter(answer["measured"].get(caller.node, ()))
            unreached = Result(0, UNMEASURED, f"no orders reach {caller.node}: {self.unheard.get(caller.node)}")
            for sender, receiver in dict.fromkeys([(caller, partner), (partner, caller)]):
                result = unreached if caller.node in self.unheard else _result(next(told, None))
                yield Measurement(number, sender, receiver, *result)

    def run(self) -> None:
        for number in ROUNDS:
            if number == LOOPBACK and self.pace.transport != RDMA:
                self._say(f"Round {number} is left out: a TCP loopback would not touch the adapter")
                continue
            turns = schedule.turns(number, self.ports, self.measurements)
            if turns:
                trials = count(sum(map(len, turns)), "adapter" if number == LOOPBACK else "pair")
                self._say(f"Round {number} of at most {len(ROUNDS)}: {_TITLES[number]} ({trials})")
            for turn in turns:
                self.measurements += self._measure(number, turn)
        reports = self._turn([], last=True)["reports"]
        self._take_reports(reports, "during the test")
        self.stopped = [name for name, report in reports.items() if "jobs" in report]
