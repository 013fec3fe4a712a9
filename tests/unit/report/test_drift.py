from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from nodemend.report import Report
from nodemend.report.drift import with_drift
from support.results import result, unreachable


def fleet(count, prefix="gpu", **facts):
    return [result(f"{prefix}{number}", **facts) for number in range(count)]


def warnings(nodes):
    found = with_drift(nodes)
    return {node["name"]: each["summary"] for node in found for each in node["findings"] if "drift" in each["id"]}


def test_the_minority_is_a_warning_that_triggers_no_repair():
    nodes = with_drift([*fleet(63), result("odd", nccl="2.18.1"), unreachable("gone")])
    assert warnings(nodes) == {"odd": "has NCCL 2.18.1; 63 others have 2.21.5"}
    assert (nodes[63]["status"], nodes[63]["findings"][-1]["remedy"], Report(nodes[:64]).exit_code) == ("warn", None, 0)


def test_other_hardware_is_no_drift():
    others = [result("a100", gpu_model="10de:20b2", nccl="2.18.1"), result("login", gpu_model="", gpus=0, adapters=1)]
    assert warnings([*fleet(8), *others, *fleet(4, "half", gpus=4, nccl="2.20.5")]) == {}


def test_a_few_nodes_that_lack_a_gpu_are_drift():
    assert warnings([*fleet(30), *fleet(2, "sick", gpus=7)]) == dict.fromkeys(
        ("sick0", "sick1"), "has a GPU count of 7; 30 others have 8"
    )


def test_a_tie_tells_both_sides():
    assert warnings([result("a"), result("b", nccl="2.18.1")]) == {
        "a": "has NCCL 2.21.5; 1 other has 2.18.1",
        "b": "has NCCL 2.18.1; 1 other has 2.21.5",
    }


def test_drift_is_judged_anew_in_other_company():
    odd = with_drift([*fleet(3), result("odd", nccl="2.18.1")])[-1]
    assert [node["status"] for node in with_drift([odd, *fleet(2, nccl="2.18.1")])] == ["ok"] * 3


def test_only_and_waivers_reach_the_comparison(node):

    def odd(**variables):
        uncompared = survey.survey(node, catalogue.policy_from(variables)).to_json().get("uncompared", {})
        return warnings([*fleet(3), {**result("odd", nccl="2.18.1"), "uncompared": uncompared}])

    assert odd(nodemend_only="memlock") == {}
    assert odd(nodemend_only="nccl")["odd"].startswith("has NCCL")
    assert odd(nodemend_ignore={"nccl.drift": "canary"})["odd"].startswith("waived (canary): has NCCL")
