import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import xid
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import driver

SECOND = "0000:b3:00.0"
ECC = "ecc.errors.uncorrected.volatile.total"
DENIED = Result(1, err="dmesg: read kernel buffer failed: Operation not permitted")


@pytest.fixture(autouse=True)
def healthy(node):
    driver.healthy(node)


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("NVRM: Xid (PCI:0000:b3:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus.", Status.FAULT),
        ("NVRM: Xid (PCI:0000:17:00 GPU-I:05): 95, pid=7062, Uncontained: LTC TAG", Status.FAULT),
        ("NVRM: Xid (0000:17:00): 48, An uncorrectable double bit error", Status.FAULT),
        ("NVRM: Xid (PCI:0000:17:00): 94, pid=7062, Contained: CE User Channel", Status.WARN),
        ("NVRM: Xid (PCI:0000:17:00): 119, pid=7062, Timeout waiting for RPC from GSP", Status.WARN),
        ("NVRM: Xid (PCI:0000:17:00): 31, pid=79, name=python, MMU Fault", Status.OK),
        ("NVRM: Xid (PCI:0000:17:00): 13, pid=1, name=NVRM: Xid (PCI:0000:17:00): 79, ", Status.OK),
        ("nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 79, Non-fatal, Link 4", Status.OK),
    ],
)
def test_xids_are_judged_by_their_class(node, line, status):
    driver.kernel_log(node, line)
    finding = node.finding("hardware.xid")
    assert finding.status == status
    assert finding.remedy is None or finding.remedy.role is None


@given(st.lists(st.tuples(st.sampled_from(["17", "B3"]), st.integers(0, 160))), st.lists(st.text()))
def test_each_hardware_xid_is_reported_once_for_each_gpu(events, noise):
    lines = [f"NVRM: Xid (PCI:0000:{bus}:00): {code}, pid=1" for bus, code in events]
    reports = xid.hardware_reports([*noise, *lines, *lines])
    reported = {code for code, (kind, _) in xid.XIDS.items() if kind in (*xid.FAULTS, *xid.WARNINGS)}
    wanted = {(f"0000:{bus.lower()}:00", code) for bus, code in events if code in reported}
    assert sorted((report.gpu, report.code) for report in reports) == sorted(wanted)


def test_only_the_last_recovery_action_of_each_gpu_counts(node):
    line = "NVRM: Xid (PCI:0000:{}:00): 154, GPU recovery action changed from {} to {}"
    none, reset = "0x0 (None)", "0x1 (GPU Reset Required)"
    driver.kernel_log(node, line.format("17", none, reset), line.format("b3", reset, none))
    finding = node.finding("hardware.xid")
    assert (finding.status, "Xid 154 (GPU Reset Required)" in finding.summary) == (Status.FAULT, True)
    driver.kernel_log(node, line.format("17", none, reset), line.format("17", reset, none))
    assert node.finding("hardware.xid").status == Status.OK


def test_the_journal_has_what_the_kernels_buffer_has_lost(node):
    node.answer("dmesg", "[90000.0] eth0: link up\n")
    node.answer("journalctl --dmesg", "NVRM: Xid (PCI:0000:b3:00): 64, pid=1, Row Remapper Error\n")
    assert "Xid 64" in node.finding("hardware.xid").summary


def test_a_log_that_cannot_be_read_is_not_a_clean_one(node):
    node.is_root = False
    node.answer("dmesg", DENIED)
    node.answer("journalctl --dmesg", "")
    finding = node.finding("hardware.xid")
    assert (finding.status, "run as root" in finding.summary) == (Status.UNKNOWN, True)
    node.put("/run/.containerenv")
    assert node.finding("hardware.xid").status == Status.SKIPPED


@pytest.mark.parametrize(
    ("count", "status"),
    [("0", Status.OK), ("10", Status.FAULT), ("[N/A]", Status.SKIPPED), ("[Unknown Error]", Status.UNKNOWN)],
)
def test_ecc(node, count, status):
    driver.smi(node, ecc=count)
    assert node.finding("hardware.ecc").status == status


def unbound(node):
    node.file(f"/sys/devices/pci0000:00/{SECOND}/driver").unlink()


def left_out(node):
    driver.smi(node, {SECOND: None})


def named(node):
    complaint = "Unable to determine the device handle for GPU0000:B3:00.0: Unknown Error\n"
    node.answer("nvidia-smi", Result(255, complaint))


def needs_reset(node):
    driver.smi(node, {SECOND: {ECC: "[GPU requires reset]"}})


@pytest.mark.parametrize("lose", [unbound, left_out, named, needs_reset])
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
