"""Carry one turn's orders to the listeners, and bring back their results. It runs on one of the nodes."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

from .. import waiting
from . import wire
from .order import Order, Pace
from .wire import Contact, Message

#: How long a listener waits, beyond the longest turn, for the next. That leaves time for another relay to take over.
GRACE = 45
_AT_ONCE = 128


def ask_each(contacts: Sequence[Contact], ask: Callable[[Contact], Message]) -> dict[str, Message]:
    """By name. For a node that gives no reply, `silent` or `gone` says why."""

    def reply_of(contact: Contact) -> Message:
        try:
            return ask(contact)
        except wire.NoAnswer as error:
            return {"gone" if isinstance(error, wire.NotListening) else "silent": str(error)}

    def all_replies() -> dict[str, Message]:
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return {contact.name: reply for contact, reply in zip(contacts, pool.map(reply_of, contacts))}

    call = waiting.Call(all_replies)
    while not call.wait(60):  # Each request has a time-out. This wait keeps the heartbeat going.
        pass
    return call.result()


def stop(contacts: Sequence[Contact], key: bytes) -> None:
    ask_each(contacts, lambda contact: wire.ask(contact, key, {"do": "stop"}, wire.CONNECT_TIMEOUT))


def _results(orders: Sequence[Order], key: bytes, pace: Pace) -> dict[str, Message]:
    by_caller = {order.sender.contact.name: order for order in orders}
    callers = [order.sender.contact for order in orders]

    def start(contact: Contact) -> Message:
        request = {"do": "start", "order": by_caller[contact.name], "patience": pace.one_turn + GRACE}
        return wire.ask(contact, key, request, wire.CONNECT_TIMEOUT)

    def collect(contact: Contact) -> Message:
        left = max(deadline - time.monotonic(), 1)
        return wire.ask(contact, key, {"do": "collect", "seconds": left}, left + wire.CONNECT_TIMEOUT)

    refusals = ask_each(callers, start)
    deadline = time.monotonic() + pace.one_turn
    return ask_each([contact for contact in callers if not refusals[contact.name]], collect)


def take_turn(key: bytes, turn: Mapping[str, Any], conductor: str = "") -> dict[str, Any]:
    """Run the turn's `orders`, and then have each of its `contacts` report. After the `last` turn they end."""
    pace, contacts = Pace(*turn["pace"]), [Contact(*each) for each in turn["contacts"]]
    results = _results([Order.from_json(each) for each in turn["orders"]], key, pace)
    report = {"do": "report", "transport": pace.transport, "thorough": turn["last"], "patience": pace.one_turn + GRACE}
    report.update(conductor=conductor, term=pace.one_turn + GRACE / 2)

    def hear(contact: Contact) -> Message:
        try:
            return wire.ask(contact, key, report, 2 * pace.timeout)
        except wire.NoAnswer:  # A lossy link may cost one connection, and that node is the one to measure.
            return wire.ask(contact, key, report, 2 * pace.timeout)

    reports = ask_each(contacts, hear)
    if turn["last"]:
        stop(contacts, key)
    return {"measured": {name: reply.get("results", []) for name, reply in results.items()}, "reports": reports}
