"""Whole machines, as captures. Each tests/machines/NAME.yml says what one should give: see docs/captures.md."""

from pathlib import Path

import pytest
import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import plan
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from nodemend import baseline
from support import captures, machines
from support.fake_node import FakeNode

MACHINES = Path(__file__).parents[1] / "machines"
NAMES = sorted({path.stem for path in MACHINES.iterdir()})
CONSTRUCTED = [name for name in NAMES if not (MACHINES / f"{name}.json").exists()]


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def expected(name):
    return yaml.safe_load((MACHINES / f"{name}.yml").read_text())


@pytest.fixture(scope="module")
def result(name, expected, tmp_path_factory):
    if name in CONSTRUCTED:
        node = FakeNode(tmp_path_factory.mktemp(name))
        getattr(machines, name)(node)
        captured = captures.of(node)
    else:
        captured = document.load((MACHINES / f"{name}.json").read_bytes())
    return survey(CapturedNode(captured), catalogue.policy_from(expected.get("policy", {})))


def test_it_raises_these_alarms_and_no_other(expected, result):
    alarms = (Status.FAULT, Status.PENDING, Status.WARN)
    assert {each.id: each.status for each in result.findings if each.status in alarms} == {
        finding: status for status in alarms for finding in expected.get(str(status), ())
    }


def test_the_checks_that_apply_say_ok(expected, result):
    """So that skipping cannot pass for health."""
    names = set(expected["ok"])
    assert names <= {*catalogue.AREAS, *catalogue.checks()}
    assert [each for each in result.findings if {each.id, each.area} & names and each.status != Status.OK] == []


def test_a_check_is_unknown_only_if_it_is_newer_than_the_capture(name, result):
    assert {finding.area for finding in result.findings} == set(catalogue.checked_areas())
    unknown = [each for each in result.findings if each.status == Status.UNKNOWN]
    assert [each for each in unknown if name in CONSTRUCTED or "the capture does not" not in each.summary] == []


def test_the_hardware_is_counted(expected, result):
    facts = expected.get("facts", {})
    assert {fact: result.facts.get(fact) for fact in facts} == facts


@pytest.mark.parametrize("machine", CONSTRUCTED)
def test_a_constructed_machine_agrees_with_its_capture(node, machine):
    getattr(machines, machine)(node)
    captures.assert_replays(node, Policy())


@pytest.mark.parametrize("machine", CONSTRUCTED)
def test_a_healthy_machine_has_nothing_to_repair_and_meets_its_own_baseline(node, machine):
    getattr(machines, machine)(node)
    stated = baseline.take(machine, node, Policy()).expected
    node.ran.clear()
    findings = node.findings(hardware_expected=stated)
    assert findings["hardware.expected"].status == Status.OK
    assert [each for each in findings.values() if each.status.broken] == []
    assert plan.repairs(findings.values(), Policy({"nodemend_allow": "reboot"})) == []
    assert len([command for command in node.ran if "nvidia-smi" in command]) <= 3
