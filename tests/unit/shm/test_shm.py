import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.shm import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import shm
from support.shm import GIB, MIB

ROOT = "UUID=1 / ext4 defaults 0 1\n"
DAEMON_JSON = "/etc/docker/daemon.json"


@pytest.fixture(autouse=True)
def gpu_node(node):
    node.gpu()
    shm.healthy(node)
    for command in ("mount", "chmod", "systemctl reload"):
        node.answer(command)


def in_a_job(node):
    node.environ = {"SLURM_STEP_ID": "0"}


@pytest.mark.parametrize(
    ("size", "memory", "policy", "status"),
    [
        (64 * MIB, 512 * GIB, None, Status.FAULT),
        (512 * MIB, 512 * GIB, None, Status.WARN),
        (GIB, 512 * GIB, None, Status.OK),
        (700 * MIB, 1401 * MIB, None, Status.OK),
        (0, 512 * GIB, "64G", Status.OK),
        (32 * GIB, 512 * GIB, "64G", Status.FAULT),
        (64 * MIB, 512 * GIB, "64M", Status.OK),
    ],
)
def test_size_is_judged_by_policy_or_else_by_need(node, size, memory, policy, status):
    shm.tmpfs(node, size, memory=memory)
    assert node.finding("shm.size", shm_size=policy).status == status


def test_a_small_one_is_only_a_warning_without_gpus(node):
    node.file("/sys/bus/pci/devices/0000:17:00.0").unlink()
    shm.tmpfs(node, 64 * MIB)
    assert node.finding("shm.size").status == Status.WARN


def test_a_size_that_the_next_boot_loses_is_a_warning(node):
    node.put("/etc/fstab", f"{ROOT}tmpfs /dev/shm tmpfs size=64m 0 0\n")
    finding = node.finding("shm.size")
    assert finding.status == Status.WARN
    assert "/etc/fstab:2 tmpfs /dev/shm tmpfs size=64m 0 0" in finding.evidence
    with node.writer() as writer:
        repair.grow(writer, **finding.remedy.params)
    assert node.finding("shm.size").status == Status.OK
    assert not [command for command in node.ran if command.startswith("mount")]


def test_growing_keeps_the_mounts_flags_and_journals_the_way_back(node):
    shm.tmpfs(node, 64 * MIB, options="rw,nosuid,noexec,size=65536k")
    node.put("/etc/fstab", ROOT)
    with node.writer() as writer:
        repair.grow(writer, **node.finding("shm.size", shm_size="16G").remedy.params)
    assert node.read("/etc/fstab") == f"{ROOT}tmpfs /dev/shm tmpfs rw,nosuid,noexec,size=16384m 0 0\n"
    assert "mount --options-source=mtab -o remount,size=16384m /dev/shm" in node.ran
    assert "remount,size=65536k" in writer.journal.entries[-1]["undo"]


def test_a_larger_size_in_fstab_is_kept(node):
    shm.tmpfs(node, 64 * MIB)
    node.put("/etc/fstab", "tmpfs /dev/shm tmpfs size=90% 0 0\n")
    with node.writer() as writer:
        repair.grow(writer, "16g")
    assert [change["summary"] for change in writer.changes] == ["remount /dev/shm with size=16g"]


def test_a_failed_remount_puts_fstab_back(node):
    shm.tmpfs(node, 64 * MIB)
    node.put("/etc/fstab", ROOT)
    node.answer("mount", Result(32, err="mount: /dev/shm: permission denied."))
    with pytest.raises(RepairError, match="permission denied"), node.writer() as writer:
        repair.grow(writer, "50%")
    assert node.read("/etc/fstab") == ROOT


def test_a_size_that_tmpfs_would_refuse_never_reaches_fstab(node):
    with pytest.raises(RepairError, match="not a size"), node.writer() as writer:
        repair.grow(writer, "8g,exec")
    assert not node.exists("/etc/fstab")


@pytest.mark.parametrize(("capabilities", "role"), [("800405fb", None), ("802405fb", "shm")])
def test_a_container_node_is_remounted_only_if_it_may(node, capabilities, role):
    shm.tmpfs(node, 64 * MIB)
    node.put("/run/.containerenv")
    node.put("/proc/1/status", f"Name:\tsystemd\nCapBnd:\t00000000{capabilities}\n")
    assert node.finding("shm.size").remedy.role == role


@pytest.mark.parametrize(
    ("size", "used", "status"),
    [
        (256 * GIB, 250 * GIB, Status.OK),
        (256 * GIB, 256 * GIB - 500 * MIB, Status.WARN),
        (256 * GIB, 256 * GIB - MIB, Status.FAULT),
        (64 * MIB, 0, Status.OK),
        (64 * MIB, 60 * MIB, Status.FAULT),
    ],
)
def test_room_is_judged_in_a_job_too(node, size, used, status):
    in_a_job(node)
    shm.tmpfs(node, size, used)
    assert node.finding("shm.free").status == status


def test_a_full_one_names_what_fills_it_and_deletes_nothing(node):
    shm.tmpfs(node, GIB, GIB)
    node.put("/dev/shm/nccl-a1B2c3", b"x" * 2 * MIB)
    node.put("/dev/shm/dataset", b"x" * 4 * MIB)
    node.symlink("/dev/shm/link", "/dev/shm/dataset")
    finding = node.finding("shm.free")
    assert [line.partition(":")[0] for line in finding.evidence[1:]] == [
        "/dev/shm/dataset",
        "/dev/shm/nccl-a1B2c3",
        "nccl-* segments",
    ]
    assert finding.remedy.role is None


