"""`--prove`. The child process is real; libcuda, libnccl and libibverbs are the stand-ins in support/stand_ins."""

import errno
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Node
from lab.testing import require_programs
from support import driver, job, memlock, nccl, rdma, slurmd
from support.fake_node import FakeNode

SOURCES = Path(job.__file__).parent / "stand_ins"
SONAMES = {"libcuda": "libcuda.so.1", "libnccl": "libnccl.so.2", "libibverbs": "libibverbs.so"}
KIB = 1024
MEMORY_USED = "nvidia-smi --query-gpu=memory.used"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root changes its user")


@pytest.fixture(scope="module")
def stand_ins():
    """Not below tmp_path, which `nobody` cannot enter."""
    require_programs("cc")
    with tempfile.TemporaryDirectory(prefix="nodemend-stand-ins-") as top:
        for name, soname in SONAMES.items():
            needs = [f"{top}/libcuda.so.1"] if name == "libnccl" else []
            command = ["cc", "-shared", "-fPIC", f"-Wl,-soname,{soname}", "-o", f"{top}/{soname}"]
            subprocess.run([*command, SOURCES / f"{name}.c", *needs], check=True, umask=0o022)
        os.chmod(top, 0o755)
        yield top


class TryingNode(FakeNode):
    """It really runs the trials, and counts them."""

    trials = 0

    def execute(self, argv, timeout=None, env=None):
        if argv[0] != sys.executable or "nodemend-trial" not in argv[-2]:
            return super().execute(argv, timeout, env)
        self.trials += 1
        real = Node()
        real.environ = self.environ
        return real.execute(argv, timeout, env)


@pytest.fixture
def node(tmp_path, stand_ins):
    node = TryingNode(tmp_path / "node")
    node.is_root, node.environ["LD_LIBRARY_PATH"] = os.geteuid() == 0, stand_ins
    driver.healthy(node)
    rdma.healthy(node)
    memlock.healthy(node)
    for soname in SONAMES.values():
        node.put(f"{stand_ins}/{soname}")
    return node


def prove(node, area, order="", **variables):
    node.environ["STAND_IN"] = order
    return node.finding(f"{area}.proof", nodemend_prove=True, **variables)


def register(node, order=""):
    """With 32 KiB, which any account may lock."""
    return prove(node, "memlock", order, memlock_limit=64)


def test_nothing_is_tried_without_being_asked(node):
    assert not [name for name in node.findings("memlock", "driver", "nccl") if name.endswith(".proof")]
    assert node.trials == 0


def test_cuda_starts_and_the_sum_is_right(node):
    node.environ["NCCL_COMM_ID"] = "another-job:1"
    found = node.findings("driver.proof", "nccl.proof", nodemend_prove=True)
    assert {name: (each.status, each.summary) for name, each in found.items()} == {
        "driver.proof": (Status.OK, "CUDA starts on 4 GPUs"),
        "nccl.proof": (Status.OK, "an all-reduce over 4 GPUs gives the right sum"),
    }
    assert node.trials == 2


@pytest.mark.parametrize(
    ("order", "words", "area"),
    [
        ("cuInit:34", "the toolkit's stub", "container_runtime"),
        ("cuInit:802", "fabric is not up", "fabric_manager"),
        ("cuInit:crash", "cuInit crashed (Segmentation fault)", "driver"),
        ("cuInit:hang", "CUDA hangs: cuInit did not return within 120 s", "iommu"),
        ("cuDevicePrimaryCtxRetain:46", "on GPU 3 failed: stand-in error", "driver"),
    ],
)
def test_cuda_that_does_not_start_names_the_cause(node, order, words, area):
    finding = prove(node, "driver", order)
    assert finding.status == Status.FAULT
    assert words in finding.summary
    assert f"--only {area}" in finding.remedy.text


@pytest.mark.parametrize("in_job", [True, False])
def test_a_job_proves_the_nccl_of_its_own_environment(node, stand_ins, in_job):
    own = nccl.wheel(node, "/opt/own", "2.28.9")
    nccl.wheel(node, "/opt/another", "2.27.5")
    node.environ["VIRTUAL_ENV"] = "/opt/own"
    if in_job:
        job.inside(node, "Slurm")
        job.gpu_files(node)
        node.answer(MEMORY_USED, "1\n")
    finding = prove(node, "nccl", nccl_environments=["/opt/another", "/opt/own"])
    assert finding.evidence[0].startswith(own if in_job else f"{stand_ins}/libnccl.so.2")


def test_nccl_is_not_blamed_for_cuda(node):
    finding = prove(node, "nccl", "cuInit:34")
    assert (finding.status, node.trials) == (Status.UNKNOWN, 1)
    assert "driver.proof" in finding.summary


@pytest.mark.parametrize(
    ("order", "evidence"),
    [
        ("sum:1", "GPU 0 has 9 at index 0, where the sum is 10"),
        ("sum:2", "GPU 3 has 2621441 at index 262143, where the sum is 2621440"),
        ("ncclCommInitAll:hang", "ncclCommInitAll did not return within 120 s"),
        ("cuCtxSynchronize:hang", "cuCtxSynchronize did not return within 120 s"),
    ],
)
def test_a_wrong_sum_or_a_hang_points_at_iommu(node, order, evidence):
    finding = prove(node, "nccl", order)
    assert (finding.status, finding.evidence[0]) == (Status.FAULT, evidence)
    assert "points at iommu" in finding.summary


