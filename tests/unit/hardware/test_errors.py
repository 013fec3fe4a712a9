"""Xids, SXids and the driver's own verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import xid
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import driver

SECOND = "0000:b3:00.0"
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
        ("NVRM: Xid (PCI:0000:17:00): 149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 01 (0x021425c6)", Status.FAULT),
        ("NVRM: Xid (PCI:0000:17:00): 74, pid=1, NVLink: fatal error detected on link 3", Status.FAULT),
        ("NVRM: Xid (PCI:0000:17:00): 145, RLW_SRC_TRACK Nonfatal XC1 i0 Link 12 (0x040988e2)", Status.OK),
        ("NVRM: Xid (PCI:0000:17:00): 109, pid=7062, name=fatal, Ch 00000008, CTX SWITCH TIMEOUT", Status.WARN),
        ("NVRM: Xid (PCI:0000:17:00): 110, pid=1, Security fault error", Status.FAULT),
        ("NVRM: Xid (PCI:0000:17:00): 158, pid=1, name=python, Timeout error waiting for flush", Status.FAULT),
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


@pytest.mark.parametrize(
    ("code", "bus", "status"), [(48, "17", Status.OK), (48, "b3", Status.FAULT), (64, "17", Status.FAULT)]
)
def test_a_gpu_that_the_driver_has_cleared_is_rid_of_the_errors_that_a_reset_mends(node, code, bus, status):
    cleared = "NVRM: Xid (PCI:0000:17:00): 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"
    driver.kernel_log(node, f"NVRM: Xid (PCI:0000:{bus}:00): {code}, pid=1", cleared)
    assert node.finding("hardware.xid").status == status


def test_a_fatal_report_is_not_hidden_by_a_milder_one_of_its_number(node):
    line = "NVRM: Xid (PCI:0000:17:00): 74, pid=1, NVLink: {} detected on link 3"
    driver.kernel_log(node, line.format("an error"), line.format("fatal error"))
    assert node.finding("hardware.xid").status == Status.FAULT


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ("20034, Fatal, Link 30 LTSSM Fault Up", Status.FAULT),
        ("10003, Fatal, unhandled interrupt in handler(120)", Status.FAULT),
        ("12028, Non-fatal, Link 32 egress non-posted PRIV error", Status.OK),
        ("20034, Severity 1 Engine instance 30 Sub-engine instance 00", Status.OK),
    ],
)
def test_sxids_are_judged_by_the_switchs_own_word(node, report, status):
    node.pci("0000:05:00.0", 0x10DE, 0x22A3, 0x068000, "nvidia-nvswitch")
    driver.kernel_log(node, f"nvidia-nvswitch0: SXid (PCI:0000:05:00.0): {report}")
    assert node.finding("hardware.sxid").status == status


@pytest.mark.parametrize(
    ("version", "fields", "status"),
    [
        ("570.133.20", {}, Status.OK),
        ("570.133.20", {"gpu_recovery_action": "Reboot"}, Status.FAULT),
        ("570.133.20", {"gpu_recovery_action": "Drain and Reset"}, Status.FAULT),
        ("570.133.20", {"gpu_recovery_action": "[Unknown Error]"}, Status.OK),
        ("535.261.03", {}, Status.OK),
        ("535.261.03", {"reset_status.reset_required": "Yes"}, Status.FAULT),
        ("550.163.01", {"reset_status.drain_and_reset_recommended": "Yes"}, Status.FAULT),
        ("470.256.02", {}, Status.SKIPPED),
    ],
)
def test_the_drivers_own_verdict(node, version, fields, status):
    driver.loaded(node, version)
    driver.smi(node, {SECOND: fields})
    finding = node.finding("hardware.recovery")
    assert (finding.status, len(finding.evidence)) == (status, status == Status.FAULT)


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


@pytest.mark.parametrize(("action", "advice"), [("Recover IMEX Domain", "nvidia-imex-ctl"), ("Unknown", "nvidia-smi")])
def test_a_verdict_that_asks_for_no_reset_reboots_nothing(node, action, advice):
    driver.loaded(node, "580.95.05")
    driver.smi(node, every={"gpu_recovery_action": action})
    finding = node.finding("hardware.recovery")
    assert (finding.status, finding.remedy.role, advice in finding.remedy.text) == (Status.WARN, None, True)
