"""What a daemon would load at its next start. The files and their times are real; the processes are constructed."""

import json
import os
import shutil
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import disruption
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_runtimes as runtimes
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import repair as memlock
from ansible_collections.nodemend.gpu.plugins.module_utils.changes import docker
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import container_runtime as engines
from support.slurmd import CLUSTER, CONF, PID, UNIT, daemon, drop_in, healthy, process

DROP_INS = "/etc/systemd/system/slurmd.service.d"
PLUGINS, LIBRARY = "/usr/lib/slurm", "/usr/lib/libhwloc.so.15"
SLURMD_UNIT = """\
[Service]
EnvironmentFile=-/etc/default/slurmd
ExecStartPre=/usr/local/sbin/prepare
ExecStart=/usr/sbin/slurmd -D $SLURMD_OPTIONS
KillMode=process
"""
FILES = {
    UNIT: SLURMD_UNIT,
    CONF: f"{CLUSTER}Epilog=/etc/slurm/epilog.sh\nInclude /site/nodes.conf\n",
    "/site/nodes.conf": "",
    "/site/gpus.conf": "",
    "/site/v1/cgroup.conf": "",
    "/site/v2/cgroup.conf": "Bogus=1\n",
    "/site/spank/pyxis.so": "",
    "/site/settings.sh": "A=1\n",
    "/etc/slurm/epilog.sh": "",
    "/etc/slurm/acct_gather.conf": "",
    "/etc/slurm/slurm.key": "",
    "/etc/slurm/gres.conf": "Include /site/gpus.conf\n",
    "/etc/slurm/plugstack.conf": "include /etc/slurm/plugstack.conf.d/*.conf\n",
    "/etc/slurm/plugstack.conf.d/pyxis.conf": "required /site/spank/pyxis.so\n",
    "/etc/default/slurmd": "SITE_TOKEN=hunter2\n",
    "/usr/local/sbin/prepare": "#!/bin/sh\n. /site/settings.sh\n",
    f"{DROP_INS}/site.conf": "[Service]\nDelegate=yes\n",
    "/lib/systemd/system/slurmd.service.d/vendor.conf": "[Service]\nTasksMax=infinity\n",
    **dict.fromkeys(("/usr/sbin/slurmd", "/usr/sbin/slurmstepd", f"{LIBRARY}.1", f"{LIBRARY}.2"), "\0"),
    **dict.fromkeys((f"{PLUGINS}/auth_munge.so", f"{PLUGINS}/gpu_nvml.so"), "\0"),
}


def start(node, pid, *argv, environment="", mapped=()):
    """A process that starts now. The pauses outlast the ticks by which the kernel counts both kinds of time."""
    time.sleep(0.015)
    process(node, pid, *argv, age=0)
    node.put(f"/proc/{pid}/environ", f"PATH=/usr/bin\0INVOCATION_ID=1\0{environment}")
    node.put(f"/proc/{pid}/maps", "".join(f"7f00-7f01 r-xp 0 08:01 7  {path}\n" for path in (argv[0], *mapped)))
    time.sleep(0.025)


def start_slurmd(node):
    mapped = (f"{LIBRARY}.1", f"{PLUGINS}/auth_munge.so")
    start(node, PID, "/usr/sbin/slurmd", "-D", environment="SITE_TOKEN=hunter2\0", mapped=mapped)


@pytest.fixture
def slurmd(node):
    healthy(node)
    for path, text in FILES.items():
        node.put(path, text)
    node.symlink(LIBRARY, f"{LIBRARY}.1")
    node.symlink("/site/current", "v1")
    node.symlink("/etc/slurm/cgroup.conf", "/site/current/cgroup.conf")
    node.answer("ldd", f"\tlibhwloc.so.15 => {LIBRARY} (0x7f00)\n")
    start_slurmd(node)
    return node


def reasons(node, unit="slurmd"):
    node.forget()
    cost = disruption.cost(node, [f"restart:{unit}"])
    assert cost.level == (Disruption.DRAIN if cost.reasons else Disruption.RESTART)
    return "\n".join(cost.reasons)


