"""Each role's apply.yml against the remedies that reach it.

A planted fault goes through the survey and the plan. Ansible evaluates the tasks, and each module's own argument spec
and function then run on the fake node. A new remedy with a role needs a `@case` in support/role_cases/.
"""

import ast
import functools
import inspect
from typing import NamedTuple

import pytest
from ansible.errors import AnsibleUndefinedVariable

from ansible_collections.nodemend.gpu.plugins.module_utils import areas, catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.disruption import INSTALL
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Finding, Remedy, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import plan
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import PRIVATE
from support.fake_node import FakeNode
from support.role_cases import CASES
from support.roles import calls, module_of, run_module, tasks

#: These consult a check that has a role, and take only its status.
ONLY_CONSULT = {"driver.responds"}


class Outcome(NamedTuple):
    before: Finding
    after: Finding
    #: What the maintenance role hands to apply.yml.
    variables: dict
    calls: list
    #: The files that were written or removed, and all diffs and commands as one text.
    paths: set
    done: str


def repair(node, case):
    node.gpu()
    case.plant(node)
    policy = catalogue.policy_from({"nodemend_only": [case.id], **case.variables})
    before = node.finding(case.id, **case.variables)
    planned = plan.Plan(plan.REPAIR, plan.repairs([before], policy)).to_json()
    assert planned["roles"] == [before.area], before
    variables = {
        "maintenance_todo": planned["todo"],
        "maintenance_run": {"id": "r1", "policy": policy.public()},
        "maintenance_private": {name: value for name, value in case.variables.items() if name in PRIVATE},
    }
    made = calls(before.area, variables)
    node.ran.clear()
    changes = [change for call in made for change in run_module(node, call)]
    done = "\n".join([*node.ran, *(change.get("diff", "") for change in changes)])
    paths = {change["path"] for change in changes if "path" in change}
    return Outcome(before, node.finding(case.id, **case.variables), variables, made, paths, done)


@pytest.fixture(scope="module")
def outcome_of(tmp_path_factory):
    """Each case is repaired once, for all tests."""
    return functools.cache(lambda name: repair(FakeNode(tmp_path_factory.mktemp("node")), CASES[name]))


every_case = pytest.mark.parametrize("name", CASES)
every_role = pytest.mark.parametrize("role", [name for name, area in catalogue.AREAS.items() if area.role])


@every_case
def test_the_role_does_what_the_remedy_promises(outcome_of, name):
    outcome = outcome_of(name)
    remedy = outcome.before.remedy
    only_activates = remedy.activation and INSTALL not in remedy.activation and not remedy.paths
    if only_activates:
        assert outcome.paths == set()
    else:
        assert outcome.calls, "no task runs for this finding"
        assert outcome.after.status in (Status.OK, Status.PENDING), outcome.after


@every_case
def test_the_role_writes_only_files_that_the_remedy_names(outcome_of, name):
    """The survey asks who owns `paths`. A file that is not among them is refused only when the run is under way."""
    outcome = outcome_of(name)
    assert outcome.paths - set(outcome.before.remedy.paths) == set()


@every_case
def test_the_advice_and_the_role_make_the_same_change(outcome_of, name):
    outcome, agree_on = outcome_of(name), CASES[name].agree_on
    assert [text for text in agree_on if text not in outcome.before.remedy.text] == [], outcome.before.remedy.text
    assert [text for text in agree_on if text not in outcome.done] == [], outcome.done


@every_case
def test_a_task_reads_each_param(outcome_of, name):
    """A misspelt name behind `default` or `is defined` raises nothing, but leaves the right one unread."""
    outcome = outcome_of(name)
    finding, params = outcome.before, outcome.before.remedy.params

    def is_read(param):
        todo = {finding.id: {key: value for key, value in params.items() if key != param}}
        try:
            return calls(finding.area, {**outcome.variables, "maintenance_todo": todo}) != outcome.calls
        except AnsibleUndefinedVariable:
            return True

    assert [param for param, value in params.items() if value and not is_read(param)] == []


@every_role
def test_a_finding_reaches_each_task_and_gives_each_argument(outcome_of, role):
    made = [call for name, case in CASES.items() if case.id.startswith(f"{role}.") for call in outcome_of(name).calls]
    written = {
        (task["name"], item, argument)
        for task in tasks(role)
        for item in task.get("loop", [None])
        for argument in task[module_of(task)]
    }
    assert written - {(call.task, call.item, argument) for call in made for argument in call.arguments} == set()


@every_role
def test_no_task_runs_without_a_finding(role):
    assert calls(role, {"maintenance_todo": {}}) == []


def may_name_a_role(function, seen):
    """Whether the function, or one of an area's that it refers to, makes a `Remedy` with a role."""
    function = inspect.unwrap(function)
    if function in seen or not function.__module__.startswith(areas.__name__):
        return False
    seen.add(function)

    def resolve(expression):
        if isinstance(expression, ast.Attribute):
            return getattr(resolve(expression.value), expression.attr, None)
        return function.__globals__.get(expression.id) if isinstance(expression, ast.Name) else None

    for each in ast.walk(ast.parse(inspect.getsource(function))):
        if isinstance(each, ast.Call) and resolve(each.func) is Remedy:
            if len(each.args) > 1 or any(keyword.arg == "role" for keyword in each.keywords):
                return True
        elif inspect.isfunction(resolve(each)) and may_name_a_role(resolve(each), seen):
            return True
    return False


def test_each_check_that_may_name_a_role_has_a_case():
    judges = {check.id: judge for area in catalogue.AREAS.values() for check, judge in area.checks.items()}
    with_role = {name for name, judge in judges.items() if may_name_a_role(judge, set())}
    assert with_role - ONLY_CONSULT == {case.id for case in CASES.values()}
