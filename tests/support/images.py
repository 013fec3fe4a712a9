"""Judge and repair a FakeNode's next boot, or an image on it."""

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import plan
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.system import intended
from support import captures, roles

IMAGE = "/srv/image"


def like(node, **variables):
    """`nodemend_like`, as the controller hands it to a host."""
    return intended.packed(captures.of(node, **variables))


def findings(machine, *only, **variables):
    machine.forget()
    policy = catalogue.policy_from({"nodemend_only": list(only), **variables})
    return {finding.id: finding for finding in survey(machine, policy).findings}


def repair(machine, *only, **variables):
    """Run the roles for what the checks find. Returns the changes."""
    policy = catalogue.policy_from({"nodemend_only": list(only), **variables})
    planned = plan.Plan(plan.REPAIR, plan.repairs(findings(machine, *only, **variables).values(), policy)).to_json()
    given = {
        "maintenance_todo": planned["todo"],
        "maintenance_run": {"id": "r1", "policy": policy.public()},
        "maintenance_private": {},
    }
    calls = [call for role in planned["roles"] for call in roles.calls(role, given)]
    return [change for call in calls for change in roles.run_module(intended.node_for(machine, policy, True), call)]