@pytest.mark.parametrize(
    "path", [path for path in FILES if path not in ("/etc/slurm/epilog.sh", f"{LIBRARY}.2", "/site/v2/cgroup.conf")]
)
def test_a_file_that_the_start_reads_needs_a_drain_once_changed_even_with_its_old_mtime(slurmd, path):
    before = slurmd.stat(path)
    slurmd.put(path, FILES[path] + "# changed\n")
    os.utime(slurmd.file(path), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert os.path.basename(path) in reasons(slurmd)


def swap_directory(node):
    node.file("/site/v1").rename(node.file("/site/old"))
    node.file("/site/v2").rename(node.file("/site/v1"))


def replace_loaded_library(node):
    node.put(f"/proc/{PID}/maps", f"7f00-7f01 r-xp 0 08:01 7  {LIBRARY}.1 (deleted)\n")


CHANGES = {
    "plugstack.conf.d/new.conf": lambda node: node.put("/etc/slurm/plugstack.conf.d/new.conf", "required /no.so\n"),
    "/etc/slurm/next_release.yaml": lambda node: node.put("/etc/slurm/next_release.yaml"),
    "removed in /etc/slurm ": lambda node: node.file("/etc/slurm/acct_gather.conf").unlink(),
    "removed in /etc/slurm/plugstack.conf.d": lambda node: node.file("/etc/slurm/plugstack.conf.d/pyxis.conf").unlink(),
    "pyxis.so may have been removed": lambda node: node.file("/site/spank/pyxis.so").unlink(),
    "settings.sh may have been removed": lambda node: node.file("/site/settings.sh").unlink(),
    "prepare may have been removed": lambda node: node.file("/usr/local/sbin/prepare").unlink(),
    f"removed in {PLUGINS}": lambda node: node.file(f"{PLUGINS}/gpu_nvml.so").unlink(),
    f"removed in {DROP_INS}": lambda node: node.file(f"{DROP_INS}/site.conf").unlink(),
    "slurm.key changed": lambda node: node.file("/etc/slurm/slurm.key").chmod(0o666),
    "link /site/current": lambda node: node.symlink("/site/current", "v2"),
    "directory /site/v1 was replaced": swap_directory,
    "would not give slurmd the libhwloc.so.15": lambda node: node.symlink(LIBRARY, f"{LIBRARY}.2"),
    "replaced or removed after slurmd loaded it": replace_loaded_library,
    "another SITE_TOKEN in its environment": lambda node: node.file("/etc/default/slurmd").unlink(),
    "override.conf changed": lambda node: drop_in(node, "LimitMEMLOCK=infinity\nUser=nobody"),
    "vendor.conf changed": lambda node: drop_in(node, "LimitMEMLOCK=infinity", "vendor.conf"),
    "service.d/all.conf": lambda node: node.put("/etc/systemd/system/service.d/all.conf", "[Service]\nUser=nobody\n"),
    "/etc/ld.so.preload": lambda node: node.put("/etc/ld.so.preload", "/site/hook.so\n"),
    "its unit is masked": lambda node: daemon(node, LoadState="masked"),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_an_addition_a_removal_or_a_new_route_needs_a_drain_and_is_named(slurmd, reason):
    CHANGES[reason](slurmd)
    assert reason in reasons(slurmd)
    assert "hunter2" not in reasons(slurmd)


def test_limits_and_files_that_the_start_does_not_read_leave_the_restart_live(slurmd):
    assert reasons(slurmd) == ""
    drop_in(slurmd, "LimitMEMLOCK=infinity\nLimitNOFILE=131072")
    slurmd.put("/etc/systemd/system.conf.d/limits.conf", "[Manager]\nDefaultLimitMEMLOCK=infinity\n")
    for path in ("/etc/slurm/epilog.sh", "/etc/default/grub", "/etc/motd", "/usr/lib/libother.so", "/site/notes"):
        slurmd.put(path, "new\n")
    assert reasons(slurmd) == ""


def repair(node):
    with node.writer() as writer:
        memlock.raise_unit(writer, "slurmd", "infinity", ["daemon-reload", "restart:slurmd"])
        memlock.stop_propagation(writer, ["restart:slurmd"])


def test_our_edits_and_their_undoing_leave_the_restart_live(slurmd):
    repair(slurmd)
    assert reasons(slurmd) == ""
    slurmd.units["slurmd.service"]["DropInPaths"] = f"{DROP_INS}/zz-nodemend-memlock.conf"
    start_slurmd(slurmd)
    undo.Restorer(slurmd, slurmd.writer().policy, "r1", check_mode=False).restore()
    assert (slurmd.read(CONF), slurmd.listdir(DROP_INS)) == (FILES[CONF], ["site.conf"])
    assert reasons(slurmd) == ""


def test_a_draft_that_slurm_rejected_leaves_the_restart_live(slurmd):
    slurmd.answer("scontrol show aliases", Result(1, err="fatal: Unable to process configuration file"))
    with pytest.raises(RepairError):
        repair(slurmd)
    slurmd.answer("scontrol show aliases")
    assert reasons(slurmd) == ""


@pytest.mark.parametrize("removed", ["/etc/slurm/acct_gather.conf", f"{DROP_INS}/site.conf"])
def test_our_edit_does_not_hide_someone_elses_removal(slurmd, removed):
    slurmd.file(removed).unlink()
    repair(slurmd)
    assert f"removed in {os.path.dirname(removed)} " in reasons(slurmd)


def test_a_directory_of_drop_ins_that_has_gone_shows_in_the_command_line(slurmd):
    start(slurmd, PID, "/usr/sbin/slurmd", "-D", "-N", "rack1-a", environment="SITE_TOKEN=hunter2\0")
    slurmd.answer("ldd")
    shutil.rmtree(slurmd.file(DROP_INS))
    assert "another command line" in reasons(slurmd)


def test_a_drop_in_that_systemd_had_not_loaded_at_the_last_start_needs_a_drain(slurmd):
    slurmd.mkdir("/run/systemd/generator")
    time.sleep(0.015)
    drop_in(slurmd, "User=nobody")
    slurmd.units["slurmd.service"]["NeedDaemonReload"] = "yes"
    start_slurmd(slurmd)
    assert "override.conf changed" in reasons(slurmd)


def test_a_start_script_that_reads_a_computed_path_cannot_be_shown_safe(slurmd):
    slurmd.put("/usr/local/sbin/prepare", '#!/bin/sh\n. "$SITE/settings.sh"\n')
    start_slurmd(slurmd)
    assert "$SITE/settings.sh, which cannot be followed" in reasons(slurmd)


@pytest.mark.parametrize(("hosts", "live"), [("", False), ("NodeName=gpu01 ", False), ("NodeName=gpu02 ", True)])
def test_a_gpu_that_has_lost_its_device_file_needs_a_drain(slurmd, hosts, live):
    slurmd.put("/site/gpus.conf", f"{hosts}Name=gpu File=/dev/nvidia[0-1]\n")
    slurmd.put("/dev/nvidia0")
    start_slurmd(slurmd)
    assert ("/dev/nvidia1, which is missing" not in reasons(slurmd)) == live


def test_notes_of_the_released_format_still_mark_our_edit(slurmd):
    repair(slurmd)
    notes = json.loads(slurmd.read("/run/nodemend/edits.json"))
    released = {key: notes[CONF][key] for key in ("for", "by_others", "before", "by_us", "after")}
    slurmd.put("/run/nodemend/edits.json", json.dumps({**notes, CONF: released}))
    assert reasons(slurmd) == ""


@pytest.mark.parametrize(("controller_age", "live"), [(60, True), (-60, False)])
def test_a_configless_slurmd_needs_a_drain_once_its_controller_has_restarted(node, controller_age, live):
    healthy(node)
    node.put("/var/spool/slurmd/conf-cache/slurm.conf", CLUSTER)
    node.symlink("/run/slurm/conf", "/var/spool/slurmd/conf-cache")
    daemon(node, "--conf-server=head")
    node.answer("scontrol ping", "Slurmctld(primary) at head is UP\n")
    node.answer("scontrol show config", f"BOOT_TIME     = {int(time.time()) - controller_age}\nHASH_VAL   = Match\n")
    assert (reasons(node) == "") == live


def test_munge_needs_a_drain_once_its_key_has_changed(node):
    node.put("/lib/systemd/system/munge.service", "[Service]\nExecStart=/usr/sbin/munged\n")
    node.put("/usr/sbin/munged", "\0")
    node.put("/etc/munge/munge.key", "old")
    node.service("munge", 800)
    start(node, 800, "/usr/sbin/munged")
    assert reasons(node, "munge") == ""
    node.put("/etc/munge/munge.key", "new")
    assert reasons(node, "munge") == "/etc/munge/munge.key changed after munge started"


DAEMON_JSON = {"live-restore": True, "tlscert": "/site/cert.pem"}


@pytest.fixture
def dockerd(node):
    engines.docker(node, DAEMON_JSON, containers=[engines.container()], LiveRestoreEnabled=True)
    node.gpu()
    node.put("/site/cert.pem")
    node.put("/usr/bin/dockerd", "\0", mode=0o755)
    node.answer("dockerd --validate")
    start(node, engines.DOCKER_PID, "/usr/bin/dockerd", "-H", "fd://")
    return node


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (engines.DAEMON_JSON, json.dumps({**DAEMON_JSON, "data-root": "/elsewhere"})),
        ("/site/cert.pem", "expired"),
        ("/etc/systemd/system/docker.service.d/proxy.conf", "[Service]\nEnvironment=HTTP_PROXY=x\n"),
    ],
)
def test_live_restore_is_trusted_after_our_edits_but_not_after_someone_elses(dockerd, path, text):
    with dockerd.writer() as writer:
        memlock.raise_docker_default(writer, -1, -1)
        docker.set_options(writer, {("default-shm-size",): "8g"}, "set it", [])
    assert reasons(dockerd, "docker") == ""
    assert dockerd.finding("memlock.docker").status == Status.PENDING
    dockerd.put(path, text)
    assert f"{path} changed after docker started; container train" in reasons(dockerd, "docker")


def test_containerd_needs_a_drain_for_a_new_import_while_it_has_containers(node):
    engines.toolkit(node)
    engines.containerd(node, 'version = 2\nimports = ["/site/*.toml"]\n')
    node.mkdir("/site")
    node.put("/run/containerd/io.containerd.runtime.v2.task/k8s.io/abc/init.pid", "77")
    node.mkdir("/proc/77")
    start(node, engines.CONTAINERD_PID, "/usr/bin/containerd")
    with node.writer() as writer:
        runtimes.register(writer, "containerd")
    assert reasons(node, "containerd") == ""
    node.put("/site/new.toml", 'root = "/elsewhere"\n')
    assert "/site/new.toml changed" in reasons(node, "containerd")
    node.file("/proc/77").rmdir()
    assert reasons(node, "containerd") == ""
