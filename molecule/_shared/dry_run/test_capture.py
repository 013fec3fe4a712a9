"""Runs between prepare and converge, so every node has its faults."""

from support import lab_captures


def test_a_capture_gives_the_findings_of_the_live_check_and_changes_nothing(lab, tmp_path):
    before = {node.name: node.manifest() for node in lab}

    lab_captures.assert_replays(lab, tmp_path)

    assert {node.name: node.manifest() for node in lab} == before
