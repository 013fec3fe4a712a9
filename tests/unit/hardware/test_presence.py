"""GPUs that are on the bus, and that the driver lacks."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import driver, fabric_manager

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


@pytest.mark.parametrize(
    "line",
    [
        "NVRM: GPU 0000:4b:00.0: GPU has fallen off the bus.",
        "NVRM: GPU at 0000:4b:00.0 has fallen off the bus.",
        "NVRM: Xid (PCI:0000:4b:00): 79, pid=1, GPU has fallen off the bus.",
    ],
)
def test_a_gpu_that_has_left_sysfs_is_lost_and_no_reboot_is_offered(node, line):
    driver.smi(node, ecc="2")
    driver.kernel_log(node, line)
    findings = node.findings("hardware")
    lost = findings["hardware.gpus"]
    assert (lost.status, lost.evidence[0], "cycle its power" in lost.remedy.text) == (
        Status.FAULT,
        f"kernel: {line}",
        True,
    )
    assert findings["hardware.ecc"].remedy.role is None


def test_xid_79_alone_gets_the_advice_for_a_lost_gpu(node):
    driver.kernel_log(node, "NVRM: Xid (PCI:0000:b3:00): 79, pid=1, GPU has fallen off the bus.")
    assert node.finding("hardware.gpus").status == Status.OK
    assert "cycle its power" in node.finding("hardware.xid").remedy.text


@pytest.mark.parametrize(
    ("gpus", "for_guests", "switches", "stated", "status"),
    [
        (7, 0, 4, {}, Status.WARN),
        (15, 0, 12, {}, Status.WARN),
        (8, 0, 4, {}, Status.OK),
        (4, 0, 4, {}, Status.OK),
        (8, 1, 4, {}, Status.OK),
        (7, 0, 0, {}, Status.OK),
        (7, 0, 4, {"gpus": 7}, Status.OK),
    ],
)
def test_an_nvswitch_board_tells_how_many_gpus_there_should_be(node, gpus, for_guests, switches, stated, status):
    for index in range(gpus - 2):
        node.gpu(f"0000:{0x40 + index:x}:00.0", driver="vfio-pci" if index < for_guests else "nvidia")
    fabric_manager.switches(node, switches)
    driver.healthy(node)
    assert node.finding("hardware.gpus", hardware_expected=stated).status == status
