import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import rlimit
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.size import UNLIMITED, Size
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from ansible_collections.nodemend.gpu.plugins.module_utils.system import limits
from support import rdma
from support.slurmd import MIB, UNIT, container, daemon, drop_in, healthy, loaded, process

SLURMD, DOCKER, CONTAINERD = "memlock.slurmd", "memlock.docker", "memlock.containerd"
DROP_INS = "/etc/systemd/system/slurmd.service.d"
LOW = {"MEMLOCK": 65536}


@pytest.fixture
def low(node):
    healthy(node)
    drop_in(node, "LimitMEMLOCK=64K")
    daemon(node, limits=LOW, **loaded(65536))
    return node


def mend(node, finding):
    with node.writer() as writer:
        repair.raise_unit(writer, **finding.remedy.params)
    return writer.changes[0]["path"]


@pytest.mark.parametrize(
    ("value", "soft", "hard"),
    [("65536", 65536, 65536), ("64K:1.5M", 65536, 1536 * 1024), ("1G 512M", 1536 * MIB, 1536 * MIB), ("0:1", 0, 1)],
)
def test_a_units_limit_is_in_bytes(value, soft, hard):
    assert rlimit.from_unit(value) == (Size(soft), Size(hard))


@pytest.mark.parametrize("value", ["unlimited", "-1", "", "64k", "64KiB", "2M:1M", "1M:", "1M 1G", "Infinity", "16E"])
def test_a_value_that_systemd_ignores_sets_nothing(value):
    assert rlimit.from_unit(value) is None


@given(st.lists(st.integers(0, 2**50).map(Size) | st.just(UNLIMITED), min_size=2, max_size=2).map(sorted))
def test_a_written_limit_reads_back_the_same(pair):
    assert rlimit.from_unit(rlimit.to_unit(rlimit.Limit(*pair))) == tuple(pair)


def test_the_limit_of_a_real_process_is_read_from_proc():
    script = "ulimit -l 32; ulimit -S -l 16; echo; read line"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        assert limits.of_process(Node(), shell.pid) == (Size(16384), Size(32768))


def test_the_line_that_holds_slurmd_down_is_named(low):
    drop_in(low, "LimitMEMLOCK=infinity", name="99-fix.conf")
    finding = low.finding(SLURMD)
    assert finding.summary == "slurmd may lock only 64 KiB; jobs inherit it"
    assert finding.evidence == (f"{DROP_INS}/override.conf:2 LimitMEMLOCK=64K",)
    assert (finding.status, finding.remedy.disruption) == (Status.FAULT, Disruption.RESTART)


def test_the_steps_still_owed_follow_from_the_live_state(low):
    drop_in(low, "LimitMEMLOCK=32K", name="zzz-last.conf")
    assert mend(low, low.finding(SLURMD)) == f"{DROP_INS}/zzzz-nodemend-memlock.conf"
    finding = low.finding(SLURMD)
    assert (finding.status, finding.remedy.activation) == (Status.PENDING, ["daemon-reload", "restart:slurmd"])
    daemon(low, limits=LOW)
    assert low.finding(SLURMD).remedy.activation == ["restart:slurmd"]
    daemon(low)
    assert low.finding(SLURMD).status == Status.OK


def test_a_higher_hard_limit_is_kept(low):
    daemon(low, limits={"MEMLOCK": (65536, "unlimited")})
    assert low.finding(SLURMD, memlock_limit="8M").remedy.params["limit"] == "8192K:infinity"


def test_a_misspelt_value_is_pointed_out(low):
    low.put(UNIT, "[Service]\nKillMode=process\n")
    drop_in(low, "LimitMEMLOCK=unlimited")
    assert "systemd ignores this value" in low.finding(SLURMD).evidence[0]


def test_the_managers_default_is_named_when_the_unit_sets_nothing(node):
    healthy(node)
    node.put(UNIT, "[Service]\nKillMode=process\n")
    node.put("/etc/systemd/system.conf", "[Manager]\r\nDefaultLimitMEMLOCK=64K")
    daemon(node, limits=LOW, **loaded(65536))
    assert node.finding(SLURMD).evidence == ("/etc/systemd/system.conf:2 DefaultLimitMEMLOCK=64K",)


def test_a_low_unit_behind_a_good_process_is_mended_without_a_restart(low):
    daemon(low, NeedDaemonReload="yes")
    finding = low.finding(SLURMD, memlock_limit="8M")
    assert (finding.status, finding.remedy.activation) == (Status.FAULT, ["daemon-reload"])
    assert finding.remedy.params["limit"] == "infinity"


