"""The checks that run only inside a container or a job step."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.system import job as system_job
from support import driver, job, rdma, shm

LIBRARIES = "/usr/lib/x86_64-linux-gnu"
IPC_LOCK = "CapEff:\t00000000a80465fb\n"


@pytest.fixture
def bare(node):
    """A container on a machine with neither GPUs nor adapters."""
    job.inside(node)
    return node


@pytest.fixture
def full(node):
    job.healthy(node)
    return node


def test_a_low_limit_is_a_fault_where_there_is_a_fabric(full):
    job.memlock(full, 8 * shm.MIB)
    assert full.finding("memlock.job").status == Status.FAULT
    assert full.finding("memlock.job", rdma_required=False).status == Status.WARN
    assert full.finding("memlock.job", memlock_limit="8M").status == Status.OK


def test_without_a_fabric_a_low_limit_is_a_fault_only_against_a_stated_size(bare):
    job.memlock(bare, 65536)
    assert bare.finding("memlock.job").status == Status.WARN
    stated = bare.finding("memlock.job", memlock_limit="1G")
    assert stated.status == Status.FAULT
    assert "--ulimit memlock=1073741824" in stated.remedy.text


@pytest.mark.parametrize(
    ("launcher", "users", "status"),
    [
        ("Kubernetes", "0 0 4294967295", Status.OK),
        ("Podman", "0 1000 1", Status.FAULT),
        ("Slurm", "0 0 4294967295", Status.FAULT),
    ],
)
def test_ipc_lock_counts_only_where_the_job_really_has_it(node, launcher, users, status):
    job.healthy(node, launcher)
    job.memlock(node, 65536)
    node.put("/proc/self/status", IPC_LOCK)
    node.put("/proc/self/uid_map", users)
    assert node.finding("memlock.job").status == status


def test_a_low_soft_limit_under_slurm_points_at_propagation(node):
    job.healthy(node, "Slurm")
    job.memlock(node, (65536, "unlimited"))
    assert "PropagateResourceLimitsExcept=MEMLOCK" in node.finding("memlock.job").remedy.text


@pytest.mark.parametrize(
    ("mib", "memory", "variables", "status"),
    [
        (64, 512 * shm.GIB, {}, Status.FAULT),
        (512, 512 * shm.GIB, {}, Status.WARN),
        (1024, 512 * shm.GIB, {}, Status.OK),
        (480, shm.GIB, {}, Status.OK),
        (64, 512 * shm.GIB, {"shm_size": "64M"}, Status.OK),
        (1024, 512 * shm.GIB, {"shm_size": "1536M"}, Status.FAULT),
    ],
)
def test_shared_memory_is_judged_without_a_gpu_in_sight(bare, mib, memory, variables, status):
    shm.tmpfs(bare, mib * shm.MIB, memory=memory)
    assert bare.finding("shm.job", **variables).status == status


def test_a_job_without_dev_shm_is_told_the_size_of_the_policy(bare):
    assert "--shm-size=1536m" in bare.finding("shm.job", shm_size="1.5G").remedy.text


def test_no_adapter_means_no_need_for_libibverbs_unless_rdma_is_required(bare):
    rdma.verbs(bare, release=None)
    ids = ("rdma.job_devices", "rdma.job_library")
    assert [each.status for each in bare.findings(*ids).values()] == [Status.SKIPPED] * 2
    assert [each.status for each in bare.findings(*ids, rdma_required=True).values()] == [Status.FAULT] * 2


@pytest.mark.parametrize(("system", "line"), [("debian", "RUN apt-get update"), ("rhel", "RUN dnf install -y")])
def test_a_missing_library_gets_the_dockerfile_line_of_the_image(full, system, line):
    full.put("/etc/os-release", f"ID={system}\n")
    rdma.verbs(full, release=None)
    finding = full.finding("rdma.job_library")
    assert finding.status == Status.FAULT
    assert line in finding.remedy.text


def test_a_missing_provider_shows_before_any_device_is_passed_in(full):
    rdma.delete(full, "/dev/infiniband", f"{LIBRARIES}/libibverbs")
    assert "the mlx5 provider is not installed" in full.finding("rdma.job_library").summary


def test_missing_devices_are_not_also_blamed_on_the_library(full):
    rdma.delete(full, "/dev/infiniband")
    assert full.finding("rdma.job_devices").status == Status.FAULT
    assert full.finding("rdma.job_library").status == Status.OK


def test_a_library_that_is_too_old_for_the_adapter_is_a_fault(full):
    rdma.verbs(full, unlisted=["mlx5_0"])
    assert "does not list mlx5_0" in full.finding("rdma.job_library").summary


def test_a_pod_that_was_given_one_of_the_adapters_passes(full):
    rdma.adapter(full, "mlx5_1", "0000:19:00.0")
    rdma.delete(full, "/dev/infiniband/uverbs0")
    found = full.findings("rdma.job_devices", "rdma.job_library")
    assert [each.summary for each in found.values()] == ["this job can open mlx5_1", "libibverbs lists mlx5_1"]


def test_an_ordinary_ethernet_card_raises_no_fault(bare):
    rdma.adapter(bare, layer="Ethernet", gbps=25)
    rdma.verbs(bare, release=None)
    assert max(each.status for each in bare.findings("rdma").values()) == Status.WARN


def test_a_container_whose_gpus_were_revoked_must_be_recreated(full, monkeypatch):
    monkeypatch.setattr(system_job, "may_open", lambda node, path: False)
    finding = full.finding("container_runtime.job")
    assert finding.status == Status.FAULT
    assert finding.remedy.text.startswith("Recreate the container")


def test_having_no_gpu_is_a_fault_only_if_slurm_allocated_one(node):
    job.healthy(node, "enroot")
    rdma.delete(node, "/dev/nvidia0", "/dev/nvidia1")
    assert node.finding("container_runtime.job").status == Status.WARN
    node.environ["SLURM_STEP_GPUS"] = "0"
    assert node.finding("container_runtime.job").status == Status.FAULT


def test_a_gpu_without_libcuda_is_a_fault(full):
    rdma.delete(full, f"{LIBRARIES}/libcuda.so.1")
    finding = full.finding("driver.job")
    assert finding.status == Status.FAULT
    assert "NVIDIA_DRIVER_CAPABILITIES=compute,utility" in finding.remedy.text


@pytest.mark.parametrize(
    ("top", "version", "status"),
    [
        ("/usr/local/cuda/compat", "570.86.10", Status.OK),
        ("/usr/local/cuda/compat", "550.54.15", Status.FAULT),
        ("/opt/driver", "570.86.10", Status.WARN),
        ("/opt/driver", "535.104.05", Status.FAULT),
    ],
)
def test_a_libcuda_in_the_image_is_held_against_the_hosts_driver(full, top, version, status):
    driver.libraries(full, version, top)
    full.environ["LD_LIBRARY_PATH"] = top
    finding = full.finding("driver.job")
    assert finding.status == status
    assert finding.evidence[0].startswith(f"{top}/libcuda.so.{version}")


@pytest.mark.parametrize(("view", "expected"), [("full", "container_runtime.cuda_stub"), ("bare", "driver.job")])
def test_a_stub_is_reported_once_with_or_without_a_gpu(request, view, expected):
    node = request.getfixturevalue(view)
    node.put("/usr/local/cuda/lib64/stubs/libcuda.so.1")
    node.environ["LD_LIBRARY_PATH"] = "/usr/local/cuda/lib64/stubs"
    found = node.findings("driver", "container_runtime")
    assert [name for name, each in found.items() if each.status > Status.OK] == [expected]


@pytest.mark.parametrize(
    ("variables", "status", "words"),
    [
        ({"NCCL_IB_DISABLE": "1"}, Status.WARN, "off the RDMA fabric"),
        ({"NCCL_IB_DISABLE": "1", "NCCL_NET": "IB"}, Status.FAULT, "NCCL_NET=IB stops NCCL"),
        ({"NCCL_P2P_DISABLE": "1"}, Status.WARN, "off NVLink"),
        ({"NCCL_TOPO_FILE": "/opt/topo.xml"}, Status.WARN, "does not have"),
        ({"NCCL_DEBUG": '"INFO"'}, Status.WARN, "quotes"),
        ({"NCCL_IB_DISABLED": "1"}, Status.WARN, "ignores NCCL_IB_DISABLED"),
        ({"NCCL_socket_ifname": "eth0"}, Status.WARN, "ignores NCCL_socket_ifname"),
        ({"NCCL_NVB_DISABLE": "1", "NCCL_P2P_DISABLE": "0", "NCCL_VERSION": "2.21.5"}, Status.OK, "nothing is amiss"),
    ],
)
def test_nccl_variables_are_listed_and_judged(full, variables, status, words):
    full.environ.update(variables)
    finding = full.finding("nccl.job")
    assert finding.status == status
    assert words in finding.summary
    assert sorted(finding.evidence) == sorted(f"{name}={it} in the environment" for name, it in variables.items())


def test_a_job_that_has_chosen_tcp_is_told_so_once(full):
    full.environ["NCCL_NET"] = "Socket"
    rdma.delete(full, "/dev/infiniband")
    assert [name for name, each in full.findings("rdma", "nccl").items() if each.status > Status.OK] == ["nccl.job"]
