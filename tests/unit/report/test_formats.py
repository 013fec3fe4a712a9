import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import click
import jsonschema
import pytest
from markdown_it import MarkdownIt

import nodemend.report
from ansible_collections.nodemend.gpu.plugins.module_utils import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from lab.promtool import promtool as find_promtool
from lab.testing import unavailable
from nodemend.report import FORMATS, Report
from nodemend.report.words import VERDICTS
from nodemend.target import Target
from support import machines
from support.results import HOSTILE, finding, hostile, result, unreachable

ALERTS = Path(__file__).parents[3] / "docs/examples/alerts.yml"
SCHEMA = json.loads(Path(nodemend.report.__file__).with_name("schema.json").read_text())


def promtool(*args, stdin=""):
    program = find_promtool() or unavailable("this test needs promtool")
    done = subprocess.run([program, *args], input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("task", "nodes", "code"),
    [
        ("check", [result("a"), result("b", "warn")], 0),
        ("check", [result("a", "pending"), unreachable("b")], 1),
        ("check", [result("a"), unreachable("b")], 3),
        ("check", [result("a", "unknown")], 3),
        ("repair", [{**result("a"), "outcome": "failed", "error": "the site command failed"}], 1),
        ("undo", [{**result("a", "fault"), "outcome": "repaired"}], 0),
        ("undo", [{**result("a"), "outcome": "deferred"}], 1),
        ("undo", [{**unreachable("a"), "outcome": "not_reached"}], 3),
    ],
)
def test_every_format_gives_the_same_verdict(task, nodes, code):
    report = Report(nodes, task)
    suites = ElementTree.fromstring(report.render("junit"))
    assert report.exit_code == code
    assert (1 if suites.findall(".//failure") else 3 if suites.findall(".//error") else 0) == code
    assert int(suites.get("failures")) == len(suites.findall(".//failure"))
    assert f"nodemend_verdict {code}\n" in report.render("prometheus")
    assert all(VERDICTS[code] in report.render(name) for name in ("markdown", "html"))


def test_the_table_groups_hosts_puts_faults_first_and_gives_the_next_command():
    faults = [result(f"gpu0{n}", "fault", finding(evidence=[f"/etc/{n}"], disruption="drain")) for n in range(1, 8)]
    nodes = [result("login", "warn", finding("shm.remove_ipc", "warn", "logind")), unreachable("gone"), *faults]
    assert click.unstyle(Report(nodes, suggest=Target(["hosts.ini"]).command).render("table")).splitlines() == [
        "gpu[01-07]  memlock.slurmd  fault        slurmd may lock only 64 KiB",
        "              gpu01: /etc/1",
        "              fix: Raise it (needs a drained node)",
        "gone        -               unreachable  Connection refused",
        "login       shm.remove_ipc  warn         logind",
        "",
        "9 nodes: 1 unreachable, 7 fault, 1 warn (0 checks passed, 0 did not apply)",
        "Next: nodemend repair -i hosts.ini -l gpu01,gpu02,gpu03,gpu04,gpu05,gpu06,gpu07 --allow drain",
    ]


def test_a_node_where_nothing_applied_says_why():
    skipped = [finding(f"iommu.{name}", "skipped", "this is a guest") for name in ("mode", "acs")]
    table = click.unstyle(Report([result("vm", "skipped", *skipped)]).render("table"))
    assert table.splitlines()[:2] == ["vm  iommu  skipped  this is a guest", ""]


def test_a_real_survey_follows_the_published_schema(node):
    machines.hgx_host(node)
    node.put("/etc/security/limits.d/low.conf", "researcher - memlock 64\n")
    nodes = [{"name": "gpu01", **survey.survey(node, Policy()).to_json()}, unreachable("gone")]
    document = json.loads(Report(nodes).render("json"))
    jsonschema.validate(document, SCHEMA)
    assert document == {"schema": 1, "nodes": nodes}


@pytest.mark.parametrize("name", FORMATS)
def test_no_format_passes_a_terminal_escape_on(name):
    assert "\x1b[2J" not in Report([hostile()]).render(name)


def test_text_stays_text_in_markdown():
    page = MarkdownIt().render(Report([hostile()]).render("markdown"))
    root = ElementTree.fromstring(f"<page>{page}</page>")
    assert {element.tag for element in root.iter()} == {"page", "h2", "h3", "p", "ul", "li", "strong", "code"}
    assert sum("@everyone" in code.text for code in root.iter("code")) == page.count("@everyone") == 3


def test_text_stays_text_in_junit():
    failure = ElementTree.fromstring(Report([hostile()]).render("junit")).find(".//failure")
    assert HOSTILE.replace("\x1b", "\\x1b") in failure.text


def test_promtool_accepts_the_metrics_whatever_a_node_is_called():
    text = Report([hostile(), result("a"), unreachable("b")]).render("prometheus")
    promtool("check", "metrics", stdin=text + "\n")
    assert 'nodemend_node_status{node="b",status="unreachable"} 1' in text


def test_the_example_alert_fires_on_a_rendered_fault(tmp_path):
    text = Report([result("gpu01", "fault")]).render("prometheus")
    series = [{"series": line.rpartition(" ")[0], "values": "1x30"} for line in text.splitlines() if line[0] != "#"]
    labels = {"severity": "critical", "node": "gpu01", "area": "memlock", "id": "memlock.slurmd", "status": "fault"}
    summary = "gpu01 will break multi-GPU jobs: nodemend explain memlock.slurmd"
    alert = {"exp_labels": labels, "exp_annotations": {"summary": summary}}
    case = {"eval_time": "20m", "alertname": "NodemendFault", "exp_alerts": [alert]}
    tests = {
        "rule_files": [str(ALERTS)],
        "tests": [{"interval": "1m", "input_series": series, "alert_rule_test": [case]}],
    }
    (tmp_path / "test.yml").write_text(json.dumps(tests))
    promtool("test", "rules", str(tmp_path / "test.yml"))