def test_a_dead_slurmd_is_judged_by_its_unit_unless_it_is_disabled(low):
    low.file("/proc/900/comm").unlink()
    low.service("slurmd", **loaded(65536))
    assert low.finding(SLURMD).remedy.activation == ["daemon-reload"]
    low.service("slurmd", UnitFileState="disabled")
    assert low.finding(SLURMD).status == Status.SKIPPED


def test_at_a_containers_ceiling_nothing_asks_for_a_restart(node):
    healthy(node)
    container(node)
    daemon(node, limits={"MEMLOCK": 8 * MIB})
    findings = node.findings("memlock", "slurmd")
    assert findings[SLURMD].summary.endswith("this node is a container with a ceiling of 8 MiB")
    assert "memlock_limit=8192" in findings[SLURMD].remedy.text
    assert not [finding for finding in findings.values() if finding.remedy and finding.remedy.role]


def test_a_user_namespace_has_a_ceiling_despite_its_capabilities(node):
    process(node, 1, "/sbin/init", MEMLOCK=8 * MIB)
    node.put("/proc/1/status", "CapEff:\t000001ffffffffff\n")
    node.put("/proc/1/uid_map", "         0          0 4294967295\n")
    assert limits.ceiling(node) == UNLIMITED
    node.put("/proc/1/uid_map", "0 100000 65536\n")
    assert limits.ceiling(node) == Size(8 * MIB)


def test_a_start_script_that_lowers_the_limit_is_named_and_no_restart_is_tried(node):
    healthy(node)
    drop_in(node, "ExecStart=\nExecStart=/opt/start-slurmd")
    node.put("/opt/start-slurmd", "#!/bin/sh\n# ulimit -l 1\nulimit -l 64\nexec slurmd -D\n")
    daemon(node, program="/opt/start-slurmd", limits=LOW)
    findings = node.findings("memlock", "slurmd")
    assert (findings[SLURMD].evidence, findings[SLURMD].remedy.role) == (("/opt/start-slurmd:3 ulimit -l 64",), None)
    assert findings["slurmd.limits"].remedy is None


def test_a_slurmd_started_by_hand_is_judged_too(node):
    healthy(node)
    node.service("slurmd", UnitFileState="disabled")
    process(node, 900, "/usr/sbin/slurmd", **LOW)
    finding = node.finding(SLURMD)
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    node.put("/proc/900/status", "NSpid:\t900\t12\n")
    assert node.finding(SLURMD).status == Status.SKIPPED


@pytest.fixture
def engines(node):
    node.gpu()
    for pid, name in enumerate(("docker", "containerd"), 600):
        node.service(name, pid, **loaded(8 * MIB))
        process(node, pid, f"/usr/bin/{name}", age=5, MEMLOCK=8 * MIB)
    return node


def test_a_stock_engine_is_a_fault_only_with_rdma_and_is_reported_once(engines):
    assert engines.finding(CONTAINERD).status == Status.WARN
    rdma.adapter(engines)
    assert engines.finding(CONTAINERD).remedy.activation == ["daemon-reload", "restart:containerd"]
    assert [engines.finding(each).status for each in (CONTAINERD, DOCKER)] == [Status.FAULT, Status.SKIPPED]


def test_a_lowered_dockerd_is_a_fault(engines):
    drop_in(engines, "LimitMEMLOCK=64K", unit="docker")
    process(engines, 600, "/usr/bin/dockerd", **LOW)
    finding = engines.finding(DOCKER)
    assert finding.status == Status.FAULT
    assert mend(engines, finding) == "/etc/systemd/system/docker.service.d/zz-nodemend-memlock.conf"


def test_dockers_default_ulimits_covers_containers_but_not_pods(engines):
    rdma.adapter(engines)
    engines.put("/etc/docker/daemon.json", json.dumps({"default-ulimits": {"memlock": {"Soft": -1, "Hard": -1}}}))
    assert [engines.finding(each).status for each in (DOCKER, CONTAINERD)] == [Status.OK, Status.SKIPPED]
    engines.service("kubelet", 650)
    assert engines.finding(CONTAINERD).status == Status.FAULT


def test_low_default_ulimits_is_pending_from_its_repair_until_the_restart(engines):
    text = '{"debug": true,\n "default-ulimits": {"memlock": {"name": "memlock", "soft": 65536, "hard": -1}}}'
    engines.put("/etc/docker/daemon.json", text)
    with engines.writer() as writer:
        repair.raise_docker_default(writer, **engines.finding(DOCKER).remedy.params)
    assert engines.read("/etc/docker/daemon.json") == text.replace("65536", "-1")
    assert engines.finding(DOCKER).status == Status.PENDING
    process(engines, 600, "/usr/bin/dockerd")
    assert engines.finding(DOCKER).status == Status.OK
