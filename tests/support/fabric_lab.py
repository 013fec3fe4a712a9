"""A Slurm cluster of container nodes for the fabric test, its two ways in, and faults to plant in its network."""

import contextlib
import json
import sys
from pathlib import Path

from lab import NodeSpec, host
from lab.node import execute

QUICK = ("-e", "nodemend_fabric_seconds=1")
#: A hundredth of what the lab carries on a busy machine.
THROTTLE = "tbf rate 5mbit burst 32k latency 200ms"
LISTENERS = "ss -Hltnp | grep python"


def cluster(count, **more):
    nodes = [
        NodeSpec(f"gpu{n}", slurm=["compute"], groups=["compute"], privileged=True, **more) for n in range(1, count + 1)
    ]
    return NodeSpec("ctl", slurm=["controller"]), *nodes


def compute(lab):
    return [node for node in lab if node.name != "ctl"]


def probe():
    return execute([str(Path(sys.executable).with_name("nodemend")), "probe", *QUICK], check=True, timeout=120).stdout


def as_admin(lab, *more, hosts="compute"):
    return lab.nodemend("fabric", "--yes", "--format", "json", "-l", hosts, *QUICK, *more)


def as_researcher(lab, arguments="--format json", srun=None):
    command = f"srun {srun or f'-N{len(compute(lab))}'} python3 - --fabric {arguments}"
    return lab["ctl"].run(command, user="researcher", stdin=probe(), check=False, timeout=600)


def trouble(result):
    """By node: the id, status and summary of each finding that is not ok."""
    assert result.stdout, result.stderr
    nodes = json.loads(result.stdout)["nodes"]
    found = {
        node["name"]: [f"{it['id']} {it['status']} {it['summary']}" for it in node["findings"] if it["status"] != "ok"]
        + ([f"{node['status']} {node['error']}"] if "error" in node else [])
        for node in nodes
    }
    return {name: "\n".join(lines) for name, lines in found.items() if lines}


@contextlib.contextmanager
def on_the_way_out(lab, name, qdisc):
    lab[name].run(f"tc qdisc add dev eth0 root {qdisc}")
    try:
        yield
    finally:
        lab[name].run("tc qdisc del dev eth0 root")


@contextlib.contextmanager
def on_the_way_in(lab, name, qdisc):
    port = lab.switch_port(name)
    host.run(*host.SUDO, "tc", "qdisc", "add", "dev", port, "root", *qdisc.split())
    try:
        yield
    finally:
        host.run(*host.SUDO, "tc", "qdisc", "del", "dev", port, "root")


@contextlib.contextmanager
def black_hole(lab, name, towards=None):
    """Between the node and the other compute nodes. SSH and slurmctld still reach it."""
    peers = towards or [node.name for node in compute(lab) if node.name != name]
    routes = f"for peer in {' '.join(peers)}; do ip route %s blackhole $(getent hosts $peer | cut -d' ' -f1); done"
    lab[name].run(routes % "add")
    try:
        yield
    finally:
        lab[name].run(routes % "del")


@contextlib.contextmanager
def small_mtu(lab, name):
    """Large packets to the other compute nodes vanish, as at a switch port with a small MTU. SSH is spared."""
    peers = " ".join(node.name for node in compute(lab) if node.name != name)
    lab[name].run(f"""set -e
        tc qdisc add dev eth0 root handle 1: htb
        tc class add dev eth0 parent 1: classid 1:1 htb rate 1gbit
        tc qdisc add dev eth0 parent 1:1 tbf rate 1gbit burst 1000 latency 200ms
        for peer in {peers}; do
            tc filter add dev eth0 parent 1: u32 match ip dst $(getent hosts $peer | cut -d' ' -f1) flowid 1:1
        done""")
    try:
        yield
    finally:
        lab[name].run("tc qdisc del dev eth0 root")
