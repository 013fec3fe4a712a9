"""GPUs that are on the bus, and that the driver lacks."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import driver

SECOND = "0000:b3:00.0"
ECC = "ecc.errors.uncorrected.volatile.total"


@pytest.fixture(autouse=True)
def healthy(node):
    driver.healthy(node)


def unbound(node):
    node.file(f"/sys/devices/pci0000:00/{SECOND}/driver").unlink()


def left_out(node):
    driver.smi(node, {SECOND: None})


def named(node):
    complaint = "Unable to determine the device handle for GPU0000:B3:00.0: Unknown Error\n"
    node.answer("nvidia-smi", Result(255, complaint))


def unreadable(node):
    driver.smi(node, {SECOND: {ECC: "[GPU is lost]"}})


@pytest.mark.parametrize("lose", [unbound, left_out, named, unreadable])
def test_a_gpu_that_the_driver_lacks_is_named_with_the_kernels_reason(node, lose):
    lose(node)
    driver.kernel_log(node, f"NVRM: GPU {SECOND}: RmInitAdapter failed! (0x62:0x40:1860)")
    findings = node.findings("driver", "hardware")
    assert [name for name, each in findings.items() if each.status.broken] == ["hardware.gpus"]
    assert "lacks 1 of the 2" in findings["hardware.gpus"].summary
    assert [SECOND in line for line in findings["hardware.gpus"].evidence] == [True, True]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (f"/proc/driver/nvidia/gpus/{SECOND}/information", "GPU Excluded:\t Yes\n"),
        ("/proc/self/cgroup", "0::/system.slice/slurmstepd.scope/job_71/step_extern/user/task_0\n"),
        ("/run/.containerenv", ""),
    ],
)
def test_a_gpu_that_is_hidden_on_purpose_is_not_lost(node, path, text):
    left_out(node)
    node.put(path, text)
    assert node.finding("hardware.gpus").status == Status.OK


def test_virtual_functions_are_not_lost_gpus(node):
    function = node.gpu("0000:17:00.4", driver=None)
    node.symlink(f"{function}/physfn", "../0000:17:00.0")
    assert node.finding("hardware.gpus").status == Status.OK


def test_a_warning_that_names_a_working_gpu_does_not_lose_it(node):
    rows, warning = node.commands["nvidia-smi",], "WARNING: infoROM is corrupted at gpu 0000:B3:00.0\n"
    node.answer("nvidia-smi", lambda argv: Result(14, it + warning) if isinstance(it := rows(argv), str) else it)
    findings = node.findings("driver", "hardware")
    assert (findings["hardware.gpus"].status, findings["driver.responds"].status) == (Status.OK, Status.WARN)


FAILED = f"NVRM: GPU {SECOND}: RmInitAdapter failed! (0x22:0x56:884)"
NAMED = f"NVRM: The NVIDIA GPU {SECOND} (PCI ID: 10de:2b85)"
INVALID = "NVRM: This PCI I/O region assigned to your NVIDIA device is invalid:"


@pytest.mark.parametrize(
    ("lose", "log", "advice"),
    [
        (left_out, [FAILED], "never initialised. In the BIOS"),
        (left_out, ["NVRM: Xid (PCI:0000:b3:00): 79, pid=1, GPU has fallen off the bus.", FAILED], "was lost"),
        (left_out, ["NVRM: Xid (PCI:0000:b3:00): 119, pid=71, name=python, Timeout", FAILED], "ran, reported an error"),
        (left_out, ["NVRM: Xid (PCI:0000:b3:00): 119, pid=71, name=nvidia-smi, Timeout", FAILED], "never initialised"),
        (left_out, ["NVRM: Xid (PCI:0000:17:00): 79, pid=1, GPU has fallen off the bus.", FAILED], "never initialised"),
        (left_out, [f"NVRM: GPU {SECOND}: GPU does not have the necessary power cables connected.", FAILED], "cables"),
        (left_out, [NAMED, "NVRM: installed in this system requires use of the NVIDIA open kernel modules."], "open"),
        (named, [], "was lost"),
        (unbound, [], "never took"),
        (
            unbound,
            [NAMED, "NVRM: installed in this system is not supported by the", "NVRM: NVIDIA 470.1 driver"],
            "branch",
        ),
        (unbound, [NAMED, "NVRM: installed in this system is not supported by open", "NVRM: nvidia.ko"], "proprietary"),
        (unbound, ["NVRM: GPU 0000:17:00.0: fine", INVALID, f"NVRM: BAR1 is 0M @ 0x0 (PCI:{SECOND})"], "pci=realloc"),
    ],
)
def test_the_advice_follows_what_the_kernel_said_of_that_gpu(node, lose, log, advice):
    lose(node)
    driver.kernel_log(node, *log)
    remedy = node.finding("hardware.gpus").remedy
    assert (advice in remedy.text, remedy.role) == (True, None), remedy.text
