"""A fabric test in each format, and the commands' handling of its options."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from click.testing import CliRunner

from ansible_collections.nodemend.gpu.plugins.plugin_utils import probe
from nodemend import cli, report
from nodemend.report import Report, saved
from support.model_fabric import fleet, link, nodes_of, slow
from support.results import HOSTILE


@pytest.fixture
def nodes():
    return nodes_of(fleet(4), slow("gpu2 mlx5_1", 0.25))


@pytest.mark.parametrize(
    ("name", "healthy", "bad"),
    [
        ("table", "Rail mlx5_0: 4 ports, median 390 Gb/s", "slowest 250 Mb/s on gpu2"),
        ("markdown", "`Rail mlx5_0: 4 ports, median 390 Gb/s", "mlx5_1 is slow"),
        ("junit", "mlx5_0: out 390 Gb/s, in 390 Gb/s", "mlx5_1: out 250 Mb/s"),
        ("prometheus", 'rail="mlx5_0",direction="sent"} 4.875e+10', 'rail="mlx5_1",direction="received"} 3.125e+07'),
        ("json", '"sent_gbps": 390', '"received_gbps": 0.25'),
        ("html", "390 / 390", "0.25 / 0.25"),
    ],
)
def test_each_format_has_the_rates_also_after_saving(nodes, name, healthy, bad):
    reader = saved.Reader()
    reader.read(Report(nodes, "fabric").render("json"), "saved.json")
    text = Report(list(reader.nodes.values()), "fabric").render(name)
    assert (healthy in text, bad in text) == (True, True)


def test_the_json_follows_the_schema(nodes):
    schema = json.loads(Path(report.__file__).with_name("schema.json").read_text())
    jsonschema.validate(json.loads(Report(nodes, "fabric").render("json")), schema)


@pytest.mark.parametrize("rate", ["fast", -1, True, float("inf"), pytest.param(10**400, id="huge"), []])
def test_a_saved_rate_that_is_none_spoils_only_its_node(nodes, rate):
    nodes[0]["fabric"][0]["sent_gbps"] = rate
    reader = saved.Reader()
    reader.read(json.dumps({"schema": 1, "nodes": nodes}), "saved.json")
    assert [node["status"] for node in reader.nodes.values()] == ["unknown", "ok", "fault", "ok"]


@pytest.mark.parametrize("name", report.FORMATS)
def test_a_name_from_a_node_or_a_switch_stays_text(name):
    members = fleet(4, rails=0)
    for each in members.values():
        each.links = [link(0, name=HOSTILE, switch="0x1", far_end=HOSTILE)]
    text = Report(nodes_of(members, slow(f"gpu1 {HOSTILE}")), "fabric").render(name)
    assert "\x1b[2J" not in text
    assert name not in ("html", "junit") or "<img" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "--only", "fabric"], "only `nodemend fabric` sends"),
        (["repair", "--dry-run", "--only", "fabric.port"], "only `nodemend fabric` sends"),
        (["fabric"], "add --yes or --dry-run"),
        (["fabric", "--allow", "reboot"], "'reboot' is not 'drain'"),
        (["fabric", "-e", "nodemend_fabric_seconds=3600"], "at most 60"),
        (["fabric", "-e", "nodemend_fabric_gbps=nan"], "give a rate in Gb/s"),
        (["probe", "--fabric", "--prove"], "--fabric runs no other check"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_sent(arguments, message):
    result = CliRunner().invoke(cli.nodemend, arguments)
    assert (result.exit_code, message in result.output) == (2, True)


@pytest.mark.parametrize(("output", "arguments"), [("table", ["--fabric"]), ("fabric json", [])])
def test_outside_srun_the_probe_says_how_to_run_it(output, arguments):
    command, source = [sys.executable, "-I", "-", *arguments], probe.build(output=output)
    done = subprocess.run(command, input=source, capture_output=True, text=True, env={}, check=False)
    assert (done.returncode, "srun python3 - --fabric" in done.stderr) == (2, True)
