"""A job is called healthy only when its log shows that, and advice fits what the log shows."""

import pytest

from nodemend.diagnose import diagnose, render

WORK = "step 100 loss 2.31\n"
MEMLOCK = "{}:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"


@pytest.mark.parametrize(
    ("files", "healthy"),
    [
        ([WORK], True),
        ([WORK + "Saving the model\n"], True),
        ([WORK, "UserWarning: the option is deprecated\n"], True),
        (["hello\n"], False),
        (["gpu01:7:7 [0] NCCL INFO comm 0x1 rank 0 nranks 1 cudaDev 0 busId 1 - Init COMPLETE\n"], False),
        ([WORK + "the flange could not be turned\n"], False),
        ([WORK, "the flange could not be turned\n"], False),
        ([WORK + "slurmstepd: *** JOB 8 ON gpu01 CANCELLED AT 2026-03-03T10:00:00 ***\n"], False),
        ([WORK + "write: Disk quota exceeded\n"], False),
        ([WORK + "worker 3 exited with code 137\n"], False),
        ([WORK + "gpu01:7:9 [0] NCCL INFO proxy.cc:733 -> 6\n"], False),
        (["# Avg bus bandwidth    : 0 \n"], False),
        ([WORK + "Killed\n"], False),
        ([WORK + "step 200 loss nan\n"], False),
        ([WORK, b"\x1f\x8b?"], False),
    ],
)
def test_healthy_takes_work_at_the_end_and_no_trouble_since(diagnosed, files, healthy):
    diagnosis = diagnosed(*files)
    headline = render.as_table(diagnosis).splitlines()[0]
    assert (diagnosis.healthy, "no sign of a failure" in headline) == (healthy, healthy)


@pytest.mark.parametrize("log", ["healthy-ctypes", "healthy-torchrun", "healthy-two-ranks-socket"])
def test_a_recorded_healthy_job_is_called_so(logs, log):
    diagnosis = diagnose([str(logs / f"h200/{log}.log")])
    assert (diagnosis.healthy, diagnosis.collect) == (True, [])


@pytest.mark.parametrize(
    ("sign", "host", "fitting", "command"),
    [
        ("srun: job 8 has been allocated resources", "gpu01", "slurmd", "nodemend check"),
        ("", "9f3c2ab41d07", "--ulimit", "docker run -i --rm --gpus all IMAGE"),
        ("RCCL version : 2.22.3", "9f3c2ab41d07", "--ulimit", "docker run -i --rm --device /dev/kfd"),
        ("", "trainer-x7k2p", "containerd", "kubectl exec -i trainer-x7k2p"),
        ("$ apptainer exec --nv torch.sif train", "gpu01", "", "apptainer exec --nv IMAGE"),
    ],
)
def test_advice_and_command_are_for_the_launcher_that_the_log_shows(diagnosed, sign, host, fitting, command):
    (cause,) = diagnosed(f"{sign}\n{MEMLOCK.format(host)}").causes
    assert fitting in cause.advice
    assert ("slurmd" in cause.advice) == sign.startswith("srun")
    assert command in cause.next


def test_a_file_that_slurm_named_shows_slurm(tmp_path):
    (tmp_path / "slurm-81.out").write_text(MEMLOCK.format("gpu01"))
    assert "slurmd" in diagnose([str(tmp_path / "slurm-81.out")]).causes[0].advice
