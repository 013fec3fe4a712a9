import json
import re

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from nodemend.cli import nodemend
from nodemend.errors import BadInput
from nodemend.report import FORMATS, Report
from nodemend.report.saved import Reader
from support.results import finding, result


def line(*nodes):
    return json.dumps({"schema": 1, "nodes": list(nodes)})


def statuses(*texts):
    reader = Reader()
    for text in texts:
        reader.read(text, "saved")
    return {name: node["status"] for name, node in reader.nodes.items()}


def test_documents_merge_and_the_later_result_wins():
    first = Report([result("a", "fault"), result("b")]).render("json")
    assert statuses(f"{first}\n{line(result('c'))}", line(result("a"))) == {"a": "ok", "b": "ok", "c": "ok"}


def test_labelled_output_may_interleave_and_the_label_names_the_node():
    a, b = (json.dumps(json.loads(line(result("localhost", s))), indent=1).splitlines() for s in ("ok", "warn"))
    mixed = [f"gpu0{number}: {text}\r" for pair in zip(a, b, strict=True) for number, text in enumerate(pair, 1)]
    assert statuses("\n".join(["gpu01: Welcome!", *mixed])) == {"gpu01": "ok", "gpu02": "warn"}


def test_nodes_that_gave_no_whole_result_are_not_lost():
    text = "\n".join(
        [
            f"gpu01: {line(result('gpu01', 'fault'))}",
            "clush: gpu01: exited with exit code 1",
            f"gpu02: {line(result('gpu02'))[:-9]}",
            "gpu03: bash: python3: command not found",
            "clush: gpu[04-05] (2): exited with exit code 255",
            "pdsh@admin: gpu06: ssh exited with exit code 255",
            "clush: gpu07: command timeout",
        ]
    )
    unknown, unreachable = ("gpu02", "gpu03", "gpu07"), ("gpu04", "gpu05", "gpu06")
    assert statuses(text) == {
        "gpu01": "fault",
        **dict.fromkeys(unknown, "unknown"),
        **dict.fromkeys(unreachable, "unreachable"),
    }


def test_plain_and_labelled_results_may_share_a_stream():
    text = f"{Report([result('a')]).render('json')}\nc: {line(result('c'))}\nclush: b: exited with exit code 255\n"
    assert statuses(text) == {"a": "ok", "b": "unreachable", "c": "ok"}


def test_a_node_cannot_answer_for_another():
    text = f"a: {line(result('a', 'fault'))}\nb: {line(result('a'), result('b'))}\n"
    assert statuses(text) == {"a": "fault", "b": "unknown"}


def test_gathered_output_and_sruns_task_numbers():
    assert statuses(f"{'-' * 15}\ngpu[1-2] (2)\n{'-' * 15}\n{line(result('x'))}\n") == {"gpu1": "ok", "gpu2": "ok"}
    assert statuses(f" 0: {line(result('a'))}\n10: {line(result('b'))}\n") == {"a": "ok", "b": "ok"}


@pytest.mark.parametrize("label", ["{:2}: ", "P1 {}: "])
def test_the_pieces_of_a_long_line_that_srun_labels_are_joined(label):
    nodes = [result(name, "fault", finding(summary="some words " * 300)) for name in "ab"]
    pieces = (re.findall(".{1,1024}", line(node)) for node in nodes)
    reader = Reader()
    reader.read("".join(f"{label.format(0)}{a}\n{label.format(1)}{b}\n" for a, b in zip(*pieces, strict=True)), "saved")
    assert list(reader.nodes.values()) == nodes


def test_many_documents_that_are_cut_short_are_each_decoded_once(monkeypatch):
    """The decoder's cost for an error grows with all the text before it."""
    errors = []
    monkeypatch.setattr(json.JSONDecodeError, "__init__", lambda _, message, text, position: errors.append(position))
    text = "\n".join(line(result(f"n{number}"))[:60] for number in range(500))
    assert list(statuses(text).values()) == ["unknown"] * 500
    assert sum(errors) < 3 * len(text)


@given(st.data())
def test_a_document_cut_anywhere_is_never_all_right(data):
    text = line(result("a"), result("b"))
    found = statuses(text[: data.draw(st.integers(0, len(text) - 1))])
    assert "unknown" in found.values()


def test_the_nodes_before_a_cut_are_kept():
    assert statuses(line(result("a", "fault"), result("b"))[:-30]) == {"a": "fault", "b": "unknown"}


def test_a_status_cannot_hide_a_finding():
    assert statuses(line({**result("a", "fault"), "status": "ok"})) == {"a": "fault"}


@given(st.data(), st.sampled_from([None, 7, "x", [], [1], {}, {"a": []}, [{"id": []}]]))
def test_a_malformed_node_never_crashes_a_format(data, junk):
    node = {**result("a", "fault"), "outcome": "failed", "changes": [], "deferred": [], "notes": [], "error": "e"}
    holder = data.draw(st.sampled_from([node, node["findings"][0], node["findings"][0]["remedy"]]))
    holder[data.draw(st.sampled_from(sorted(set(holder) - {"name"})))] = junk
    reader = Reader()
    reader.read(line(node), "saved")
    assert all(Report(list(reader.nodes.values())).render(name) for name in FORMATS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"schema": 2, "nodes": []}', "has schema 2"),
        ('{"schema": 1, "causes": []}', "no nodes"),
        ("note: hello", "holds no result"),
    ],
)
def test_other_input_is_refused_with_the_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        statuses(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_reads_standard_input_and_exits_as_check_would(encoding):
    done = CliRunner().invoke(nodemend, ["report", "-"], input=line(result("gpu01", "fault")).encode(encoding))
    assert (done.exit_code, done.stdout.split()[:3]) == (1, ["gpu01", "memlock.slurmd", "fault"])
