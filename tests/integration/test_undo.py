"""Repair and undo through the command, on nodes with odd files, wrong clocks and a strict umask."""

import json
import os
import pty
import shlex
import socket
import subprocess
from pathlib import Path

import pytest

from lab import NodeSpec

CONF = "/etc/nccl.conf"
REPOSITORY_BUILDER = Path(__file__).parents[1] / "support/stand_in_repository.py"


@pytest.fixture(scope="module")
def shared_lab(start_module_lab):
    return start_module_lab(NodeSpec("gpu01"), NodeSpec("gpu02"))


@pytest.fixture
def lab(shared_lab):
    for node in shared_lab:
        node.run(f"rm -rf /var/lib/nodemend {CONF}")
    return shared_lab


def repair(lab, level, *options):
    settings = json.dumps({"nccl_settings": {"NCCL_DEBUG": level}})
    return lab.nodemend("repair", "--yes", "--only", "nccl.settings", "-e", settings, *options)


def levels(lab):
    return [node.output(f"sed -n s/NCCL_DEBUG=//p {CONF} || true") for node in lab]


@pytest.mark.full
def test_undo_goes_no_further_back_while_a_host_does_not_answer(lab, tmp_path):
    assert (repair(lab, "WARN").rc, repair(lab, "INFO").rc) == (0, 0)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        # Its own control path too, or SSH would use the connection that is open.
        ssh = f"-o Port={closed.getsockname()[1]} -o ControlPath=none"
        (tmp_path / "cut.ini").write_text(f"gpu02 ansible_ssh_extra_args='{ssh}'\n")
        first, second = (lab.nodemend("undo", "--yes", "-i", str(tmp_path / "cut.ini")) for _ in range(2))
    assert (first.rc, second.rc, levels(lab)) == (3, 3, ["WARN", "INFO"])
    assert "gpu02 could not be asked" in second.stderr
    assert (lab.nodemend("undo", "--yes").rc, levels(lab)) == (0, ["WARN", "WARN"])


def test_a_journal_from_a_clock_that_is_fast_is_not_taken_for_the_newest(lab):
    assert (repair(lab, "WARN", "-l", "gpu01").rc, repair(lab, "INFO", "-l", "gpu02").rc) == (0, 0)
    # Containers share one clock, so the journal is made what 0.1.0 wrote on a node that was ten minutes fast.
    started = '\\"started\\": \\"$(date -u -d +10min +%FT%TZ)\\",'
    lab["gpu01"].run(f'sed -i -e /run_started/d -e "/\\"started\\"/c {started}" /var/lib/nodemend/journal/*')
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    asked = subprocess.run(lab.command("nodemend", "undo"), stdin=terminal, timeout=180, start_new_session=True)
    os.close(keyboard)
    os.close(terminal)
    assert (asked.returncode, levels(lab)) == (0, ["WARN", ""])


def test_a_file_that_is_linked_to_a_device_gets_advice(lab):
    node = lab["gpu01"]
    node.run(f"ln -s /dev/null {CONF}")
    result = repair(lab, "WARN", "-l", "gpu01")
    assert (result.rc, node.succeeds(f"test -c /dev/null && test -L {CONF}")) == (1, True)
    assert "is a link to /dev/null" in " ".join(result.stdout.split())


def test_a_strict_umask_hides_nothing_from_users(lab):
    node, strict = lab["gpu01"], "/usr/local/bin/strict-python"
    node.put(strict, '#!/bin/sh\numask 077\nexec python3 "$@"\n', mode=0o755)
    assert repair(lab, "WARN", "-l", "gpu01", "-e", f"ansible_python_interpreter={strict}").rc == 0
    assert node.output(f"stat -c %a {CONF} /var/lib/nodemend /var/lib/nodemend/journal").split() == [
        "644",
        "755",
        "700",
    ]


def test_a_package_step_that_fails_half_way_says_what_it_changed(lab):
    node, versions = lab["gpu01"], ["2.16.5-1+cuda12.0", "2.28.9-1+cuda12.9"]
    packages = [
        {"name": "libnccl2", "versions": versions, "library": "libnccl.so.2"},
        {"name": "libnccl-dev", "versions": versions, "depends": "libnccl2 (= @)", "empty": versions[:1]},
    ]
    node.run(f"python3 - apt {shlex.quote(json.dumps(packages))}", stdin=REPOSITORY_BUILDER.read_text())
    node.run("apt-get update && apt-get install --yes libnccl-dev && apt-mark hold libnccl2")
    state = "dpkg-query -Wf '${Package} ${Version} ${Status}\\n' libnccl2 libnccl-dev"
    before, options = node.output(state), ("--yes", "--allow", "drain", "-l", "gpu01")

    (result,) = lab.nodemend(
        "repair", *options, "--format", "json", "-e", "nccl_version=2.16.5", "--only", "nccl"
    ).json()["nodes"]

    assert (result["outcome"], result["changed"]) == ("failed", True)
    assert f"libnccl2 from {versions[1]} to {versions[0]}" in str(result["changes"])
    assert node.output("apt-mark showhold") == "libnccl2"
    assert (lab.nodemend("undo", *options).rc, node.output(state)) == (0, before)
