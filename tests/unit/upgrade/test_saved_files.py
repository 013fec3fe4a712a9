"""The reports that release 0.1.0 saved, and a site's signatures in its format."""

import html
import json
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend import report
from nodemend.cli import nodemend
from nodemend.report import FORMATS
from support import shm, slurmd
from support.released import RELEASE

CHECK, REPAIR = RELEASE / "reports/check.json", RELEASE / "reports/repair.json"
SCHEMA = json.loads(Path(report.__file__).with_name("schema.json").read_text())


def command(*arguments):
    return CliRunner().invoke(nodemend, list(map(str, arguments)), catch_exceptions=False)


def lost(old, new, path=""):
    """The places at which `new` lacks or changes a value of `old`. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{path}/{key}" for key in old if key not in new]
        return gone + [place for key in old if key in new for place in lost(old[key], new[key], f"{path}/{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [place for index, item in enumerate(old) for place in lost(item, new[index], f"{path}/{index}")]
    return [] if old == new else [path]


@pytest.mark.parametrize("file", [CHECK, REPAIR], ids=lambda file: file.stem)
def test_an_old_report_fits_the_schema_and_is_read_whole(file):
    saved, read = json.loads(file.read_text()), json.loads(command("report", file, "--format", "json").stdout)
    jsonschema.validate(saved, SCHEMA)
    jsonschema.validate(read, SCHEMA)
    assert lost(saved, read) == []


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("arguments", "code", "shown"),
    [
        ([CHECK], 1, ["old1", "old2", "memlock.pam", "memlock.slurmd"]),
        ([REPAIR], 0, ["old2", "shm.remove_ipc"]),
        ([REPAIR, "--since", CHECK], 0, ["old2"]),
    ],
    ids=["check", "repair", "since"],
)
def test_every_format_gives_the_old_verdict(form, arguments, code, shown):
    done = command("report", *arguments, "--format", form)
    assert (done.exit_code, done.stderr) == (code, "")
    assert [text for text in shown if text not in html.unescape(done.stdout)] == []


def test_a_new_report_is_compared_with_an_old_one(node, tmp_path):
    slurmd.healthy(node)
    shm.healthy(node)
    new = tmp_path / "new.json"
    new.write_text(json.dumps({"schema": 1, "nodes": [{"name": "old1", **survey(node, Policy()).to_json()}]}))
    (compared,) = json.loads(command("report", new, "--since", CHECK, "--format", "json").stdout)["nodes"]
    assert {"id": "memlock.slurmd", "before": "fault", "after": "ok"} in compared["since"]
    # A check that the old release lacked is no news while it passes or does not apply.
    assert [change for change in compared["since"] if change["before"] is None] == []


def test_old_signatures_give_the_old_diagnosis(monkeypatch):
    monkeypatch.chdir(RELEASE / "signatures")
    done = command("diagnose", "job.log", "--signatures", "site.yml", "--format", "json")
    assert done.exit_code == 1
    assert lost(json.loads(Path("diagnosis.json").read_text()), json.loads(done.stdout)) == []
