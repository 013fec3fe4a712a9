"""A stand-in for nvidia-smi that never answers, as a real process."""

import os
import signal

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from support import driver, shm


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("killable", [True, False])
def test_it_is_given_up_on_once_and_the_other_checks_still_answer(node, tmp_path, monkeypatch, hang, killable):
    monkeypatch.delenv("NODEMEND_REPLAY", raising=False)
    driver.healthy(node)
    shm.healthy(node)
    script, pids = tmp_path / "nvidia-smi", tmp_path / "pids"
    script.write_text(f"#!/bin/sh\necho $$ >>'{pids}'\nexec sleep 600\n")
    script.chmod(0o755)
    pids.touch()
    hang.commands(once=pids.read_text)
    real = Node()
    node.answer("nvidia-smi", lambda argv: real.execute([str(script), *argv[1:]]))
    if not killable:
        # A process that is stuck in the driver takes no notice of SIGKILL.
        monkeypatch.setattr(os, "killpg", lambda pid, number: None)

    try:
        findings = node.findings()
    finally:
        started = [int(pid) for pid in pids.read_text().split()]
        survivors = [] if killable else [pid for pid in started if os.waitpid(pid, os.WNOHANG) == (0, 0)]
        for pid in survivors:
            os.kill(pid, signal.SIGKILL)

    assert len(started) == 1
    assert survivors == ([] if killable else started)
    unanswered = {name for name, each in findings.items() if "did not answer within 15 s" in each.summary}
    assert unanswered >= {"driver.responds", "hardware.gpus", "hardware.ecc", "hardware.nvlink"}
    assert {findings[name].status for name in unanswered} == {Status.UNKNOWN}
    for name in ("driver.loaded", "driver.versions", "hardware.xid", "shm.size", "shm.remove_ipc"):
        assert findings[name].status == Status.OK
    assert not [name for name, each in findings.items() if "no answer within" in each.summary]