def test_no_free_inode_is_full(node):
    shm.tmpfs(node, GIB, inodes_free=0)
    assert node.finding("shm.free").status == Status.FAULT


@pytest.mark.parametrize(("mode", "status"), [(0o1777, Status.OK), (0o777, Status.WARN), (0o755, Status.FAULT)])
def test_mode(node, mode, status):
    shm.tmpfs(node, GIB, mode=mode)
    assert node.finding("shm.mode").status == status


def test_a_jobs_private_one_is_fine(node):
    in_a_job(node)
    shm.tmpfs(node, GIB, mode=0o700)
    assert node.finding("shm.mode").status == Status.OK


def test_a_read_only_one_is_a_fault_for_a_person(node):
    shm.tmpfs(node, GIB, options="ro")
    finding = node.finding("shm.mode")
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)


def test_the_mode_is_mended_live_and_in_fstab(node):
    shm.tmpfs(node, GIB, mode=0o755)
    node.put("/etc/fstab", "tmpfs /dev/shm tmpfs mode=0755,noexec 0 0\n")
    with node.writer() as writer:
        repair.open_to_all(writer)
    assert node.read("/etc/fstab") == "tmpfs /dev/shm tmpfs mode=1777,noexec 0 0\n"
    assert "chmod 1777 /dev/shm" in node.ran
    assert writer.journal.entries[-1]["undo"] == ["chmod", "0755", "/dev/shm"]


def stock_logind(node, **properties):
    node.put("/etc/systemd/logind.conf", "[Login]\n#RemoveIPC=yes\n")
    shm.logind(node, removes_ipc=True, **properties)


@pytest.mark.parametrize(
    ("slurmd", "pam", "status"),
    [
        (900, "session optional pam_systemd.so\n", Status.FAULT),
        (900, "-session\toptional\tpam_systemd.so\n", Status.FAULT),
        (900, "# session optional pam_systemd.so\n", Status.WARN),
        (0, "session optional pam_systemd.so\n", Status.WARN),
    ],
)
def test_remove_ipc_is_a_fault_only_where_a_logout_can_meet_a_batch_job(node, slurmd, pam, status):
    stock_logind(node)
    node.service("slurmd", slurmd)
    node.put("/etc/pam.d/common-session", pam)
    assert node.finding("shm.remove_ipc").status == status


def test_the_daemon_decides_when_no_file_does(node):
    stock_logind(node)
    shm.logind(node, removes_ipc=False)
    assert node.finding("shm.remove_ipc").status == Status.OK


@pytest.mark.parametrize(("reloads", "step"), [("no", "restart:systemd-logind"), ("yes", "reload:systemd-logind")])
def test_our_drop_in_beats_a_late_one_and_is_pending_until_logind_reads_it(node, reloads, step):
    stock_logind(node, CanReload=reloads)
    node.put("/usr/lib/systemd/logind.conf.d/zzz-site.conf", "[Login]\r\nRemoveIPC = On\r\n")
    for expected in (1, 0):
        with node.writer() as writer:
            repair.keep_ipc(writer)
        assert len(writer.changes) == expected
    finding = node.finding("shm.remove_ipc")
    assert (finding.status, list(finding.remedy.activation)) == (Status.PENDING, [step])


def test_logind_is_not_restarted_under_a_desktop_without_permission(node):
    stock_logind(node)
    assert node.finding("shm.remove_ipc").remedy.disruption == Disruption.RESTART
    node.put("/run/systemd/sessions/2", "UID=1000\nTYPE=wayland\n")
    assert node.finding("shm.remove_ipc").remedy.disruption == Disruption.DRAIN


def test_a_silent_logind_is_unknown(node):
    node.answer("busctl get-property org.freedesktop.login1", Result(1, err="Failed to connect to bus"))
    assert node.finding("shm.remove_ipc").status == Status.UNKNOWN


@pytest.mark.parametrize(
    ("value", "status"),
    [(None, Status.WARN), ("512m", Status.WARN), ("1G", Status.OK), ("1.5GiB", Status.OK), ("big", Status.UNKNOWN)],
)
def test_dockers_default(node, value, status):
    node.service("docker")
    node.put(DAEMON_JSON, json.dumps({"default-shm-size": value} if value else {}))
    assert node.finding("shm.docker").status == status


@pytest.mark.parametrize("pid", [0, 800])
def test_docker_gets_one_key_and_a_reload_if_it_runs(node, pid):
    node.service("docker", pid)
    node.put(DAEMON_JSON, '{"data-root": "/scratch"}\n')
    with node.writer() as writer:
        repair.set_docker_default(writer, **node.finding("shm.docker").remedy.params)
    assert json.loads(node.read(DAEMON_JSON)) == {"data-root": "/scratch", "default-shm-size": "1024m"}
    assert ("systemctl reload docker" in node.ran) == bool(pid)
    assert node.finding("shm.docker").status == Status.OK


def test_a_flag_on_dockers_unit_makes_it_advice(node):
    node.service("docker", 800)
    node.put("/proc/800/cmdline", "/usr/sbin/dockerd\0--default-shm-size=128m\0")
    finding = node.finding("shm.docker")
    assert ("128 MiB" in finding.summary, finding.remedy.role) == (True, None)
