"""What Slurm, the container runtimes, Ray and the GPU drivers print."""

import pytest

DOCKER = "$ docker run --rm trainer\n"
PODMAN = "$ podman run --rm trainer\n"
POD = "MASTER_ADDR=trainer.default.svc.cluster.local\n"
PYXIS = "pyxis: imported docker image: trainer\n"
APPTAINER = "$ apptainer exec trainer.sif python train.py\n"
SLURM = "srun: job 81 has been allocated resources\n"
RAY = "INFO worker.py:1841 -- Connected to Ray cluster.\n"
AMD = "RCCL version : 2.22.3-HEAD:7d8d67c\n"
TRAINS = "\nEpoch 3: 70/70 - loss: 0.1503"
TASK_FAILED = "\nsrun: error: gpu02: task 1: Exited with exit code 2"

NO_LIBCUDA = "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory"
NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system."
NO_GPU = "RuntimeError: No CUDA GPUs are available"
NO_KFD = "Unable to open /dev/kfd read-write: Permission denied"
NO_SCRIPT = "slurmstepd: error: execve(): /var/spool/slurmd/job00081/slurm_script: No such file or directory"
EXPIRED = "srun: error: Task launch for StepId=81.1 failed on node gpu05: Job credential expired"
NO_CHANNEL = "cuMemImportFromShareableHandle(&handle, &shared, type) failed: CUDA_ERROR_NOT_PERMITTED"
NVML_UNKNOWN = "Failed to initialize NVML: Unknown Error"
WAITING = "slurmd: error: Waiting for gres.conf file /dev/nvidia0"


@pytest.mark.parametrize(
    ("log", "area", "confidence"),
    [
        (NO_SCRIPT, "slurmd", "likely"),
        (NO_SCRIPT + TASK_FAILED, "slurmd", "possible"),
        (WAITING, "slurmd", "likely"),
        ("srun: error: slurm_receive_msgs: Zero Bytes were transmitted or received", "slurmd", "possible"),
        (EXPIRED, "slurmd", "likely"),
        (EXPIRED + "\nslurmstepd: error: *** JOB 81 ON gpu01 CANCELLED DUE TO TIME LIMIT ***", "slurmd", "possible"),
        ("libc.so.6: version `GLIBC_2.27' not found (required by nvidia-smi)", "container_runtime", "likely"),
        (NO_CHANNEL, "fabric_manager", "likely"),
        ("gres/gpu count repor slurm     2025-03-03T10:00:01 gpu05", "slurmd", "likely"),
        ("WARNING: The NVIDIA Driver was not detected." + TRAINS, "container_runtime", "possible"),
        (AMD + "CUDA is not available: NVML Shared Library Not Found", "container_runtime", "possible"),
        (AMD + "CUDA is not available: Driver Not Loaded", "driver", "possible"),
        (NO_KFD, "driver", "likely"),
        (DOCKER + NO_KFD, "container_runtime", "likely"),
        (DOCKER + NVML_UNKNOWN, "container_runtime", "likely"),
        (SLURM + NVML_UNKNOWN, "driver", "possible"),
        (NVML_UNKNOWN + "\nNVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.", "hardware", "likely"),
        (DOCKER + "UserWarning: CUDA initialization: CUDA unknown error", "driver", "possible"),
        ("cuda driver library init failure: 803", "driver", "likely"),
        ("pynvml.NVMLError_ResetRequired: GPU requires restart", "hardware", "likely"),
    ],
)
def test_a_fault_gets_its_area(diagnosed, log, area, confidence):
    cause = diagnosed(log + "\n").causes[0]
    assert (cause.area, cause.confidence) == (area, confidence)


