"""What a node is told to measure, and what it reports back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..policy import Policy
from .member import RDMA
from .wire import CONNECT_TIMEOUT, Contact

#: How often perftest is run before its zeros are reported as no measurement.
TRIES = 4


class End(NamedTuple):
    contact: Contact
    #: The RDMA port or the interface, and for TCP its address.
    link: str
    address: str = ""


class Pace(NamedTuple):
    transport: str
    #: How long a port sends.
    seconds: int
    #: How long anything else may take, as nodemend_command_timeout gives it.
    timeout: int

    @classmethod
    def of(cls, transport: str, policy: Policy) -> Pace:
        return cls(transport, policy.nodemend_fabric_seconds, policy.nodemend_command_timeout)

    @property
    def one_run(self) -> float:
        """The deadline of one TCP stream, or of one run of perftest."""
        return self.seconds + (self.timeout if self.transport == RDMA else 2 * CONNECT_TIMEOUT)

    @property
    def one_way(self) -> float:
        runs = TRIES + 1 if self.transport == RDMA else 1
        return runs * self.one_run + 3 * CONNECT_TIMEOUT

    @property
    def one_turn(self) -> float:
        return 2 * self.one_way


class Order(NamedTuple):
    """It travels as nested lists."""

    pace: Pace
    sender: End
    receiver: End

    def reversed(self) -> Order:
        return Order(self.pace, self.receiver, self.sender)

    @classmethod
    def from_json(cls, document: Any) -> Order:
        pace, *ends = document
        return cls(Pace(*pace), *(End(Contact(*contact), *rest) for contact, *rest in ends))


class Result(NamedTuple):
    gbps: float = 0
    symptom: str = ""
    detail: str = ""

    @classmethod
    def of(cls, reply: Mapping[str, Any]) -> Result:
        return cls(*reply["result"])
