"""Take a node out of Kubernetes and give it back, through the controller's kubectl."""

from __future__ import annotations

import json
import shlex
import time
from collections.abc import Mapping, Sequence
from typing import Any

from ..module_utils.changes.error import RepairError
from ..module_utils.node import CannotLook, Node, Result

#: The API server records who last set each field, which tells our cordon from one that someone made after it.
MANAGER = "nodemend"
ANNOTATION = "nodemend/reason"
#: Set with each cordon, to say that managedFields recorded it. Earlier releases set only the reason.
TRACKED = "nodemend/tracked"
#: The API server updates managedFields only on an object that has some, so our cordon gives these to a Node with none.
_FIRST_MANAGED_FIELDS = {
    "manager": MANAGER,
    "operation": "Update",
    "apiVersion": "v1",
    "fieldsType": "FieldsV1",
    "fieldsV1": {"f:spec": {"f:unschedulable": {}}},
}
#: Owners whose pods are rescheduled or stay through a drain. A pod with any other owner, or none, counts as a job.
_SERVICES = ("ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Node")
#: Seconds that one `kubectl drain` may take. The role calls again while there is time.
EVICTION_SLICE = 20
_POLL = 2


def _is_job(pod: Mapping[str, Any]) -> bool:
    if pod.get("status", {}).get("phase") in ("Succeeded", "Failed"):
        return False
    owner = next((each["kind"] for each in pod["metadata"].get("ownerReferences", ()) if each.get("controller")), None)
    limits = [
        name for container in pod["spec"]["containers"] for name in container.get("resources", {}).get("limits", ())
    ]
    # Training and notebooks often run as stateful sets.
    return owner not in _SERVICES or (owner == "StatefulSet" and any(name.startswith("nvidia.com/") for name in limits))


def _cordon_managers(node: Mapping[str, Any]) -> set[str]:
    return {
        fields["manager"]
        for fields in node["metadata"].get("managedFields", ())
        if "f:unschedulable" in fields.get("fieldsV1", {}).get("f:spec", {})
    }


def _record_was_wiped(node: Mapping[str, Any]) -> bool:
    """Whether managedFields recorded a cordon of ours, and now do not say who set the present one."""
    return TRACKED in node["metadata"].get("annotations", {}) and not _cordon_managers(node)


def _is_cordoned_by_us(node: Mapping[str, Any]) -> bool:
    if not node["spec"].get("unschedulable") or ANNOTATION not in node["metadata"].get("annotations", {}):
        return False
    if _record_was_wiped(node):
        # Our annotations survive `kubectl uncordon`, so an admin's later cordon would look exactly like this.
        return False
    # With no manager at all, an earlier release made the cordon, on a Node that had no managedFields.
    return _cordon_managers(node) <= {MANAGER}


