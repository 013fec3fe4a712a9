"""A host's work for a saved plan, from a real dry run on a FakeNode."""

from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import plan_state
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.plan import Item, Plan
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans import work

SALT = "0123456789abcdef"
PATH = "/etc/docker/daemon.json"


def item(name="memlock.docker", disruption="restart", steps=("reload:docker",), **more):
    return Item(name, "Raise it", disruption, list(steps), **{"role": name.partition(".")[0], **more})


def write(writer, limit=8192):
    lines = (writer.node.read(PATH) or "").splitlines(keepends=True)
    kept = "".join(line for line in lines if "limit" not in line)
    writer.write(PATH, f'{kept}"limit": {limit}\n', "raise the limit")


def dry_run(node, items=None, limit=8192, packages=None, **variables):
    """The work, and the changes that are in place."""
    node.forget()
    with node.writer(check_mode=True) as writer:
        write(writer, limit)
        if packages:
            writer.record("packages", f"install {packages}")
    state = plan_state.describe(writer, work.paths(writer.changes), SALT)
    plan = Plan("repair", [item()] if items is None else items).to_json()
    return work.of_dry_run(plan, writer.changes, state, Policy(variables), SALT), state["in_place"]