@pytest.mark.parametrize(
    "log",
    [
        WAITING + "\nslurmd: gres.conf file /dev/nvidia0 now exists",
        NO_CHANNEL + TRAINS,
        "WARNING: Could not find any nv files on this host!" + TRAINS,
        "[WARN] Kernel module nvidia_uvm is not loaded." + TRAINS,
        "/var/spool/slurmd/job00081/slurm_script: line 9: ./train: No such file or directory",
        "SlurmdSpoolDir          = /var/spool/slurmd",
        "srun: error: Task launch for StepId=81.0 failed on node gpu05: Unable to satisfy cpu bind request",
        "srun: error: Application launch failed: Unable to satisfy cpu bind request",
        "slurmstepd: error: --task-prolog failed status=1",
        "RuntimeError: CUDA error: operation not permitted when stream is capturing",
        "    handle = pynvml.nvmlDeviceGetHandleByPciBusId(bus_id)",
        "cp: cannot stat '/usr/lib64/libnvrtc.so': No such file or directory",
        "libc.so.6: version `GLIBC_2.32' not found (required by /venv/flash_attn_2_cuda.so)",
        "cuda_loss error: 803.25",
        "nfs: server store1 not responding, still trying",
        "amdgpu 0000:1b:00.0: amdgpu: 0 uncorrectable hardware errors detected in umc block",
        "NVRM: nvCheckOkFailedNoLog: Check failed: Call not supported [NV_ERR_NOT_SUPPORTED] (0x00000056)",
    ],
)
def test_a_look_alike_names_no_cause(diagnosed, log):
    assert diagnosed(log + "\n").causes == []


@pytest.mark.parametrize("prefix", ["[2025-03-03T10:00:01.000] ", "Mar  3 10:00:01 gpu05 slurmd[911]: slurmd: "])
@pytest.mark.parametrize(
    "message",
    [
        "error: slurm_receive_msg_and_forward: [192.0.2.9:4711] failed: Zero Bytes were transmitted or received",
        "error: service_connection: slurm_receive_msg: Header lengths are longer than data received",
        "error: Node configuration differs from hardware: CPUs=64:128(hw) Boards=1:1(hw)",
        "error: Couldn't load specified plugin name for mpi/pmix_v4: Plugin init() callback failed",
        "error: MPI: Cannot create context for mpi/pmix_v4",
        "error: stepd_connect to StepId=81.0 failed: No such file or directory",
        "error: _forward_data: failed connecting to specified socket '/var/spool/slurmd/stepd.slurm.pmix.81.0'",
        "[81.0] error: NVML: Failed to get usage(6): Not Found",
        "[81.batch] error: *** JOB 81 ON gpu05 CANCELLED AT 2025-03-03T10:00:01 ***",
    ],
)
def test_what_a_healthy_slurmd_logs_is_neither_cause_nor_error(diagnosed, prefix, message):
    diagnosis = diagnosed(prefix + message + "\n")
    assert (diagnosis.causes, diagnosis.unexplained) == ([], None)


@pytest.mark.parametrize("message", [NO_LIBCUDA, NO_DRIVER, NO_GPU])
@pytest.mark.parametrize("launcher", [DOCKER, PODMAN, POD, PYXIS, APPTAINER])
def test_a_container_without_gpus_gets_only_its_own_launchers_option(diagnosed, launcher, message):
    options = {
        DOCKER: "--gpus all",
        PODMAN: "--device nvidia.com/gpu",
        POD: "runtimeClassName",
        PYXIS: "NVIDIA_VISIBLE_DEVICES",
        APPTAINER: "--nv",
    }
    advice = diagnosed(launcher + message + "\n").causes[0].advice
    assert [option for option in options.values() if option in advice] == [options[launcher]]


@pytest.mark.parametrize(
    ("log", "wanted"),
    [
        (SLURM + NO_GPU, "--gpus-per-node"),
        (RAY + NO_GPU, "num_gpus"),
        (APPTAINER + NO_KFD, "--rocm"),
        (POD + NO_CHANNEL, "ComputeDomain"),
        (SLURM + NO_CHANNEL, "switch/nvidia_imex"),
        (AMD + "RuntimeError: HIP error: uncorrectable ECC error encountered", "amd-smi"),
        (AMD + "RuntimeError: HIP error: unspecified launch failure", "amdgpu"),
        (AMD + NO_DRIVER, "ROCm build"),
    ],
)
def test_advice_fits_the_launcher_and_the_vendor(diagnosed, log, wanted):
    assert wanted in diagnosed(log + "\n").causes[0].advice


@pytest.mark.parametrize(
    ("log", "area"),
    [
        ("NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x26:0xffff:1290)", "driver"),
        (NO_DRIVER, "container_runtime"),
        (DOCKER + NO_DRIVER, "driver"),
        (NO_SCRIPT, "application"),
    ],
)
def test_a_message_with_several_causes_names_the_runner_up(diagnosed, log, area):
    assert diagnosed(log + "\n").causes[0].runner_up.area == area
