"""Pass marks. A port is judged by its rail's median, and that median by the ports' rate."""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from .model import ALONE, FAR, Measurement, Port, Side


class Shares(NamedTuple):
    #: What a port must reach of its rail's median.
    of_median: float
    #: What that median must reach of the ports' rate. Headers alone cost RoCE up to 8%.
    of_rate: float
    #: What an adapter's loopback must reach of its like's. Loopback crosses PCIe twice, so slots differ.
    of_loopback: float


HARDWARE, SOFTWARE = Shares(0.85, 0.8, 0.6), Shares(1 / 3, 1 / 3, 1 / 3)
_LOOPBACK_SHARE_OF_RATE = 1 / 3


def shares(port: Port) -> Shares:
    return SOFTWARE if port.software else HARDWARE


def _median(rates: Sequence[float]) -> float:
    """The upper one, since a bad port also spoils its partners' rates."""
    return statistics.median_high(rates) if rates else 0


class Rail:
    """The marks of one rail, from the measurements between its ports."""

    def __init__(self, ports: Sequence[Port], measurements: Sequence[Measurement]) -> None:
        self.ports = ports
        self._model = statistics.mode(port.model for port in ports)
        usual = [port for port in ports if port.model == self._model]
        self.shares = shares(usual[0])
        #: What its usual port should carry; 0 if that is not known.
        self.gbps = _median([port.gbps for port in usual])
        self._has_link_rate = all(port.link_gbps and port.gbps for port in usual)
        self.rate_mark = self.shares.of_rate * self.gbps
        # Later rounds have less competition, and must not raise the mark for what was measured before them.
        best: dict[Side, float] = {}
        for each in measurements:
            if each.round <= FAR and each.gbps:
                for side in each.sides:
                    best[side] = max(best.get(side, 0), each.gbps)
        self.median = _median([rate for (port, _), rate in best.items() if port.model == self._model])
        fastest = max((each.gbps for each in measurements if each.round < ALONE), default=0)
        # If some ports run at their rate and most far below it, those are bad ports, and the rail is sound.
        median_misleads = self.median < self.rate_mark <= fastest and 2 * self.median < fastest
        self.slow_everywhere = 0 < self.median < self.rate_mark and not median_misleads
        self._mark = self.rate_mark if median_misleads else self.shares.of_median * self.median

    def is_other_model(self, port: Port) -> bool:
        """With a rate that can be compared to the usual model's."""
        return port.model != self._model and bool(port.link_gbps) and self._has_link_rate

    def mark(self, port: Port) -> float:
        """Another model may rightly be slower. The usual one on a slower link is not excused."""
        return self._mark * port.gbps / self.gbps if self.is_other_model(port) else self._mark


def loopback_marks(ports: Sequence[Port], loopbacks: Sequence[Measurement]) -> dict[Port, float]:
    rates: dict[str, list[float]] = {}
    for each in loopbacks:
        if each.round < ALONE and each.gbps:
            rates.setdefault(each.sender.model, []).append(each.gbps)
    medians = {model: _median(found) for model, found in rates.items()}

    def mark(port: Port) -> float:
        # A link that has trained to a lower rate may hold the loopback to it, and that is the cable's fault.
        usual = min(medians.get(port.model, 0), port.link_gbps or math.inf)
        return max(shares(port).of_loopback * usual, _LOOPBACK_SHARE_OF_RATE * port.gbps)

    return {port: mark(port) for port in ports}
