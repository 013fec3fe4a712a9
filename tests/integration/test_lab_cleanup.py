"""A lab leaves nothing running, however its owner ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import lab
from lab import ContainerLab, NodeSpec, host
from lab.testing import require_lab

pytestmark = pytest.mark.full

KILLED_OWNER = """
import os, signal
from lab import ContainerLab, NodeSpec
with ContainerLab(NodeSpec("orphan")) as lab:
    print(lab.container_id("orphan"), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def containers():
    return host.podman("ps", "--all", "--quiet", "--no-trunc").split()


def test_a_failure_inside_the_block_removes_the_nodes():
    require_lab(host.CONTAINER_TOOLS)
    started = []

    def fail():
        with ContainerLab(NodeSpec("node")) as running:
            started.append(running.container_id("node"))
            running["node"].run("exit 3")

    with pytest.raises(lab.LabError, match="exited 3"):
        fail()
    assert started[0] not in containers()


def test_the_next_lab_removes_the_nodes_of_a_killed_process(start_lab):
    environment = {**os.environ, "PYTHONPATH": str(Path(lab.__file__).parents[1])}
    owner = subprocess.run([sys.executable, "-c", KILLED_OWNER], env=environment, capture_output=True, text=True)
    orphan = owner.stdout.strip()
    assert orphan in containers(), owner.stderr

    successor = start_lab(NodeSpec("node"))

    assert orphan not in containers()
    assert successor.container_id("node") in containers()
