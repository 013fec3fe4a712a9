"""`check` and `diagnose` give the same verdict on every Xid and on every release of NCCL."""

import re
from pathlib import Path

import pytest
import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import errors as hardware
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import xid
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import bugs, releases
from ansible_collections.nodemend.gpu.plugins.module_utils.catalogue import policy_from
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.package_version import dotted
from nodemend.diagnose import catalogue, diagnose, reasoning
from nodemend.diagnose.scanner import Scanner
from nodemend.diagnose.tally import Tally
from support import driver, nccl

POLICY = policy_from({})
STATUS_OF = {"certain": Status.FAULT, "likely": Status.WARN, "possible": Status.OK}
REPORT = "NVRM: Xid (PCI:0000:17:00): {}, {}"
ACTION = "GPU recovery action changed from 0x1 (GPU Reset Required) to 0x2 ({})"
LOST_PEER = "gpu01:71:92 [0] misc/socket.cc:49 NCCL WARN socketProgress: Connection closed by remote peer gpu02<4711>"
# Taken before conftest.py puts a cache in its place.
UNCACHED_READ = catalogue.read


def read_built_in():
    return [each for path in sorted(catalogue.BUILT_IN.glob("*.yml")) for each in UNCACHED_READ(path, site=False)]


SIGNATURES = read_built_in()


@pytest.fixture(scope="module")
def scanner():
    return Scanner(SIGNATURES)


def conclusion(scanner, *lines):
    tally = Tally()
    scanner.scan("job.log", ["".join(f"{line}\n" for line in lines).encode()], tally)
    return reasoning.conclude(tally, [])


def xid_verdicts(node, scanner, line):
    """That of `check`, and that of `diagnose` as a status."""
    driver.kernel_log(node, line)
    causes = conclusion(scanner, line).causes
    return hardware.xids(node, POLICY).status, max((STATUS_OF[each.confidence] for each in causes), default=Status.OK)


@pytest.mark.parametrize(
    "detail",
    [
        "pid=4711, name=python, Ch 00000008",
        "RLW_CTRL Nonfatal XC0 i0 Link 00",
        "NETIR_LINK_EVT  Fatal   XC0 i0 Link 01",
        "pid=1, name=Xid 79",
    ],
)
def test_every_xid_gets_one_verdict(node, scanner, detail):
    codes = [*range(max(xid.XIDS) + 30), 790, 1480, 9999]
    verdicts = {code: xid_verdicts(node, scanner, REPORT.format(code, detail)) for code in codes}
    assert {code: pair for code, pair in verdicts.items() if pair[0] != pair[1]} == {}
    assert {checked for checked, _ in verdicts.values()} == set(STATUS_OF.values())


@pytest.mark.parametrize(
    ("code", "detail", "status"),
    [
        (171, "Uncorrectable DRAM error", Status.FAULT),
        (94, "Contained: SM (0x1). RST: No", Status.WARN),
        (63, "Row Remapper: New row marked for remapping", Status.OK),
        (145, "RLW_CTRL Nonfatal XC0 i0 Link 00", Status.OK),
        (154, ACTION.format("Node Reboot Required"), Status.FAULT),
        (154, ACTION.format("GPU Reset Required"), Status.FAULT),
        (154, ACTION.format("Drain and Reset"), Status.WARN),
        (154, ACTION.format("None"), Status.OK),
    ],
)
def test_the_verdict_follows_the_action_that_nvidia_gives(node, scanner, code, detail, status):
    assert xid_verdicts(node, scanner, REPORT.format(code, detail)) == (status, status)


def test_the_manual_lists_each_xid_under_its_status(node, scanner):
    page = (Path(__file__).parents[3] / "docs/areas/hardware.md").read_text()
    rows = re.findall(r"^\| ([\d, ]+) \|[^|]*\| `(\w+)` \|", page, re.MULTILINE)
    listed = {int(code): Status.named(status) for codes, status in rows for code in codes.split(",")}
    assert listed == {code: xid_verdicts(node, scanner, REPORT.format(code, "pid=1"))[0] for code in xid.XIDS}


def test_every_xid_is_explained_by_one_signature(scanner):
    for code in range(max(xid.XIDS) + 30):
        assert len(scanner.classify(REPORT.format(code, "pid=4711"))) == 1, code
    assert sorted(each.xid for each in SIGNATURES if each.xid) == sorted(kind.value for kind in xid.Kind)


def test_a_new_xid_is_one_line(node, scanner, monkeypatch):
    monkeypatch.setitem(xid.XIDS, 999, (xid.Kind.MEMORY, "a new memory error"))
    assert xid_verdicts(node, scanner, REPORT.format(999, "pid=1")) == (Status.FAULT, Status.FAULT)


def test_the_next_command_runs_the_check_that_reads_xids(scanner):
    (cause,) = conclusion(scanner, "0a1b2c3d4e5f:7:7 [0] NCCL INFO Using network IB", REPORT.format(119, "")).causes
    assert (cause.area, cause.next) == ("driver", "nodemend check --only driver,hardware.xid")


