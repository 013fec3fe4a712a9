"""The lab's nodes are real enough to test on, and cannot reach this machine's kernel."""

import os

import pytest

from lab.manifests import differences

CAP_SYS_MODULE, CAP_SYS_RAWIO, CAP_SYS_BOOT, CAP_SYS_TIME, CAP_MKNOD = 16, 17, 22, 25, 27


def test_systemd_boots_without_a_failed_unit(host):
    assert host.check_output("systemctl --failed --plain --no-legend") == ""


def test_a_job_runs_on_the_compute_node_under_its_slurm_name(lab):
    assert lab["head"].output("srun sh -c 'echo $USER $SLURMD_NODENAME $(uname -n)'", user="researcher") == (
        "researcher n1 gpu01"
    )


def test_each_controller_has_a_cluster_of_its_own(lab):
    assert lab["docker01"].output("sinfo -hN -o %N") == "docker01"


def test_a_login_gets_the_limits_that_pam_sets(node):
    assert node.output("ulimit -l", user="researcher") == "8192"
    node.put("/etc/security/limits.d/low.conf", "researcher - memlock 64\n")
    limit = node.output("ulimit -l", user="researcher")
    node.run("rm /etc/security/limits.d/low.conf")
    assert limit == "64"


def test_libibverbs_lists_the_stand_in_adapter(lab):
    assert "mlx5_0" in lab["gpu01"].output("ibv_devices")


def test_a_node_without_stand_ins_sees_no_pci_device(lab):
    assert lab["head"].output("ls /sys/bus/pci/devices") == ""


def test_dockerd_answers_on_a_privileged_node(lab):
    assert lab["docker01"].output("systemctl restart docker && docker info --format '{{.DefaultRuntime}}'") == "runc"


def test_no_node_holds_a_capability_over_the_kernel(node):
    held = int(node.output("sed -n 's/^CapBnd:.//p' /proc/1/status"), 16)
    assert [
        cap for cap in (CAP_SYS_MODULE, CAP_SYS_RAWIO, CAP_SYS_BOOT, CAP_SYS_TIME, CAP_MKNOD) if held >> cap & 1
    ] == []


@pytest.mark.parametrize("path", ["/sys", "/sys/devices/system", "/proc/sys/kernel"])
def test_the_kernels_own_files_are_read_only(node, path):
    flags = node.output(f"python3 -c 'import os; print(os.statvfs(\"{path}\").f_flag)'")
    assert int(flags) & os.ST_RDONLY


def test_no_node_sees_a_disk(node):
    assert node.output("find /dev -type b") == ""


def test_a_manifest_notices_content_mode_owner_and_absence(lab):
    node = lab["head"]
    node.run("mkdir -p /srv/watched && cd /srv/watched && touch content mode owner gone same")
    before = node.manifest(["/srv/watched"])
    node.run(
        "cd /srv/watched && echo >content && chmod 600 mode && chown researcher owner && rm gone && touch new same"
    )
    changed = differences(before, node.manifest(["/srv/watched"]))
    node.run("rm -r /srv/watched")
    assert [line.split(":")[0].rpartition("/")[2] for line in changed] == ["content", "gone", "mode", "new", "owner"]
