"""The fabric test on InfiniBand. Real smpquery asks ibsim's fabric; the adapters and perftest are stand-ins."""

from pathlib import Path

import pytest

from lab import Hardware, NodeSpec
from support.fabric_lab import as_admin, trouble

PERFTEST = Path(__file__).parents[1] / "support/stand_in_perftest.py"
NAMES = ("gpu1", "gpu2", "gpu3", "gpu4")
#: By node: its switch, and the port there.
CABLES = {"gpu1": ("leaf1", 3), "gpu2": ("leaf1", 5), "gpu3": ("leaf 2", 17), "gpu4": ("leaf 2", 1)}
SMPQUERY = """#!/bin/sh
export SIM_HOST=$(hostname) LD_PRELOAD=/usr/lib/x86_64-linux-gnu/umad2sim/libumad2sim.so
cd /tmp && exec /usr/sbin/smpquery "$@"
"""


def topology():
    text = ""
    for switch in ("leaf1", "leaf 2"):
        cables = (f'[{port}]\t"{name}"[1]\n' for name, (at, port) in CABLES.items() if at == switch)
        text += f'Switch\t36 "{switch}"\n{"".join(cables)}\n'
    return text + "".join(f'Hca\t1 "{name}"\n[1]\t"{switch}"[{port}]\n\n' for name, (switch, port) in CABLES.items())


@pytest.fixture(scope="module")
def lab(start_module_lab):
    packages = ("ibsim-utils", "libumad2sim0", "infiniband-diags")
    lab = start_module_lab(*(NodeSpec(name, hardware=Hardware(adapters=1), packages=packages) for name in NAMES))
    for node in lab:
        # Each node simulates the same fabric, and ibsim calls the local adapter ibsim0.
        node.put("/root/fabric.txt", topology())
        node.put("/usr/local/bin/smpquery", SMPQUERY, mode=0o755)
        node.run(
            "mv /sys/class/infiniband/mlx5_0 /sys/class/infiniband/ibsim0; systemd-run ibsim -n -s /root/fabric.txt"
        )
        node.wait_for("smpquery -D nodedesc 0")
    return lab


@pytest.fixture(autouse=True)
def _sound_links(lab):
    for node in lab:
        node.put("/usr/local/bin/ib_write_bw", PERFTEST.read_text(), mode=0o755)
        node.put("/run/link", "390")


def test_the_far_switch_port_is_named_and_a_node_without_perftest_is_unknown(lab):
    lab["gpu3"].put("/run/link", "97")
    lab["gpu4"].run("rm /usr/local/bin/ib_write_bw")
    result = as_admin(lab, hosts="all")
    found = trouble(result)
    assert (result.rc, list(found)) == (1, ["gpu3", "gpu4"])
    assert "ibsim0 is slow: it sends at 97 Gb/s and receives at 97 Gb/s, and its rail's median is 390" in found["gpu3"]
    assert (
        'cable from gpu3 ibsim0 to switch "leaf 2" port 17'
        in result.json()["nodes"][2]["findings"][0]["remedy"]["text"]
    )
    assert found["gpu4"].startswith("fabric.port unknown ib_write_bw is missing: install the package perftest")


@pytest.mark.full
def test_a_zero_is_no_measurement(lab):
    lab["gpu2"].put("/run/link", "zero")
    result = as_admin(lab, hosts="gpu1,gpu2,gpu3")
    zero = "fabric.port unknown ibsim0 could not be judged: ib_write_bw gave a rate of zero"
    assert (result.rc, trouble(result)) == (3, {"gpu2": zero})


@pytest.mark.full
def test_a_run_that_hangs_is_ended_at_its_deadline(lab):
    lab["gpu2"].put("/run/link", "hang")
    found = trouble(as_admin(lab, "-e", "nodemend_command_timeout=6", hosts="gpu1,gpu2,gpu3"))
    assert found == {"gpu2": "fabric.port fault ibsim0 passes nothing"}
    assert not any(node.succeeds("pgrep ib_write_bw") for node in lab)
