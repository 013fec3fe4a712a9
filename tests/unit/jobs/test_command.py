"""The options of `diagnose --job`, and what it leaves as it was."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from nodemend.cli import nodemend

LOG = str(Path(__file__).parents[2] / "fixtures/logs/memlock-slurm.log")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "or --job ID"),
        ([LOG, "-i", "gpu01,"], "-i needs --job"),
        (["--job", "seven"], "not a Slurm job's id"),
        (["--job", ""], "not a Slurm job's id"),
        (["--job", "7", "-l", "gpu01"], "-l needs -i"),
        (["--job", "7", "-e", "memlock_limit=lots"], "memlock_limit"),
    ],
)
def test_bad_usage(arguments, message):
    done = CliRunner().invoke(nodemend, ["diagnose", *arguments])
    assert (done.exit_code, message in done.output) == (2, True), done.output


def test_a_diagnosis_of_files_loads_nothing_for_jobs_and_has_no_job():
    argv = [sys.executable, "-X", "importtime", "-m", "nodemend", "diagnose", "--format", "json", LOG]
    done = subprocess.run(argv, capture_output=True, text=True)
    imported = {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}
    assert "nodemend.diagnose" in imported
    assert imported.isdisjoint({"ansible", "rich", "nodemend.job", "nodemend.report", "nodemend.cli._options"})
    assert "job" not in json.loads(done.stdout)
