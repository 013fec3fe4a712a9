"""Which processes keep a drain waiting."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.system import scheduler

NVML = ("/dev/nvidiactl", "/dev/nvidia0", "/dev/nvidia1")
CUDA = (*NVML, "/dev/nvidia-uvm")
SERVICE = "0::/system.slice/acme.service"
POD = "0::/kubepods.slice/kubepods-besteffort.slice/cri-containerd-1f.scope"


def is_job(node, name, files, cgroup):
    node.mkdir("/proc/driver/nvidia")
    node.put("/proc/42/comm", f"{name}\n")
    node.put("/proc/42/cgroup", f"{cgroup}\n")
    for number, path in enumerate(files, 3):
        node.symlink(f"/proc/42/fd/{number}", path)
    return bool(scheduler.gpu_users(node))


@pytest.mark.parametrize("name", ["otelopscol", "nvidia-gpu-devi", "gpu-kubelet-plu"])
def test_a_known_agent_is_no_job_even_if_its_nvml_has_loaded_cuda(node, name):
    assert not is_job(node, name, CUDA, SERVICE)


@pytest.mark.parametrize("cgroup", [SERVICE, POD])
def test_a_service_that_holds_only_nvmls_files_is_no_job_whatever_its_name(node, cgroup):
    assert not is_job(node, "acme-agent", NVML, cgroup)


@pytest.mark.parametrize("file", ["/dev/nvidia-uvm", "/dev/nvidia-modeset", "/dev/dri/renderD128"])
def test_a_service_that_computes_or_draws_is_a_job(node, file):
    assert is_job(node, "acme-server", (*NVML, file), SERVICE)


@pytest.mark.parametrize(
    "cgroup",
    [
        "0::/user.slice/user-1000.slice/session-4.scope",
        "0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_0",
        "5:devices:/slurm/uid_1000/job_7/step_batch",
    ],
)
def test_a_persons_program_is_a_job_before_it_has_started_cuda(node, cgroup):
    assert is_job(node, "python3", NVML, cgroup)
