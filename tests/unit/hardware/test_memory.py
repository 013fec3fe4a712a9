"""ECC errors, row remaps and retired pages."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import driver

SECOND = "0000:b3:00.0"
NO_ROWS = {f"remapped_rows.{name}": "[N/A]" for name in ("pending", "failure", "uncorrectable")}
VOLTA = {**NO_ROWS, "retired_pages.pending": "No", "retired_pages.sbe": "3", "retired_pages.dbe": "1"}


@pytest.mark.parametrize(
    ("count", "status"),
    [("0", Status.OK), ("10", Status.FAULT), ("[N/A]", Status.SKIPPED), ("[Unknown Error]", Status.UNKNOWN)],
)
def test_ecc(node, count, status):
    driver.healthy(node)
    driver.smi(node, ecc=count)
    assert node.finding("hardware.ecc").status == status


def judged(node, version, fields, every=None):
    driver.healthy(node, version)
    driver.smi(node, {SECOND: fields}, every=every)
    finding = node.finding("hardware.memory")
    assert all(line.startswith(SECOND) for line in finding.evidence)
    return finding.status, finding.remedy and (finding.remedy.role or "replaced" in finding.remedy.text)


RESET, REPLACE, FINE = (Status.FAULT, "hardware"), (Status.FAULT, True), (Status.OK, None)


@pytest.mark.parametrize("version", ["470.256.02", "550.163.01", "580.95.05"])
@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"remapped_rows.uncorrectable": "4"}, FINE),
        ({"remapped_rows.pending": "Yes"}, RESET),
        ({"remapped_rows.pending": "1", "remapped_rows.failure": "0"}, RESET),
        ({"remapped_rows.pending": "Yes", "remapped_rows.failure": "Yes"}, REPLACE),
    ],
)
def test_row_remaps_are_read_on_every_branch(node, version, fields, verdict):
    assert judged(node, version, fields) == verdict


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({}, FINE),
        ({"retired_pages.pending": "Yes"}, RESET),
        ({"retired_pages.sbe": "58"}, FINE),
        ({"retired_pages.sbe": "59"}, REPLACE),
    ],
)
def test_retired_pages(node, fields, verdict):
    assert judged(node, "535.261.03", fields, VOLTA) == verdict


@pytest.mark.parametrize(
    "fields",
    [{"remapped_rows.uncorrectable": "512"}, {"ecc.errors.uncorrected.aggregate.sram.thresholdExceeded": "Yes"}],
)
def test_what_only_newer_drivers_tell(node, fields):
    assert judged(node, "580.95.05", fields) == REPLACE


def test_gpus_that_tell_of_neither_are_not_called_sound(node):
    assert judged(node, "580.95.05", {}, NO_ROWS) == (Status.SKIPPED, None)
