"""Runs between prepare and converge, and keeps the state it finds for the test of undo."""

import json

from lab.manifests import differences


def test_a_dry_run_changes_nothing(lab):
    before = {node.name: node.manifest() for node in lab}
    lab.baseline.write_text(json.dumps(before))

    print(lab.playbook("--check", "--diff", str(lab.source / "converge.yml")).stdout)

    changed = [f"{node.name}:{line}" for node in lab for line in differences(before[node.name], node.manifest())]
    assert not changed, "\n".join(changed)