def test_a_failure_in_nccl_comes_with_its_log(node):
    finding = prove(node, "nccl", "ncclCommInitAll:2")
    assert finding.status == Status.FAULT
    assert finding.summary.endswith("ncclCommInitAll failed: unhandled system error")
    assert "NCCL WARN the stand-in was told to fail" in finding.evidence


def test_a_crash_in_nccl_costs_one_finding(node):
    assert prove(node, "nccl", "ncclGroupEnd:crash").summary.endswith("ncclGroupEnd crashed (Segmentation fault)")


def test_a_child_that_cannot_be_killed_is_a_hang(node, monkeypatch):
    def stuck(*_):
        raise CannotLook("did not answer")

    monkeypatch.setattr(Node, "execute", stuck)
    finding = prove(node, "driver")
    assert finding.status == Status.FAULT
    assert "stuck in the kernel" in finding.summary


def holder(node):
    slurmd.process(node, 4242, "/usr/bin/python3")
    node.symlink("/proc/4242/fd/3", "/dev/nvidia1")


def slurm_job(node):
    slurmd.healthy(node)
    node.answer("scontrol --all show node", "NodeName=gpu01\n   State=ALLOCATED\n")
    node.answer("squeue", "81\n")


def hidden_neighbour(node):
    job.inside(node)
    job.gpu_files(node)
    node.answer(MEMORY_USED, "1\n71000\n")


def neighbour_without_smi(node):
    hidden_neighbour(node)
    node.answer(MEMORY_USED, "[N/A]\n[N/A]\n")
    node.put("/sys/module/nvidia_uvm/refcnt", "4\n")


@pytest.mark.parametrize("occupy", [holder, slurm_job, hidden_neighbour, neighbour_without_smi])
def test_gpus_in_use_are_left_alone(node, occupy):
    occupy(node)
    found = node.findings("driver.proof", "nccl.proof", nodemend_prove=True)
    assert [each.status for each in found.values()] == [Status.SKIPPED] * 2
    assert "in use" in found["nccl.proof"].summary
    assert node.trials == 0


def test_gpus_that_may_be_in_use_are_left_alone(node):
    slurm_job(node)
    node.answer("squeue", CannotLook("`squeue --all` did not answer"))
    assert (prove(node, "driver").status, node.trials) == (Status.UNKNOWN, 0)


def test_a_job_step_proves_its_own_gpus_beside_a_neighbour(node):
    job.inside(node, "Slurm")
    job.gpu_files(node)
    holder(node)
    node.put("/sys/module/nvidia_uvm/refcnt", "4\n")
    node.answer(MEMORY_USED, "1\n")
    assert prove(node, "driver").status == Status.OK


def test_a_proof_does_not_load_the_driver(node):
    rdma.delete(node, "/proc/driver/nvidia", "/sys/module/nvidia")
    assert (prove(node, "driver").status, node.trials) == (Status.SKIPPED, 0)


@as_root
@pytest.mark.parametrize(("owner", "as_root"), [(0, True), (1000, False)])
def test_the_root_of_a_container_runs_only_its_own_libraries(node, stand_ins, owner, as_root):
    job.inside(node)
    job.gpu_files(node)
    node.answer(MEMORY_USED, "1\n")
    os.chown(node.file(f"{stand_ins}/libcuda.so.1"), owner, 0)
    assert ("the stand-in was run as root" in prove(node, "driver").evidence) == as_root


@pytest.mark.parametrize(("limit", "status"), [(16 * KIB, Status.FAULT), (0, Status.FAULT), ("unlimited", Status.OK)])
def test_memory_is_registered_under_the_live_limit_of_slurmd(node, limit, status):
    slurmd.healthy(node)
    slurmd.daemon(node, limits={"MEMLOCK": limit})
    finding = register(node)
    assert finding.status == status
    assert "under slurmd's limit" in finding.summary


def test_without_slurm_the_limit_is_that_of_a_login(node):
    assert register(node).summary == "registered 32 KiB on mlx5_0 under a login's limit (unlimited)"
    memlock.limits(node, "* - memlock 16")
    finding = register(node)
    assert finding.summary == "ibv_reg_mr fails for 32 KiB under a login's limit (16 KiB), as it would in NCCL"
    assert "nodemend repair --only memlock" in finding.remedy.text


def test_below_a_kubelet_the_limit_is_that_of_containerd(node):
    node.service("kubelet", 50)
    node.service("containerd", 51)
    slurmd.process(node, 51, "/usr/bin/containerd", MEMLOCK=16 * KIB)
    assert "fails for 32 KiB under containerd's limit (16 KiB)" in register(node).summary


@pytest.mark.parametrize("order", [f"ibv_reg_mr:{errno.ENOMEM}", f"ibv_open_device:{errno.EACCES}"])
def test_a_limit_that_is_high_enough_is_not_blamed(node, order):
    finding = register(node, order)
    assert finding.status == Status.FAULT
    assert finding.remedy.text.startswith("The limit is not the cause")


def test_without_libibverbs_there_is_nothing_to_prove(node):
    rdma.verbs(node, release=None)
    assert (register(node).status, node.trials) == (Status.SKIPPED, 0)
