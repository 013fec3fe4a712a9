"""The fabric test: its schedule and blame on simulated fabrics, and its overhead on container nodes.

Give `accuracy`, `scale` or `overhead` to run only that part. No real adapter is measured.
"""

import os
import sys
from collections import Counter
from pathlib import Path

from _measure import in_turns, judge, measure

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import blame
from lab import ContainerLab, NodeSpec
from support.simulated_fabric import Simulation, ports_of

RAILS = 8
#: How many fabrics of each size.
RUNS = {8: 1000, 9: 500, 64: 100, 512: 12, 4096: 3}
#: Of one measurement. A healthy TCP test has four in a row: two rounds, in both directions.
SECONDS = 1


def simulate(nodes: int, seed: int, share: float) -> Counter[str]:
    fabric = Simulation(ports_of(nodes, RAILS), seed, noise=0.03, zeros=0.001, collisions=0.4)
    bad = fabric.spoil_at_random(share)
    verdicts = [each for each in fabric.run() if each.kind != blame.UNSETTLED]
    found = {each.port for each in verdicts if each.kind in blame.CULPRITS}
    wrong = {each.port.node for each in verdicts if each.port not in bad}
    return Counter(bad=len(bad), found=len(found & bad), wrong=len(wrong), **{f"rounds {len(fabric.rounds)}": 1})


def accuracy() -> None:
    for nodes, runs in RUNS.items():
        total = sum((simulate(nodes, seed, (0.05, 0.02, 0.005)[seed % 3]) for seed in range(runs)), Counter[str]())
        judge(
            f"{nodes} nodes, {runs} fabrics: % found of {total['bad']} bad ports",
            100 * total["found"] / total["bad"],
            at_least=99,
        )
        judge("  nodes blamed for a good port", total["wrong"], at_most=0)
        judge("  rounds", max(int(key[-1]) for key in total if key.startswith("rounds")), at_most=6)


def largest() -> None:
    simulate(max(RUNS), 0, 0.05)


def scale() -> None:
    cost = in_turns(3, {"4,096 nodes": lambda: measure(sys.executable, __file__, "largest")})["4,096 nodes"]
    judge("seconds to schedule, simulate and blame", cost.seconds, at_most=10)
    judge("MB", cost.peak_mb, at_most=500)


def overhead() -> None:
    os.environ.update(ANSIBLE_FORKS="16", ANSIBLE_PIPELINING="true")
    with ContainerLab(*(NodeSpec(f"gpu{n:02}") for n in range(32))) as lab:
        ping = lab.command("ansible-playbook", str(Path(__file__).with_name("plain") / "ping.yml"))
        fabric = lab.command("nodemend", "fabric", "--yes", "-e", f"nodemend_fabric_seconds={SECONDS}")
        costs = in_turns(3, {"ping": lambda: measure(*ping), "fabric": lambda: measure(*fabric)})
    judge(
        "fabric less its traffic / ping, 32 nodes",
        (costs["fabric"].seconds - 4 * SECONDS) / costs["ping"].seconds,
        at_most=5,
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "scale", "overhead"):
        {"accuracy": accuracy, "scale": scale, "largest": largest, "overhead": overhead}[part]()
