"""The inventory plugin on an elastic cluster. A stand-in for scontrol prints the states of Slurm's power saving."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

STATES = {
    "up": "IDLE+CLOUD",
    "asked": "MIXED+CLOUD+POWER_DOWN",
    "off": "IDLE+CLOUD+POWERED_DOWN",
    "stopping": "IDLE+CLOUD+POWERING_DOWN",
    "starting": "ALLOCATED+CLOUD+NOT_RESPONDING+POWERING_UP",
}


@pytest.mark.parametrize(
    ("nodes", "options", "pattern", "hosts"),
    [
        (STATES, {}, "all", list(STATES)),
        (STATES, {"skip_powered_off": True}, "all:!partition_off", ["up", "asked"]),
        (["up"], {}, "all:!state_powered_down:!state_powering_up:!state_invalid_reg", ["up"]),
    ],
)
def test_nodes_that_are_switched_off_can_be_left_out(tmp_path, nodes, options, pattern, hosts):
    records = (f"NodeName={name} Arch=x86_64\n   State={STATES[name]}\n   Partitions={name}\n" for name in nodes)
    (tmp_path / "nodes").write_text("\n".join(records))
    stand_in = ["sh", "-c", f"cat {tmp_path / 'nodes'}", "scontrol"]
    (tmp_path / "slurm.yml").write_text(json.dumps({"plugin": "nodemend.gpu.slurm", "scontrol": stand_in, **options}))
    argv = [Path(sys.executable).with_name("ansible"), "-i", tmp_path / "slurm.yml", pattern, "--list-hosts"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert sorted(done.stdout.split()[2:]) == sorted(hosts)
    assert "Could not match" not in done.stderr
