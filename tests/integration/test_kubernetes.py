"""Cordon, drain and uncordon against a real kube-apiserver. slurmd only supplies a fault that needs a drain."""

import json
import shlex

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from ansible_collections.nodemend.gpu.plugins.plugin_utils.kubernetes import of_node
from lab import NodeSpec, kubernetes, wait_until
from lab.testing import unavailable
from support.cluster import break_slurmd, live_limit


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    found = kubernetes.programs()
    if found is None:
        unavailable(f"this test needs micromamba, or {', '.join(kubernetes.PROGRAMS)}")
    with kubernetes.control_plane(found, tmp_path_factory.mktemp("kubernetes")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"]))


@pytest.fixture
def repair(lab, kubectl):
    kubectl("delete", "nodes,pods,pdb", "--all")
    kubectl.create("v1", "Node", {"name": "gpu01", "labels": {"kubernetes.io/hostname": "gpu01"}})
    break_slurmd(lab["gpu01"])

    def run(**variables):
        policy = {
            "memlock_limit": 8192,
            "nodemend_scheduler": "kubernetes",
            "nodemend_kubectl": shlex.join(kubectl.kubectl),
            "nodemend_drain_timeout": 4,
            **variables,
        }
        result = lab.nodemend("repair", "--yes", "--allow", "drain", "--format", "json", "-e", json.dumps(policy))
        return result.json()["nodes"][0]

    return run


def cordoned(kubectl):
    return kubectl("get", "node", "gpu01", "-o", "jsonpath={.spec.unschedulable}") == "true"


def pods(kubectl):
    return kubectl("get", "pods", "-o", "jsonpath={.items[*].metadata.name}").split()


def test_jobs_and_budgets_defer_the_repair_and_services_are_evicted(lab, kubectl, repair):
    kubectl.pod("training", "gpu01", "Job")
    kubectl.pod("web", "gpu01", "ReplicaSet")
    budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}}
    kubectl.create("policy/v1", "PodDisruptionBudget", {"name": "web"}, spec=budget)
    wait_until(lambda: kubectl("get", "pdb", "web", "-o", "jsonpath={.status.currentHealthy}") == "1", "the budget")

    assert "pod default/training" in repair()["deferred"][0]["reason"]
    assert (pods(kubectl), cordoned(kubectl)) == (["training", "web"], False)

    kubectl("delete", "pod", "training")
    assert "disruption budget" in repair()["deferred"][0]["reason"]
    assert (pods(kubectl), cordoned(kubectl), live_limit(lab["gpu01"])) == (["web"], False, 64)

    kubectl("delete", "pdb", "web")
    assert repair(nodemend_drain_timeout=60)["outcome"] == "repaired"
    assert (pods(kubectl), cordoned(kubectl), live_limit(lab["gpu01"])) == ([], False, 8192)


def test_a_node_that_kubernetes_cannot_be_asked_about_is_deferred(lab, repair):
    report = repair(nodemend_kubectl="false")
    assert (report["outcome"], "cannot be asked" in report["deferred"][0]["reason"]) == ("deferred", True)
    assert not lab["gpu01"].succeeds("test -e /var/lib/nodemend/maintenance.json")


def test_a_host_cannot_pass_itself_off_as_another_node(kubectl, repair):
    claimed = of_node(shlex.join(kubectl.kubectl), "gpu01")
    claimed.confirm(["GPU01.example.org"])
    with pytest.raises(CannotLook, match="the host says it is gpu01"):
        claimed.confirm(["gpu02", "gpu0"])


def test_a_failed_node_stays_cordoned_and_a_later_cordon_is_not_ours_to_lift(kubectl, repair):
    assert repair(nodemend_site_command="exit 7")["outcome"] == "failed"
    assert cordoned(kubectl)
    assert "exit code 7" in kubectl("get", "node", "gpu01", "-o", "jsonpath={.metadata.annotations}")

    kubectl("uncordon", "gpu01")
    kubectl("cordon", "gpu01")
    assert repair()["notes"][0].endswith("kubectl uncordon gpu01")
    assert cordoned(kubectl)


@pytest.mark.parametrize("wiped", [False, True], ids=["with managed fields", "without"])
def test_a_cordon_is_lifted_only_by_its_maker(kubectl, wiped):
    kubectl("delete", "nodes", "--all")
    kubectl.create("v1", "Node", {"name": "gpu01", "labels": {"kubernetes.io/hostname": "gpu01"}})
    node = of_node(shlex.join(kubectl.kubectl), "gpu01")

    def take():
        if wiped:
            kubectl("patch", "node", "gpu01", "--type=merge", "--patch", '{"metadata": {"managedFields": [{}]}}')
            assert "managedFields" not in kubectl("get", "node", "gpu01", "-o", "json", "--show-managed-fields")
        assert (node.take("repair"), node.cordon()) == (["cordon gpu01"], "ours")

    take()
    node.give_back()
    assert not cordoned(kubectl)

    take()
    kubectl("uncordon", "gpu01")
    kubectl("cordon", "gpu01")
    node.give_back()
    assert node.cordon() == "theirs"

    # Once the managed fields are wiped, nothing records that an admin has replaced our cordon with their own.
    wipe = ("patch", "node", "gpu01", "--type=merge", "--patch", '{"metadata": {"managedFields": [{}]}}')
    kubectl("uncordon", "gpu01")
    take()
    kubectl(*wipe)
    kubectl("uncordon", "gpu01")
    kubectl("cordon", "gpu01")
    changes, notes = node.give_back()
    assert (changes, cordoned(kubectl)) == ([], True)
    assert "no record of who" in notes[0]

    # An earlier release set only the reason. Its cordon is still lifted, also after a failure has renewed the reason.
    kubectl("uncordon", "gpu01")
    take()
    node.give_back()
    if wiped:
        kubectl(*wipe)
    earlier = {"metadata": {"annotations": {"nodemend/reason": "repair"}}, "spec": {"unschedulable": True}}
    kubectl("patch", "node", "gpu01", "--field-manager=nodemend", "--patch", json.dumps(earlier))
    node.keep("it failed")
    node.give_back()
    assert not cordoned(kubectl)


def test_the_budget_counts_our_cordons_and_not_an_admins(lab, kubectl, repair):
    kubectl.create("v1", "Node", {"name": "gpu02"})
    of_node(shlex.join(kubectl.kubectl), "gpu02").take("it broke")
    assert "has gpu02 out of service already" in repair(nodemend_batch=1)["deferred"][0]["reason"]
    assert (cordoned(kubectl), live_limit(lab["gpu01"])) == (False, 64)

    kubectl("uncordon", "gpu02")
    kubectl("cordon", "gpu02")
    assert of_node(shlex.join(kubectl.kubectl), "gpu01").others_out() == []


def test_a_node_that_is_not_ready_stays_cordoned(kubectl, repair):
    status = {"status": {"conditions": [{"type": "Ready", "status": "False", "message": "runtime is down"}]}}
    kubectl("patch", "node", "gpu01", "--subresource=status", "--patch", json.dumps(status))
    assert "not ready: runtime is down" in repair(nodemend_settle_timeout=0)["error"]
    assert cordoned(kubectl)
