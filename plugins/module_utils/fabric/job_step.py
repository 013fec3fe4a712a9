"""The test inside a job step. Every node listens, and one of them also conducts."""

from __future__ import annotations

import threading
import time
from typing import Callable

from ..areas.fabric import checks
from ..finding import Finding, Remedy, Status, exit_code
from ..formats.text import count
from ..node import CannotLook, Node
from ..policy import Policy
from . import allocation, conductor, describe, election, listener, outcome, relay, wire
from .allocation import Allocation
from .job_report import Report
from .lineup import Lineup
from .member import Member
from .order import Pace

#: Seconds that a node waits to hear from a candidate, and by which each candidate follows the one before.
_FIRST_WORD, _STAGGER = 45, 3
_POLL = 0.5
_BAD_USAGE = 2
Say = Callable[[str], None]
_FIREWALL = (
    "Check its network and its firewall. NCCL connects to any TCP port; this test can keep to nodemend_fabric_tcp_port"
)


class NoResult(Exception):
    def __init__(self, why: str, code: int) -> None:
        super().__init__(why)
        self.exit_code = code


def _describe(node: Node, policy: Policy) -> Member:
    try:
        return describe.describe(node, policy)
    except CannotLook as error:
        return Member(node.hostname, no_rdma=str(error), no_tcp=str(error))


def _absent(vote: election.Election, name: str) -> Finding:
    reply = vote.replies[name]
    if "gone" in reply:
        return checks.NODE.unknown(f"the probe does not answer there: {reply['gone']}")
    if len(vote.contacts) == 2:
        names = " and ".join(contact.name for contact in vote.contacts)
        return checks.PAIR.fault(f"between {names}: nothing gets through", [reply["silent"]], Remedy(_FIREWALL))
    return checks.NODE.fault("nothing gets through to it from other nodes", [reply["silent"]], Remedy(_FIREWALL))


def _conduct(vote: election.Election, policy: Policy, say: Say) -> Report:
    lineup = Lineup(vote.members(), policy.nodemend_fabric_transport)
    pace = Pace.of(lineup.transport, policy)
    test = conductor.Conductor(lineup, pace, lambda turn: relay.take_turn(vote.key, turn, vote.own), say)
    # Nodes that cannot take part listen all the same, and srun waits for them.
    relay.stop([each for each in vote.contacts if each.name in lineup.obstacles and each.name != vote.own], vote.key)
    if conductor.has_traffic(lineup):
        say(conductor.announcement(lineup, pace))
    test.call_the_roll(must_reach_half=False)
    test.run()
    found, waivers = outcome.Outcome(test), policy.nodemend_ignore
    absent = {name: _absent(vote, name) for name, reply in vote.replies.items() if "member" not in reply}
    for finding in [each for each in absent.values() if each.id == checks.PAIR.id]:
        absent[vote.own] = finding
    nodes = [
        {"name": name, **(outcome.node_json([absent[name]], waivers) if name in absent else found.node(name, waivers))}
        for name in vote.replies
    ]
    avoided = {*found.to_exclude(), *absent}
    return Report(nodes, [name for name in vote.replies if name in avoided])


def _cut_off(vote: election.Election) -> NoResult:
    missed = [reply for reply in vote.replies.values() if "conductor" not in reply]
    silent = [reply["silent"] for reply in missed if "silent" in reply]
    others = count(len(vote.replies) - 1, "other node")
    reach = f"{vote.own} reaches only {len(vote.replies) - len(missed) - 1} of {others}"
    if not silent:
        why = f"{reach} ({missed[0]['gone']}); srun must start the probe on every node of the step"
        return NoResult(why, exit_code([Status.UNKNOWN]))
    return NoResult(
        f"{reach} ({silent[0]}). If no node reports, a firewall may part them all", exit_code([Status.FAULT])
    )


def _stand(
    step: Allocation, ours: listener.Listener, serving: threading.Thread, policy: Policy, say: Say
) -> Report | None:
    """Conduct the test, if no other candidate does."""
    delay = _STAGGER * election.candidates(step.names).index(step.own)
    while True:
        serving.join(max(ours.claimed_until - time.monotonic(), 0) + delay)
        if ours.stopped.is_set() or not serving.is_alive():
            return None
        if time.monotonic() < ours.claimed_until:
            continue
        has_followed = ours.conductor not in ("", step.own)
        vote = election.Election(step.contacts(ours.node), step.key, step.own)
        if vote.hold(0 if has_followed else election.LATE_START):
            try:
                return _conduct(vote, policy, say)
            except conductor.RelayLost as error:
                raise NoResult(f"{step.own} cannot go on: {error}", exit_code([Status.FAULT])) from None
        if not vote.reaches_most:
            if has_followed and all("silent" not in reply for reply in vote.replies.values()):
                return None  # The test is over, and its end was not heard here.
            raise _cut_off(vote)
        serving.join(_STAGGER)


def _wait_for_first_task(step: Allocation) -> None:
    """With a WaitTime, Slurm ends a step soon after its first task has ended."""
    contact, deadline = wire.Contact(step.own, ["127.0.0.1"], step.tcp_ports(step.own)), time.monotonic() + _FIRST_WORD
    while True:
        try:
            wire.ask(contact, step.key, {"do": "nothing"}, wire.CONNECT_TIMEOUT)
            deadline = 0  # It has started, so the next refusal is its end.
        except wire.NoAnswer:
            if time.monotonic() > deadline:
                return
        time.sleep(_POLL)


def take_part(node: Node, policy: Policy, say: Say) -> Report | None:
    """The report, on the one node that has conducted."""
    policy.configure(node)
    step, started = allocation.of(node, policy), time.monotonic()
    if step is None:
        raise NoResult("--fabric runs under srun, as in `nodemend probe | srun python3 - --fabric`", _BAD_USAGE)
    if not step.is_first_task:
        _wait_for_first_task(step)
        return None
    member = _describe(node, policy)
    try:
        server = listener.bind(step.tcp_ports(step.own))
    except CannotLook as error:
        raise NoResult(f"{step.own} {error}", exit_code([Status.UNKNOWN])) from None
    member.tcp_port = server.getsockname()[1]
    ours = listener.Listener(node, server, step.key, step.own, member, jobs=lambda thorough: [])
    serving = threading.Thread(target=ours.serve, args=(_FIRST_WORD,), daemon=True)
    serving.start()
    candidates = election.candidates(step.names)
    if step.own not in candidates:
        serving.join()
        return None
    try:
        return _stand(step, ours, serving, policy, say)
    except NoResult as failure:
        # With KillOnBadExit, a task that fails ends the others' test. Only the last candidate must, lest nobody does.
        if step.own != candidates[-1] and failure.exit_code == exit_code([Status.FAULT]):
            raise NoResult(str(failure), 0) from None
        time.sleep(max(started + election.LATE_START - time.monotonic(), 0))
        raise
