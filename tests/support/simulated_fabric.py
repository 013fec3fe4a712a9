"""A simulated fabric, for the schedule and the blame. It moves no data: a measurement is a rate with noise."""

import random
from collections import Counter
from dataclasses import dataclass, field

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import blame, schedule
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.model import (
    DEAD,
    LARGE_HANG,
    RECEIVING,
    ROUNDS,
    SENDING,
    UNMEASURED,
    Measurement,
    Port,
)
from ansible_collections.nodemend.gpu.plugins.module_utils.fabric.standing import Standing

GBPS, EFFICIENCY = 400, 0.96
NODES_PER_LEAF = 32


def ports_of(nodes, rails, **more):
    return [
        Port(f"gpu{n:04}", f"mlx5_{r}", f"mlx5_{r}", **{"gbps": GBPS, **more})
        for n in range(nodes)
        for r in range(rails)
    ]


def leaf(port):
    return port.rail, int(port.node[3:]) // NODES_PER_LEAF


@dataclass
class Simulation:
    ports: list
    seed: int = 0
    #: The standard deviation of a rate, as a share of it.
    noise: float = 0.02
    #: The chance that a measurement is halved for no lasting reason, and that the tool gives none.
    hiccups: float = 0
    zeros: float = 0
    #: The chance of sharing an uplink with another pair, if every port of the rail sends across leaves.
    collisions: float = 0
    #: By side: the share of its rate that is left, or a symptom.
    faults: dict = field(default_factory=dict)
    #: The same for a loopback, by port.
    loopbacks: dict = field(default_factory=dict)
    #: The same for anything else, from the round, the sender and the receiver.
    elsewhere: object = lambda number, sender, receiver: 1

    def __post_init__(self):
        self.random = random.Random(self.seed)
        self.measurements, self.rounds = [], {}

    def spoil(self, port, how, directions=(SENDING, RECEIVING)):
        self.faults.update({(port, direction): how for direction in directions})

    def spoil_at_random(self, share):
        """Slow by 25% to 95% in one direction or both, dead, or with a small MTU. Returns the ports."""
        bad = self.random.sample(self.ports, max(1, int(share * len(self.ports))))
        for port in bad:
            how = self.random.choice([DEAD, LARGE_HANG, *[self.random.uniform(0.05, 0.75)] * 4])
            one_way = [] if isinstance(how, str) else [[SENDING], [RECEIVING]]
            self.spoil(port, how, self.random.choice([[SENDING, RECEIVING], *one_way]))
        return set(bad)

    def measure(self, number, sender, receiver, load):
        if self.random.random() < self.zeros:
            return Measurement(number, sender, receiver, 0, UNMEASURED, "zero")
        if sender == receiver:
            effects = [self.loopbacks.get(sender, 1)]
        else:
            effects = [self.faults.get((sender, SENDING), 1), self.faults.get((receiver, RECEIVING), 1)]
            effects.append(self.elsewhere(number, sender, receiver))
        for symptom in (DEAD, LARGE_HANG):
            if symptom in effects:
                return Measurement(number, sender, receiver, 0, symptom)
        collides = leaf(sender) != leaf(receiver) and self.random.random() < self.collisions * load
        share = min(*effects, 0.5 if collides or self.random.random() < self.hiccups else 1)
        rate = min(sender.gbps, receiver.gbps) or GBPS
        return Measurement(number, sender, receiver, rate * EFFICIENCY * share * self.random.gauss(1, self.noise))

    def take(self, number, turn):
        crossing = Counter(first.rail for first, second in turn if leaf(first) != leaf(second))
        pairs = len({port.node for port in self.ports}) / 2
        for first, second in turn:
            load = (crossing[first.rail] - 1) / pairs
            for ends in dict.fromkeys([(first, second), (second, first)]):
                self.measurements.append(self.measure(number, *ends, load))

    def run(self):
        """The verdicts."""
        for number in ROUNDS:
            turns = schedule.turns(number, self.ports, self.measurements)
            self.rounds.update({number: turns} if turns else {})
            for turn in turns:
                self.take(number, turn)
        return blame.blame(Standing(self.ports, self.measurements))
