"""Results are ordered by their time, and `report --since` says what has changed."""

import json
import time
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from click.testing import CliRunner

from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.plugin_utils.result import node_of
from nodemend import report as package
from nodemend.cli import nodemend
from nodemend.report import FORMATS
from support import machines
from support.results import HOSTILE, finding, result, unreachable

TUESDAY, THURSDAY = "2026-03-03T09:14:00Z", "2026-03-05T10:00:00Z"
#: Saved by a release whose results carry no time.
WITHOUT_TIMES = Path(__file__).parents[2] / "fixtures/reports/without-times.json"
SCHEMA = json.loads(Path(package.__file__).with_name("schema.json").read_text())


def at(when, node):
    return {**node, "checked_at": when} if when else node


@pytest.fixture(autouse=True)
def zone():
    with pytest.MonkeyPatch.context() as patch:

        def move_to(name):
            patch.setenv("TZ", name)
            time.tzset()

        move_to("UTC")
        yield move_to
    time.tzset()


@pytest.fixture
def report(tmp_path):
    """Runs the command. A list of nodes among the arguments stands for a file of them."""

    def run(*arguments):
        words = []
        for number, argument in enumerate(arguments):
            if isinstance(argument, list):
                (tmp_path / f"{number}.json").write_text(json.dumps({"schema": 1, "nodes": argument}))
                argument = tmp_path / f"{number}.json"
            words.append(str(argument))
        return CliRunner().invoke(nodemend, ["report", *words], catch_exceptions=False)

    return run


def nodes_of(done):
    document = json.loads(done.stdout)
    jsonschema.validate(document, SCHEMA)
    return document["nodes"]


@pytest.mark.parametrize(
    ("times", "winner"),
    [
        ([THURSDAY, TUESDAY], 0),
        ([TUESDAY, THURSDAY], 1),
        ([TUESDAY, TUESDAY], 1),
        (["2026-03-03T09:00:00Z", "2026-03-03T10:00:00+02:00"], 0),
        (["2026-03-03T09:00:00", "2026-03-03T08:00:00Z"], 0),
        ([None, None], 1),
        ([THURSDAY, None], 1),
        ([THURSDAY, None, TUESDAY], 0),
    ],
)
def test_the_later_result_counts(report, times, winner):
    files = [[at(when, result("a", kernel=str(number)))] for number, when in enumerate(times)]
    assert nodes_of(report(*files, "--format", "json"))[0]["facts"]["kernel"] == str(winner)


def test_a_node_that_has_become_unreachable_is_not_ok_whatever_its_clock_said(report):
    ahead = node_of("a", {"node": at("2999-01-01T00:00:00Z", result("a"))})
    lost = node_of("a", {"error": "Connection refused", "lost": True})
    assert report([ahead], [lost]).exit_code == 3
    assert report([lost], [at(TUESDAY, result("a"))]).exit_code == 3


@pytest.mark.parametrize("when", ["Tuesday", "03/03/2026", "0001-01-01T00:00:00+14:00", 1772529240])
def test_a_result_with_a_malformed_time_is_unknown(report, when):
    assert report([at(when, result("a"))], "--since", [at(when, result("a"))]).exit_code == 3


def test_a_report_without_times_opens_whole_and_invents_no_change(report, node):
    saved = json.loads(WITHOUT_TIMES.read_text())["nodes"]
    assert nodes_of(report(WITHOUT_TIMES, "--format", "json")) == saved
    machines.hgx_host(node)
    found = survey(node, Policy()).to_json()
    assert found["facts"].keys() > saved[0]["facts"].keys()
    today = [{"name": "gpu03", **found, "facts": {**found["facts"], **saved[0]["facts"]}}]
    (now,) = nodes_of(report(today, "--since", WITHOUT_TIMES, "--format", "json"))
    assert now["since"] == [{"id": "memlock.pam", "before": "fault", "after": "ok"}]
    assert "gpu03: memlock.pam was a fault before, and is ok" in report(today, "--since", WITHOUT_TIMES).stdout


LOW, FINE = finding(), finding(status="ok", summary="fine")
RDMA_OK, RDMA_DOWN = finding("rdma.ports", "ok"), finding("rdma.ports", summary="down")
UNFINISHED = finding("maintenance.unfinished", summary="left drained")


