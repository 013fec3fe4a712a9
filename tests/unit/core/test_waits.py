"""Nothing on a node is waited for without end."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, inspection
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Area, Check, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Node
from support import captures, machines
from support.hangs import ENDLESS

ROOT = Path(__file__).parents[3]
PORT_STATE = "/sys/class/infiniband/mlx5_0/ports/1/state"


def promptly(function):
    """What it returns or raises. A wait without end fails the test instead of hanging it."""
    ended = []

    def call():
        try:
            ended.append(function())
        except CannotLook as error:
            ended.append(error)

    thread = threading.Thread(target=call, daemon=True)
    thread.start()
    thread.join(ENDLESS)
    assert ended, "it is still waiting"
    return ended[0]


def test_a_wedged_adapter_costs_only_the_checks_that_read_it(node, hang):
    machines.hgx_host(node)
    healthy = node.findings()
    hang.file(node, PORT_STATE)
    found = promptly(node.findings)
    changed = [finding for name, finding in found.items() if finding.status != healthy[name].status]
    assert "rdma" in {finding.id.partition(".")[0] for finding in changed}
    assert all(each.status == Status.UNKNOWN and PORT_STATE in each.summary for each in changed)


def test_a_wedged_adapter_is_captured_as_one_that_does_not_answer(node, hang):
    machines.hgx_host(node)
    hang.file(node, PORT_STATE)
    captured = promptly(lambda: captures.of(node))
    found = captures.findings(captured)
    assert (found["rdma.link"].status, found["driver.loaded"].status) == (Status.UNKNOWN, Status.OK)
    assert f"{PORT_STATE} did not answer" in found["rdma.link"].summary


@pytest.mark.parametrize(
    "path", ["/var/lib/nodemend/maintenance.json", "/sys/class/dmi/id/product_name", "/proc/mounts", "/etc/os-release"]
)
def test_a_check_with_a_plan_ends_whichever_file_blocks(node, hang, path):
    node.gpu()
    hang.file(node, path)
    answer = promptly(lambda: inspection.inspect(node, {}, "repair", "controller"))
    assert answer["node"]["findings"]


def test_a_blocked_file_is_opened_once_and_read_again_when_it_recovers(tmp_path):
    machine, path = Node(timeout=0.1), tmp_path / "state"
    os.mkfifo(path)
    assert "did not answer within 0.1 s" in str(promptly(lambda: machine.read(str(path))))
    machine.timeout = 600
    assert isinstance(promptly(lambda: machine.read(str(path))), CannotLook)
    path.write_text("late")
    path.unlink()
    path.write_text("4: ACTIVE")
    while isinstance(value := promptly(lambda: machine.read(str(path))), CannotLook):
        time.sleep(0.01)
    assert value == "4: ACTIVE"


def test_a_file_without_end_is_not_read_to_its_end(monkeypatch):
    monkeypatch.setattr(f"{Node.__module__}.MAX_FILE_MIB", 1)
    with pytest.raises(CannotLook, match="larger than 1 MiB"):
        Node().read("/dev/zero")


def test_a_hung_directory_on_the_path_hides_no_program_and_proves_none_absent(monkeypatch, hang):
    machine, is_file = Node(), os.path.isfile
    machine.environ = {"PATH": "/hung/bin"}
    monkeypatch.setattr(os.path, "isfile", lambda path: hang.here() if "/hung/" in str(path) else is_file(path))
    assert promptly(lambda: machine.which("sh")).endswith("/bin/sh")
    assert "/hung/bin did not answer" in str(promptly(lambda: machine.which("no-such-program")))


def test_nobody_queues_behind_a_check_that_was_given_up(monkeypatch, node, hang):
    check = Check("memlock.stuck", "", "")
    area = Area("memlock", "", {check: lambda node, _: node.remember("question", hang.here)})
    monkeypatch.setattr(catalogue, "AREAS", {"memlock": area})
    assert node.findings()[check.id].status == Status.UNKNOWN
    assert isinstance(promptly(lambda: node.remember("question", hang.here)), CannotLook)


@pytest.mark.parametrize("background", ["sleep 600", "setsid sleep 600", "sh -c 'while echo .; do sleep 0.05; done'"])
def test_a_command_is_over_when_it_exits_whatever_its_children_do(background):
    result = promptly(lambda: Node().execute(["sh", "-c", f"{background} & echo $! >&2; exit 3"], 600))
    subprocess.run(["kill", result.err.strip()], check=False)
    assert result.rc == 3


def test_all_of_a_long_output_arrives():
    result = Node().execute(["sh", "-c", "head -c 3000000 /dev/zero; head -c 200000 /dev/zero >&2"])
    assert (len(result.out), len(result.err)) == (3_000_000, 200_000)


def test_a_command_that_closes_its_pipes_still_times_out(hang):
    hang.commands()
    assert "did not answer" in str(promptly(lambda: Node().execute(["sh", "-c", "exec sleep 600 >&- 2>&-"])))


def supervised(body, stall=ENDLESS):
    """Run `body` as the work of a program whose supervisor has `stall` seconds of patience."""
    package = catalogue.__package__
    program = f"""
import os, sys, time
from {package} import supervisor, waiting
from {package}.node import CannotLook, Node
waiting.HEARTBEAT = 0.1
def work():
    {body}
try:
    sys.exit(supervisor.run(work, stall={stall}))
except CannotLook as error:
    sys.exit(str(error))
"""
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=ENDLESS, check=False)


def test_a_step_that_is_stuck_outside_node_is_stopped_and_cannot_write_later(tmp_path):
    os.mkfifo(tmp_path / "conf")
    done = supervised(f"open('{tmp_path}/conf', 'w')", stall=0.8)
    assert "made no progress" in done.stderr
    reader = os.open(tmp_path / "conf", os.O_RDONLY | os.O_NONBLOCK)
    assert os.read(reader, 1) == b""  # With a writer still waiting, this would raise.
    os.close(reader)


def test_a_long_command_is_not_taken_for_a_stall():
    install = "print(Node().execute(['sh', '-c', 'sleep 7; echo installed'], 600).out, end=''); return 4"
    done = supervised(install, stall=5)
    assert (done.returncode, done.stdout) == (4, "installed\n")


def test_work_that_is_killed_says_so():
    assert "was killed" in supervised(f"os.kill(os.getpid(), {int(signal.SIGKILL)})").stderr


def test_every_module_runs_under_one_of_our_actions():
    routed = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    modules, actions = ({path.stem for path in (ROOT / name).glob("*.py")} for name in ("library", "plugins/action"))
    assert modules - actions == set(routed)
