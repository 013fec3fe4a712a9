"""Runs last, against the state that the test of the dry run kept."""

import json

import pytest

from lab.manifests import differences


def test_undo_leaves_etc_byte_identical(lab):
    specs = [spec for spec in lab.specs if spec.undo]
    if not specs:
        pytest.skip("every platform sets `undo: false`")
    before = json.loads(lab.baseline.read_text())

    print(lab.playbook("nodemend.gpu.undo", "--diff", "--limit", ",".join(spec.name for spec in specs)).stdout)

    left = [
        f"{spec.name}:{line}"
        for spec in specs
        for line in differences(before[spec.name], lab[spec.name].manifest(), ignore=["/var", *spec.undo_except])
    ]
    assert not left, "\n".join(left)
