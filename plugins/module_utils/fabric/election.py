"""In a job, a node conducts the test if most nodes follow it. The first node may be the very one that is cut off."""

from __future__ import annotations

import contextlib
import ipaddress
import socket
import time
from collections import Counter
from collections.abc import Sequence

from . import relay, wire
from .member import Member
from .wire import Contact, Message

#: Seconds that a node's task may start after the others, say because it had to fetch an image.
LATE_START = 60
_CANDIDATES = 4
#: How many other nodes try to reach one that the candidate cannot.
_SECOND_OPINIONS = 2
_PAUSE = 0.5


def candidates(names: Sequence[str]) -> list[str]:
    """From all over the list, so that they do not share a switch."""
    return list(dict.fromkeys(names[index * len(names) // _CANDIDATES] for index in range(_CANDIDATES)))


def _resolved(contact: Contact) -> list[str]:
    """A node's own name often resolves to its loopback, which is no use to others."""
    with contextlib.suppress(OSError):
        address = str(socket.getaddrinfo(contact.addresses[0], None, type=socket.SOCK_STREAM)[0][4][0])
        return [] if ipaddress.ip_address(address).is_loopback else [address]
    return []


class Election:
    def __init__(self, contacts: Sequence[Contact], key: bytes, own: str) -> None:
        self.contacts, self.key, self.own = contacts, key, own
        #: Each node's vote, or why there is none.
        self.replies: dict[str, Message] = {}

    def _request(self, term: float) -> Message:
        return {"do": "vote", "conductor": self.own, "term": term, "patience": term + relay.GRACE}

    def _vote(self, contact: Contact, term: float) -> Message:
        reply = wire.ask(contact, self.key, self._request(term), wire.CONNECT_TIMEOUT)
        return {**reply, "reached_at": _resolved(contact)}

    def _is_most(self, names: Sequence[str]) -> bool:
        """Of two halves, the one with the first node counts."""
        return 2 * len(names) + (self.contacts[0].name in names) > len(self.contacts)

    def _following(self, conductor: str) -> list[str]:
        return [name for name, reply in self.replies.items() if reply.get("conductor") == conductor]

    @property
    def reaches_most(self) -> bool:
        return self._is_most([name for name, reply in self.replies.items() if "conductor" in reply])

    def hold(self, late_start: float) -> bool:
        """Whether this node is to conduct."""
        deadline = time.monotonic() + late_start
        silences: Counter[str] = Counter()
        pending = list(self.contacts)
        while pending:
            replies = relay.ask_each(pending, lambda contact: self._vote(contact, late_start + relay.GRACE))
            self.replies.update(replies)
            silences.update(name for name, reply in replies.items() if "silent" in reply)
            may_yet_start = time.monotonic() < deadline
            again = {
                name
                for name, reply in replies.items()
                if ("gone" in reply and may_yet_start) or ("silent" in reply and silences[name] == 1)
            }
            pending = [contact for contact in pending if contact.name in again]
            time.sleep(_PAUSE if pending else 0)
        has_won = self._is_most(self._following(self.own))
        if has_won:
            self._ask_through_others(late_start + relay.GRACE)
        else:
            ours = set(self._following(self.own))
            relay.ask_each(
                [each for each in self.contacts if each.name in ours], lambda contact: self._vote(contact, 0)
            )
        return has_won

    def _ask_through_others(self, term: float) -> None:
        """A node that only this one cannot reach is not at fault, and takes part."""
        others = set(self._following(self.own)) - {self.own}
        for helper in [each for each in self.contacts if each.name in others][-_SECOND_OPINIONS:]:
            silent = [each for each in self.contacts if "silent" in self.replies[each.name]]

            def forward(contact: Contact, helper: Contact = helper) -> Message:
                request = {"do": "forward", "contact": contact, "request": self._request(term)}
                return wire.ask(helper, self.key, request, 3 * wire.CONNECT_TIMEOUT)

            self.replies.update({name: it for name, it in relay.ask_each(silent, forward).items() if "member" in it})

    def members(self) -> dict[str, Member]:
        found = {}
        for name, reply in self.replies.items():
            if "member" in reply:
                found[name] = member = Member.from_json(reply["member"])
                member.addresses = list(dict.fromkeys([*reply.get("reached_at", ()), *member.addresses]))
        return found
