"""No false alarm on whole machines. support/machines.py says which are recorded and which constructed."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import machines
from support.fake_node import FakeNode

SHM = "shm.size shm.free shm.mode"
GPU = f"{SHM} driver hardware.gpus hardware.xid network.interface container_runtime.cuda_stub"
NCCL = "nccl.copies nccl.cuda"
SLURM = "slurmd memlock.pam memlock.slurmd memlock.propagation"
DOCKER = " ".join(
    f"container_runtime.{name}" for name in ("toolkit", "security", "no_cgroups", "ldconfig", "docker", "docker_gpus")
)

#: For each machine, the areas and ids that must say `ok`, so that skipping cannot pass for health.
OK = {
    "hgx_host": f"{GPU} {NCCL} {SLURM} {DOCKER} memlock.docker rdma iommu shm network peermem fabric_manager hardware",
    "workstation": f"{GPU} {DOCKER} iommu.mode iommu.next_boot iommu.arguments",
    "arm_node": f"{GPU} {NCCL} {SLURM} rdma shm.remove_ipc peermem.gpudirect container_runtime.enroot hardware",
    "login_node": f"{SHM} memlock.propagation rdma nccl.copies",
    "h200_guest": f"{GPU} {NCCL} hardware",
}
#: Each is true of its machine, and stops no job.
WARNINGS = {
    "hgx_host": "",
    "workstation": "memlock.pam memlock.containerd iommu.acs shm.remove_ipc shm.docker",
    "arm_node": "nccl.known_bugs",
    "login_node": "",
    "h200_guest": "memlock.pam shm.remove_ipc",
}
#: GPUs, adapters and the driver.
FACTS = {
    "hgx_host": (8, 10, "550.127.05"),
    "workstation": (2, 0, "565.77"),
    "arm_node": (1, 1, "570.86.15"),
    "login_node": (0, 1, None),
    "h200_guest": (1, 0, "580.178.04"),
}


@pytest.fixture(scope="module", params=OK)
def machine(request):
    return request.param


@pytest.fixture(scope="module")
def result(machine, tmp_path_factory):
    node = FakeNode(tmp_path_factory.mktemp(machine))
    getattr(machines, machine)(node)
    return survey.survey(node, catalogue.policy_from({}))


def test_no_area_raises_a_fault_or_cannot_look(result):
    assert {finding.area for finding in result.findings} == set(catalogue.AREAS)
    assert [finding for finding in result.findings if finding.status > Status.WARN] == []


def test_the_checks_that_apply_say_ok(machine, result):
    names = set(OK[machine].split())
    assert names <= {*catalogue.AREAS, *catalogue.checks()}
    assert [each for each in result.findings if {each.id, each.area} & names and each.status != Status.OK] == []


def test_it_warns_only_of_what_is_so(machine, result):
    assert {each.id for each in result.findings if each.status == Status.WARN} == set(WARNINGS[machine].split())


def test_the_hardware_is_counted(machine, result):
    assert (result.facts["gpus"], result.facts["adapters"], result.facts.get("driver")) == FACTS[machine]