def test_a_line_that_only_mentions_xids_is_not_a_report(scanner):
    assert scanner.classify("watching for Xid errors and Xid (critical) events") == []


def test_a_site_replaces_a_signature_that_comes_from_a_table(tmp_path):
    entries = [
        {"id": "hardware.xid_memory", "text": ["Xid ("], "match": r"\): (?P<xid>48),", "summary": "Call us: {xid}"},
        {"id": "nccl.split_socket", "text": ["UDS: "], "as": "context"}
        | {"cases": [{"if": ["nccl 2.21..2.22"], "as": "nccl", "summary": "Our build of {nccl}"}]},
    ]
    (tmp_path / "site.yml").write_text(yaml.safe_dump(entries))

    def summaries(text):
        (tmp_path / "job.log").write_text(text)
        return [cause.summary for cause in diagnose([str(tmp_path / "job.log")], [str(tmp_path / "site.yml")]).causes]

    assert summaries(REPORT.format(48, "pid=1")) == ["Call us: 48"]
    assert summaries(REPORT.format(64, "pid=1")) == []
    assert summaries("NCCL version 2.21.5+cuda12.4\nUDS: failed\n") == ["Our build of 2.21.5"]


def around(bug):
    """Every release in the bug's range, and those next to it."""
    minors = range(bug.first[1] - 1, bug.fixed_in[1] + 2)
    return [(2, minor, patch) for minor in minors for patch in range(9)]


def checked(node, release):
    nccl.system_package(node, f"{dotted(release)}-1+cuda12.1")
    return releases.known_bugs(node, POLICY)


def banner(release):
    return f"NCCL version {dotted(release)}+cuda12.1"


def test_a_failed_job_is_blamed_on_just_the_releases_that_are_a_fault(node, scanner):
    blamed, faulty = set(), set()
    for release in {(2, 99, 1), *(release for bug in bugs.BUGS for release in around(bug))}:
        finding, causes = checked(node, release), conclusion(scanner, banner(release), LOST_PEER).causes
        if finding.status == Status.FAULT:
            faulty.add(release)
        for cause in causes:
            blamed.add(release)
            assert (cause.area, cause.confidence) == ("nccl", "possible")
            assert cause.summary.endswith(finding.summary)
        assert conclusion(scanner, banner(release)).causes == []
    assert blamed == faulty >= {(2, 4, 2), (2, 18, 1), (2, 20, 3)}


@pytest.mark.parametrize("bug", bugs.BUGS, ids=lambda bug: bug.name)
def test_a_bugs_own_message_is_firm_on_just_the_releases_that_have_it(node, scanner, bug):
    messages = [example for each in SIGNATURES if each.nccl_bug == bug.name for example in each.examples]
    for release in around(bug):
        reported = any(bug.symptom in line for line in checked(node, release).evidence)
        assert reported == (bug.first <= release < bug.fixed_in)
        for message in messages:
            firm = [cause for cause in conclusion(scanner, banner(release), message).causes if cause.firm]
            assert [cause.area for cause in firm] == (["nccl"] if reported else []), release
            for cause in firm:
                assert all(word in cause.advice for word in (dotted(bug.fixed_in), *bug.workarounds))


def test_no_signature_has_a_range_of_releases_of_its_own():
    entries = [entry for path in catalogue.BUILT_IN.glob("*.yml") for entry in yaml.safe_load(path.read_text())]
    conditions = [fact for entry in entries for case in entry.get("cases", []) for fact in case["if"]]
    assert [fact for fact in conditions if catalogue.VERSION_RANGE.search(fact)] == []


def test_a_new_bug_is_one_entry(monkeypatch):
    new = bugs.Bug("new", (2, 40, 1), (2, 42, 0), "hangs at once", True, ("NCCL_X=0",), "https://example.org")
    monkeypatch.setattr(bugs, "BUGS", (*bugs.BUGS, new))
    scanner = Scanner(read_built_in())
    (cause,) = conclusion(scanner, banner((2, 41, 17)), LOST_PEER).causes
    assert cause.advice == "Move to NCCL 2.42.0 or later. Until then, set NCCL_X=0."
    assert conclusion(scanner, banner((2, 42, 0)), LOST_PEER).causes == []


@pytest.mark.parametrize(
    ("message", "first"),
    [
        ("Failed to initialize NVML: Driver/library version mismatch", "nodemend probe | docker run"),
        ("CUDA error: uncorrectable ECC error encountered", "nodemend check --only hardware"),
    ],
)
def test_a_container_is_probed_if_the_area_has_a_check_for_one(scanner, message, first):
    (cause,) = conclusion(scanner, f"0a1b2c3d4e5f:7:7 [0] init.cc:1 NCCL WARN {message}").causes
    assert cause.next.startswith(first)