@pytest.mark.parametrize(
    ("old", "new", "since", "sentence"),
    [
        (result("a", gpus=4), result("a", gpus=3), ("gpus", 4, 3), "a had 4 GPUs on Tuesday, and has 3"),
        (
            result("a"),
            result("a", nccl="2.18"),
            ("nccl", "2.21.5", "2.18"),
            "a had NCCL 2.21.5 on Tuesday, and has 2.18",
        ),
        (
            result("a", "ok", RDMA_OK, rdma_core="44"),
            result("a", "ok", RDMA_OK),
            ("rdma_core", "44", None),
            "a had rdma-core 44 on Tuesday, and has none",
        ),
        (
            result("a"),
            result("a", "fault"),
            ("memlock.slurmd", "ok", "fault"),
            "a: memlock.slurmd was ok on Tuesday, and is a fault: slurmd may lock only 64 KiB",
        ),
        (
            result("a", "fault", finding(summary="one")),
            result("a", "fault", finding(summary="two")),
            ("memlock.slurmd", "fault: one", "fault: two"),
            "a: memlock.slurmd was a fault (one) on Tuesday, and is a fault (two)",
        ),
        (
            result("a", "fault", FINE, RDMA_DOWN),
            result("a", "ok", FINE),
            ("rdma.ports", "fault", None),
            "a: rdma.ports was a fault on Tuesday, and is not checked",
        ),
        (
            result("a", "fault", FINE, UNFINISHED),
            result("a", "ok", FINE),
            ("maintenance.unfinished", "fault", "ok"),
            "a: maintenance.unfinished was a fault on Tuesday, and is ok",
        ),
        (result("a"), unreachable("a"), ("node", "ok", "unreachable"), "a was ok on Tuesday, and is unreachable"),
        (unreachable("a"), result("a", "fault"), ("node", "unreachable", "fault"), "a was unreachable on Tuesday"),
        (result("b"), result("a"), ("node", None, "ok"), "a is new in this report, and is ok"),
    ],
)
def test_a_change_is_listed_and_put_in_words(report, old, new, since, sentence):
    arguments = ([at(THURSDAY, new)], "--since", [at(TUESDAY, old)])
    assert nodes_of(report(*arguments, "--format", "json"))[0]["since"] == [
        dict(zip(("id", "before", "after"), since, strict=True))
    ]
    assert f"  {sentence}" in report(*arguments).stdout


def test_an_area_that_only_one_report_checked_is_no_change(report):
    whole, part = result("a", "ok", FINE, RDMA_OK, rdma_core="44"), result("a", "ok", finding(status="ok"))
    for old, new in ((whole, part), (part, whole)):
        assert "Nothing has changed." in report([at(THURSDAY, new)], "--since", [at(TUESDAY, old)]).stdout


@pytest.mark.parametrize(
    ("name", "then", "words"),
    [
        ("UTC", "2026-03-05T08:30:00Z", "at 08:30"),
        ("UTC", "2026-02-26T10:00:00Z", "on 26 February 2026"),
        ("UTC", "2026-03-04T02:00:00Z", "on Wednesday"),
        ("PST8", "2026-03-04T02:00:00Z", "on Tuesday"),
    ],
)
def test_the_time_is_told_in_the_readers_zone(report, zone, name, then, words):
    zone(name)
    done = report([at(THURSDAY, result("a", gpus=7))], "--since", [at(then, result("a"))])
    assert f"a had 8 GPUs {words}, and has 7" in done.stdout


def test_hosts_that_share_a_change_share_a_sentence_and_a_change_alone_fails_nothing(report):
    old, new = (
        [at(when, result(f"gpu0{n}", gpus=gpus)) for n in (1, 2)] for when, gpus in ((TUESDAY, 4), (THURSDAY, 3))
    )
    done = report(new, "--since", old)
    assert done.stdout.splitlines()[:2] == [
        "Changes since Tuesday 3 March 2026, 09:14 UTC:",
        "  gpu[01-02] had 4 GPUs on Tuesday, and have 3",
    ]
    assert (done.exit_code, done.stderr) == (0, "")
    assert "wrong way round" in report(old, "--since", new).stderr


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_shows_a_change_and_a_node_that_has_vanished(report, name):
    old = [at(TUESDAY, result("gpu03", gpus=4)), at(TUESDAY, result("gpu04", gpus=4))]
    text = report([at(THURSDAY, result("gpu03", gpus=3))], "--since", old, "--format", name).stdout
    expected = {
        "json": ('"since": [{"id": "gpus", "before": 4, "after": 3}]', '"vanished": ["gpu04"]'),
        "prometheus": ('nodemend_changed{node="gpu03",id="gpus"} 1', 'nodemend_changed{node="gpu04",id="node"} 1'),
    }.get(name, ("gpu03 had 4 GPUs on Tuesday, and has 3", "gpu04 was in the older report, and is not in this one"))
    assert [words for words in expected if words not in text] == []


def test_damage_in_the_older_report_is_told(report, tmp_path):
    malformed = report([result("a")], "--since", [{**result("a"), "status": "OK"}])
    assert "does not follow the schema" in malformed.stderr
    (tmp_path / "empty.json").touch()
    empty = report([result("a")], "--since", tmp_path / "empty.json")
    assert (empty.exit_code, "empty or cut short" in empty.stderr) == (2, True)


def test_text_from_a_node_stays_text(report):
    arguments = ([result("a", model=HOSTILE)], "--since", [result("a"), result(HOSTILE)], "--format")
    texts = {name: report(*arguments, name).stdout for name in FORMATS}
    assert [name for name, text in texts.items() if "\x1b[2J" in text] == []
    assert "<img" not in texts["html"]
    assert "<img" in ElementTree.fromstring(texts["junit"]).find(".//system-out").text


def test_the_changes_in_a_saved_report_are_not_passed_off_as_new(report):
    saved = nodes_of(report([result("a", gpus=7)], "--since", [result("a")], "--format", "json"))
    assert "since" not in nodes_of(report(saved, "--format", "json"))[0]


def test_the_odd_node_out_is_not_mended_by_being_checked_alone(report):
    def node(name, nccl):
        return at(TUESDAY, {**result(name), "facts": {"nccl": nccl}})

    fleet = [node("gpu1", "2.18.1"), node("gpu2", "2.21.5"), node("gpu3", "2.21.5")]
    assert "nccl.drift" in report(fleet).stdout
    (alone,) = json.loads(report(fleet[:1], "--since", fleet, "--format", "json").stdout)["nodes"]
    assert alone["since"] == []
