"""check and repair over SSH, against plain Ansible. The nodes are containers that share this machine's cores.

Give `healthy`, `broken` or `scale` to run only that part.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from _measure import Cost, in_turns, judge, measure

from lab import ContainerLab, Hardware, Lab, NodeSpec
from support.cluster import break_slurmd, live_limit

PLAIN = Path(__file__).with_name("plain")
LIMITS = "/etc/security/limits.d"
POLICY = ("-e", "memlock_limit=8192")
# The same connection settings for everyone.
FORKS = "16"
os.environ.update(ANSIBLE_FORKS=FORKS, ANSIBLE_PIPELINING="true")


def gpu_nodes(count: int) -> list[NodeSpec]:
    verbs = ("libibverbs1", "ibverbs-providers", "rdma-core")
    return [NodeSpec(f"gpu{n:03}", hardware=Hardware(gpus=2, adapters=1), packages=verbs) for n in range(count)]


def ours(lab: Lab, *arguments: str) -> Callable[[], Cost]:
    return lambda: measure(*lab.command("nodemend", *arguments, *POLICY))


def plain(lab: Lab, playbook: str) -> Callable[[], Cost]:
    return lambda: measure(*lab.command("ansible-playbook", str(PLAIN / playbook)))


def make_healthy(lab: Lab) -> None:
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda node: node.put(f"{LIMITS}/site.conf", "* - memlock 8192\nroot - memlock 8192\n"), lab))


def healthy() -> None:
    with ContainerLab(*gpu_nodes(32)) as lab:
        make_healthy(lab)
        runs = {
            "ping": plain(lab, "ping.yml"),
            "check": ours(lab, "check"),
            "check via clush": ours(lab, "check", "--via", "clush", "--forks", FORKS),
            "repair": ours(lab, "repair", "--yes"),
        }
        others = {
            "check, as Ansible packs it": ours(lab, "check", "-e", "nodemend_bundle=false"),
            "stock modules": plain(lab, "check.yml"),
        }
        costs = in_turns(3, runs) | in_turns(1, others)
    ping = costs["ping"]
    for name, target in (("check", 1), ("check via clush", 0.6)):
        judge(f"{name} / ping, 32 nodes", costs[name].seconds / ping.seconds, at_most=target)
        print(f"  the controller's CPU alone: {costs[name].cpu / ping.cpu:.2f}")
    judge("repair / check, 32 healthy nodes", costs["repair"].seconds / costs["check"].seconds, at_most=1.1)
    judge("stock modules / check", costs["stock modules"].seconds / costs["check"].seconds, at_least=8)


def broken() -> None:
    compute = [NodeSpec(f"gpu{n}", slurm=["compute"], groups=["compute"]) for n in range(8)]
    with ContainerLab(NodeSpec("ctl", slurm=["controller"]), *compute) as lab:
        nodes = [lab[spec.name] for spec in compute]

        def mending(run: Callable[[], Cost]) -> Callable[[], Cost]:
            def once() -> Cost:
                for node in nodes:
                    break_slurmd(node, needs_drain=False)
                    node.run(f"rm -f {LIMITS}/* && echo '* - memlock 64' >{LIMITS}/site.conf")
                cost = run()
                if {live_limit(node) for node in nodes} != {8192}:
                    raise SystemExit("a node was not repaired, so the time means nothing")
                return cost

            return once

        repair = ("repair", "--yes", "--only", "memlock,slurmd", "-l", "compute")
        runs = {
            "plain": plain(lab, "repair.yml"),
            "repair": ours(lab, *repair, "--batch", "100%"),
        }
        costs = in_turns(3, {name: mending(run) for name, run in runs.items()})
    judge("repair / plain playbook, 8 broken nodes", costs["repair"].seconds / costs["plain"].seconds, at_most=1.2)


def scale() -> None:
    with ContainerLab(*gpu_nodes(100)) as lab:
        make_healthy(lab)
        few, many = in_turns(
            3, {"check 10": ours(lab, "check", "-l", "gpu00*"), "check 100": ours(lab, "check")}
        ).values()
    judge("time per host, 100 / 10", many.seconds / 10 / few.seconds, at_most=1)
    judge("controller memory per host, 100 / 10", many.peak_mb / 10 / few.peak_mb, at_most=1)
    cpu, memory = (many.cpu - few.cpu) / 90, (many.peak_mb - few.peak_mb) / 90
    print(f"each further host: {cpu:.3f} s of controller CPU, {memory:.2f} MB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("healthy", "broken", "scale"):
        {"healthy": healthy, "broken": broken, "scale": scale}[part]()
