#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Take one step of a repair or an undo."""

from __future__ import annotations

DOCUMENTATION = r"""
module: maintenance
short_description: Take one step of a repair or an undo
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - The steps behind the C(nodemend.gpu.maintenance) role, which is the supported way to use them.
  - Each step starts from the node's live state, so a run may end after any of them and be finished by the next.
options:
  step:
    description:
      - V(begin) checks, plans, and locks the node if there is work.
      - V(drain) stops new jobs and waits a while for the running ones. Repeat it until it is C(done).
      - V(restore) puts back the files and packages of the run that is being undone.
      - V(start_role) says whether a role of the site's is C(due), and journals it. V(finish_role) follows the role.
      - V(activate) reloads and restarts what needs it, and says whether to C(reboot).
      - V(confirm) fails if the node is no longer empty. M(nodemend.gpu.reboot) takes this step.
      - V(verify) fails unless the work took, nothing is worse than before, and the scheduler accepts the node.
      - V(release) gives the node back, or after a O(failure) leaves it drained, and unlocks it.
    type: str
    required: true
    choices: [begin, drain, restore, start_role, finish_role, activate, confirm, verify, release]
  task:
    description: What V(begin) plans.
    type: str
    choices: [repair, undo]
    default: repair
  areas:
    description: Limits V(begin) to these areas or finding ids.
    type: list
    elements: str
    default: []
  policy:
    description: For V(begin), a policy from M(nodemend.gpu.check) to use in place of the host's variables.
    type: dict
  approved:
    description: For V(begin), the C(ids) and the C(disruption) that the user has approved. The rest is deferred.
    type: dict
  after:
    description: The result of the step before. It carries the run, its plan and the changes so far.
    type: dict
  ids:
    description: For V(start_role) and V(finish_role), the site's findings that the role repairs.
    type: list
    elements: str
    default: []
    version_added: 0.2.0
  finish:
    description:
      - Lets V(activate) go on to V(verify) and V(release) in the same call. It then returns RV(node).
      - It does not before a reboot, in Kubernetes, or with a C(nodemend_site_command).
    type: bool
    default: false
    version_added: 0.2.0
  failure:
    description: For V(release), what went wrong.
    type: str
  private:
    description: Variables that may hold a password. The action plugin fills this in.
    type: dict
  dead:
    description: Runs whose lock may be taken over. The action plugin fills this in.
    type: list
    elements: str
    default: []
  budget:
    description: The C(size) of the budget, and the nodes C(known_out) of service. The action plugin fills this in.
    type: dict
    version_added: 0.2.0
  cordon:
    description: Whose cordon the node has in Kubernetes, V(ours) or V(theirs). The action plugin fills this in.
    type: str
    version_added: 0.2.0
  wait:
    description: Whether V(drain) waits a while for jobs. The action plugin fills this in.
    type: bool
    default: true
    version_added: 0.2.0
  controller_boot:
    description: The boot id of the controller, which is never rebooted. The action plugin fills this in.
    type: str
    default: ""
attributes:
  check_mode:
    description: Reports the steps, and neither locks nor drains.
    support: full
"""

EXAMPLES = r"""
- name: Repair locked memory and slurmd, step by step
  ansible.builtin.include_role:
    name: nodemend.gpu.maintenance
  vars:
    maintenance_areas: [memlock, slurmd]
"""

RETURN = r"""
run:
  description: The run, as the modules that write take it.
  returned: success
  type: dict
plan:
  description: The plan as it stands after this step, with the C(roles) to apply and their C(todo).
  returned: success
  type: dict
changes:
  description: What this step changed.
  returned: success
  type: list
  elements: dict
node:
  description: The node as in C(nodemend repair --format json).
  returned: from V(begin) and V(release), and see O(finish)
  type: dict
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import PRIVATE, Spec, serve
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.steps import take_step

SPEC: Spec = {
    "step": {
        "type": "str",
        "required": True,
        "choices": [
            "begin",
            "drain",
            "restore",
            "start_role",
            "finish_role",
            "activate",
            "confirm",
            "verify",
            "release",
        ],
    },
    "task": {"type": "str", "choices": ["repair", "undo"], "default": "repair"},
    "areas": {"type": "list", "elements": "str", "default": []},
    "policy": {"type": "dict"},
    "approved": {"type": "dict"},
    "after": {"type": "dict"},
    "ids": {"type": "list", "elements": "str", "default": []},
    "finish": {"type": "bool", "default": False},
    "failure": {"type": "str"},
    **PRIVATE,
    "dead": {"type": "list", "elements": "str", "default": []},
    "budget": {"type": "dict"},
    "cordon": {"type": "str"},
    "wait": {"type": "bool", "default": True},
    "controller_boot": {"type": "str", "default": ""},
}


def main() -> None:
    serve(SPEC, take_step)


if __name__ == "__main__":
    main()
