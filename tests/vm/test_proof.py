"""`memlock.proof` from the probe, with the real kernel, libibverbs and soft-RoCE."""

import pytest

from ansible_collections.nodemend.gpu.plugins.plugin_utils.probe import build

pytestmark = pytest.mark.full

PROVE = "python3 /opt/probe.py --prove --only memlock.proof --format json"


@pytest.fixture(scope="module", autouse=True)
def _probe(vm, _pristine_vm):
    vm.put("/opt/probe.py", build())
    vm.run("systemctl start soft-roce")


def proof(vm, command, user="root"):
    (finding,) = vm.run(command, user=user, check=False).json()["nodes"][0]["findings"]
    return finding["status"], finding["summary"]


def test_root_is_held_to_the_limit_of_slurmd_and_not_to_that_of_its_shell(vm):
    passed = proof(vm, f"ulimit -l 64; {PROVE}")
    vm.run("prlimit --pid $(systemctl show --value -p MainPID slurmd) --memlock=65536:")
    failed = proof(vm, f"ulimit -l unlimited; {PROVE}")
    vm.run("prlimit --pid $(systemctl show --value -p MainPID slurmd) --memlock=unlimited:")

    assert passed == ("ok", "registered 128 MiB on rxe0 under slurmd's limit (unlimited)")
    assert failed == ("fault", "ibv_reg_mr fails for 128 MiB under slurmd's limit (64 KiB), as it would in NCCL")


def test_a_job_step_is_held_to_the_limit_that_it_was_submitted_with(vm):
    status, summary = proof(vm, f"ulimit -Sl 8192; srun {PROVE}", user="researcher")
    assert status == "fault"
    assert "this job's limit (8 MiB)" in summary
