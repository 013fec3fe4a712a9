"""Which surroundings count as a job's, and in whose words a remedy comes."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.system import host
from ansible_collections.nodemend.gpu.plugins.module_utils.system.job import launcher
from support import job, rdma, shm

SLURM_JOB = {"SLURM_JOB_ID": "7"}


@pytest.mark.parametrize("name", job.LAUNCHERS)
def test_each_launcher_is_recognised_and_a_healthy_job_has_no_complaint(node, name):
    job.healthy(node, name)
    found = node.findings(nodemend_skip="network")
    assert launcher(node) == name
    assert [each.id for each in found.values() if each.status > Status.OK] == []
    assert found["memlock.job"].status == Status.OK
    assert found["memlock.pam"].status == Status.SKIPPED


def test_pyxis_is_enroot_even_with_dockers_file_in_the_image(node):
    job.inside(node, "enroot")
    node.put("/.dockerenv")
    node.environ.update(SLURM_JOB, SLURM_STEP_ID="0")
    assert launcher(node) == "enroot"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        pytest.param({"SLURMD_NODENAME": "gpu01", "SLURM_TASK_PID": "9", **SLURM_JOB}, True, id="batch script"),
        pytest.param({"SLURMD_NODENAME": "gpu01", **SLURM_JOB}, False, id="prolog"),
        pytest.param({"SLURM_TASK_PID": "9", **SLURM_JOB}, False, id="salloc"),
        pytest.param({}, False, id="login"),
    ],
)
def test_of_slurms_environments_only_a_jobs_own_count(node, variables, expected):
    node.environ.update(variables)
    assert host.in_job(node) == expected


def test_a_host_gets_none_of_the_jobs_checks(node):
    assert [name for name in node.findings() if ".job" in name] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Docker", ("`--ulimit memlock=-1` to `docker run`", "--shm-size=1g", "--device=/dev/inf", "--gpus all")),
        ("Podman", ("`--ulimit memlock=-1` to `podman run`", "--shm-size=1g", "--device=/dev/inf", "nvidia.com/gpu=")),
        ("Kubernetes", ("containerd", "{medium: Memory, sizeLimit: 1Gi}", "rdma/", "nvidia.com/gpu: 1")),
        ("enroot", ("slurmd", "the host's /dev/shm", "MELLANOX_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES")),
        ("Apptainer", ("slurmd", "--bind /dev/shm", "--bind /dev/infiniband", "--nv")),
        ("Slurm", ("slurmd", "job_container.conf", "--gres", "--gpus")),
    ],
)
def test_remedies_are_advice_in_the_launchers_words(node, name, words):
    job.healthy(node, name)
    job.memlock(node, 65536)
    shm.tmpfs(node, 64 * shm.MIB)
    rdma.delete(node, "/dev/infiniband", "/dev/nvidia0", "/dev/nvidia1")
    ids = ("memlock.job", "shm.job", "rdma.job_devices", "container_runtime.job")
    found = node.findings(*ids)
    for finding, expected in zip(map(found.get, ids), words, strict=True):
        assert expected in finding.remedy.text
        assert finding.remedy.role is None
