"""What the schedule and the blame speak in: ports, trials between them, and measurements."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Tuple

#: The rounds. One that has nothing to do is left out.
LOOPBACK, NEAR, FAR, SUSPECTS, SUSPECTS_AGAIN, ALONE = ROUNDS = (1, 2, 3, 4, 5, 6)
#: Why a measurement has no rate. `UNMEASURED` is the tool's failure, and says nothing about the fabric.
DEAD, LARGE_HANG, UNMEASURED = SYMPTOMS = ("dead", "large messages hang", "unmeasured")
SENDING, RECEIVING = "sending", "receiving"


@dataclass(frozen=True, eq=False)
class Port:
    """Each port of a test is one object, so that a large fabric is cheap to look up."""

    node: str
    name: str
    #: Only ports of one rail are paired.
    rail: str = ""
    #: The adapter's model. Ports of one model should be equally fast.
    model: str = ""
    #: What it should carry, in Gb/s. 0 if that is not known.
    gbps: float = 0
    #: Whether the processor moves the data, as with TCP and soft-RoCE. Such rates vary widely.
    software: bool = False
    #: The switch that it is cabled to, if that is known.
    switch: str = ""
    #: The rate of its link, which unlike `gbps` leaves PCIe aside.
    link_gbps: float = 0

    def __str__(self) -> str:
        return f"{self.node} {self.name}"


#: Two ports to measure in both directions, or one port twice for its loopback.
Trial = Tuple[Port, Port]
#: A port with `SENDING` or `RECEIVING`. One fibre of a cable can fail alone.
Side = Tuple[Port, str]


class Measurement(NamedTuple):
    round: int
    sender: Port
    receiver: Port
    gbps: float = 0
    symptom: str = ""
    #: What the tool said, if there is a symptom.
    detail: str = ""

    @property
    def trial(self) -> Trial:
        return self.sender, self.receiver

    @property
    def sides(self) -> tuple[Side, Side]:
        return (self.sender, SENDING), (self.receiver, RECEIVING)

    def facing(self, side: Side) -> Side:
        return (self.receiver, RECEIVING) if side[1] == SENDING else (self.sender, SENDING)


def sides_of(port: Port) -> tuple[Side, Side]:
    return (port, SENDING), (port, RECEIVING)