class KubernetesNode:
    def __init__(self, kubectl: str, name: str) -> None:
        self.kubectl, self.name, self.here = shlex.split(kubectl), name, Node(timeout=60)

    def _run(self, *args: str) -> Result:
        return self.here.execute([*self.kubectl, *args])

    def _must(self, *args: str) -> str:
        result = self._run(*args)
        if not result.ok:
            advice = "; set nodemend_node_name" if "NotFound" in result.err else ""
            raise CannotLook(f"Kubernetes cannot be asked about {self.name}: {result.complaint}{advice}")
        return result.out

    def confirm(self, known_as: Sequence[str]) -> None:
        """Fail unless the API answers, and has this node under one of the names that the inventory gives the host."""
        node = json.loads(self._must("get", "node", "--output=json", "--", self.name))
        names = {self.name, *(each["address"] for each in node.get("status", {}).get("addresses", ()))}
        if not any(
            f"{a}.".startswith(f"{b}.") or f"{b}.".startswith(f"{a}.") for a in names for b in map(str.lower, known_as)
        ):
            raise CannotLook(f"the host says it is {self.name}, which the inventory does not; set nodemend_node_name")

    def _with_managed_fields(self) -> Any:
        return json.loads(self._must("get", "node", "--output=json", "--show-managed-fields", "--", self.name))

    def cordon(self) -> str | None:
        """`ours`, `theirs`, or None if the node is not cordoned."""
        node = self._with_managed_fields()
        if not node["spec"].get("unschedulable"):
            return None
        return "ours" if _is_cordoned_by_us(node) else "theirs"

    def others_out(self) -> list[str]:
        """The other nodes that any run has cordoned and not given back."""
        only_cordoned = "--field-selector=spec.unschedulable=true"
        nodes = json.loads(self._must("get", "nodes", "--output=json", "--show-managed-fields", only_cordoned))["items"]
        return sorted({node["metadata"]["name"] for node in nodes if _is_cordoned_by_us(node)} - {self.name})

    def _why_not_ready(self) -> str | None:
        status = json.loads(self._must("get", "node", "--output=json", "--", self.name)).get("status", {})
        for condition in status.get("conditions", ()):
            if condition["type"] == "Ready" and condition["status"] != "True":
                return str(condition.get("message") or condition.get("reason") or condition["status"])
        return None

    def require_ready(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (why := self._why_not_ready()) and time.monotonic() < deadline:
            time.sleep(_POLL)
        if why:
            raise RepairError(f"Kubernetes has {self.name} as not ready: {why}")

    def _patch(self, cordoned: bool, **metadata: Any) -> None:
        """What `kubectl cordon` and `uncordon` send, with our name and `metadata` in the same request."""
        patch = {"metadata": metadata, "spec": {"unschedulable": cordoned or None}}
        self._must("patch", "node", f"--field-manager={MANAGER}", f"--patch={json.dumps(patch)}", "--", self.name)

    def take(self, why: str) -> list[str]:
        node = self._with_managed_fields()
        if node["spec"].get("unschedulable"):
            return []
        annotations = {ANNOTATION: why, TRACKED: "true"}
        if node["metadata"].get("managedFields"):
            self._patch(True, annotations=annotations)
        else:
            self._patch(True, annotations=annotations, managedFields=[_FIRST_MANAGED_FIELDS])
        return [f"cordon {self.name}"]

    def occupants(self, seconds: float) -> list[str]:
        """Jobs are waited for, never evicted. Once they are gone, `kubectl drain` moves what budgets allow."""
        listed = self._must("get", "pods", "-A", "--output=json", f"--field-selector=spec.nodeName={self.name}")
        jobs = [pod["metadata"] for pod in json.loads(listed)["items"] if _is_job(pod)]
        if jobs:
            return [f"pod {job['namespace']}/{job['name']}" for job in jobs]
        timeout = max(2, min(int(seconds), EVICTION_SLICE))
        drained = self._run("drain", "--ignore-daemonsets", f"--timeout={timeout}s", "--", self.name)
        blocked = [line for line in drained.err.splitlines() if "disruption budget" in line or "cannot delete" in line]
        return [] if drained.ok else [f"kubectl drain: {blocked[0] if blocked else drained.complaint}"]

    def keep(self, why: str) -> list[str]:
        if self.cordon() != "ours":
            return []
        self._patch(True, annotations={ANNOTATION: why})
        return [f"{self.name} stays cordoned. Mend it and run nodemend again, or: kubectl uncordon {self.name}"]

    def give_back(self) -> tuple[list[str], list[str]]:
        """What was changed, and what the user should know."""
        node = self._with_managed_fields()
        if not node["spec"].get("unschedulable"):
            return [], []
        if _is_cordoned_by_us(node):
            self._patch(False, annotations={ANNOTATION: None, TRACKED: None})
            return [f"uncordon {self.name}"], []
        if _record_was_wiped(node):
            why = "stays cordoned: its managedFields were wiped, so there is no record of who cordoned it"
        else:
            why = "was cordoned by someone else, and stays so"
        return [], [f"{self.name} {why}. To lift it: kubectl uncordon {self.name}"]


def of_node(kubectl: str, name: object) -> KubernetesNode:
    """The name comes from the node, and goes into a command on the controller."""
    if not isinstance(name, str) or not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789.-"):
        raise RepairError(f"{name!r} is not the name of a Kubernetes node; set nodemend_node_name")
    return KubernetesNode(kubectl, name)
