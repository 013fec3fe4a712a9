"""The installed health program against the probe, on one Slurm node with stand-in GPUs."""

import statistics
import subprocess
import tempfile
from pathlib import Path

from _measure import BIN, judge

from lab import ContainerLab, Hardware, NodeSpec

PAIRS = 9
POLICY = ("-e", "memlock_limit=8192")
PLAY = "[{hosts: all, gather_facts: false, roles: [nodemend.gpu.healthcheck]}]"
#: Timed on the node, so that SSH is no part of it. Only a verdict counts.
TIMED = "TIMEFORMAT=%R; {{ time {} >/dev/null 2>&1; }} 2>&1; [ $? -le 1 ]"


def main() -> None:
    verbs = ("libibverbs1", "ibverbs-providers", "rdma-core")
    spec = NodeSpec("gpu01", slurm=["controller", "compute"], hardware=Hardware(gpus=2, adapters=1), packages=verbs)
    with ContainerLab(spec) as lab, tempfile.TemporaryDirectory() as directory:
        node, play = lab["gpu01"], Path(directory, "play.yml")
        play.write_text(PLAY)
        lab.playbook(str(play), *POLICY, "-e", "healthcheck_textfile=''")
        node.put("/root/probe.py", subprocess.check_output([BIN / "nodemend", "probe", *POLICY], text=True))
        commands = ("/usr/local/sbin/nodemend-health", "python3 /root/probe.py")
        pairs = [[float(node.output(TIMED.format(command))) for command in commands] for _ in range(PAIRS)]
    health, probe = map(statistics.median, zip(*pairs, strict=True))
    print(f"  health program {health:.2f} s ({pairs[0][0]:.2f} s at its first run), probe {probe:.2f} s")
    judge("health program / probe", health / probe, at_most=0.5)


if __name__ == "__main__":
    main()
