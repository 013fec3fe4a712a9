#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Check a node in one call."""

from __future__ import annotations

DOCUMENTATION = r"""
module: check
short_description: Find the node configuration that breaks multi-GPU jobs
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - Runs every check in one call, needs no facts, and changes nothing.
  - The policy comes from the host's variables, such as C(memlock_limit) and C(nodemend_only).
    They are validated on the controller, and a wrong one is the only thing that fails the task.
  - A node that cannot be reached or checked is reported as such in RV(node).
options:
  areas:
    description: Limit the check to these areas or finding ids.
    type: list
    elements: str
    default: []
  use_tags:
    description: Take C(--tags) and C(--skip-tags) as areas or finding ids, and reject any others.
    type: bool
    default: false
  plan:
    description: Also work out what a repair or an undo would do. V(history) checks nothing, and finds RV(last_run).
    type: str
    choices: [repair, undo, history]
  undo_run:
    description: The run that an undo takes back, unless C(nodemend_undo_run) names one.
    type: str
  policy:
    description: The normalised variables. The action plugin fills this in.
    type: dict
  controller_boot:
    description: The boot id of the controller, which is never rebooted. The action plugin fills this in.
    type: str
    default: ""
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
"""

EXAMPLES = r"""
- name: Check locked memory and RDMA
  nodemend.gpu.check:
    areas: [memlock, rdma]
  become: true
  register: health

- name: Stop unless the node is fit for jobs
  ansible.builtin.assert:
    that: health.node.status in ['ok', 'warn', 'skipped']
    fail_msg: "{{ health.report }}"
"""

RETURN = r"""
node:
  description: The node as in C(nodemend check --format json), with its C(name), C(status) and C(findings).
  returned: success
  type: dict
report:
  description: What needs attention, a line each.
  returned: success
  type: list
  elements: str
passed:
  description: Whether the node could be checked and has no C(fault) and nothing C(pending).
  returned: success
  type: bool
policy:
  description: The variables, validated and normalised.
  returned: success
  type: dict
plan:
  description: What a run would do, in C(items), and whether there is any C(work).
  returned: when O(plan) is given and the node answered
  type: dict
last_run:
  description: The C(run) that an undo would take back on this node, and when it C(started).
  returned: for O(plan=history), if there is one
  type: dict
queue:
  description: Where the node belongs in a rollout, which takes C(unfinished), C(idle), C(busy), C(failed) in turn.
  returned: when there is work
  type: str
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve
from ansible_collections.nodemend.gpu.plugins.module_utils.inspection import inspect

SPEC: Spec = {
    "areas": {"type": "list", "elements": "str", "default": []},
    "use_tags": {"type": "bool", "default": False},
    "plan": {"type": "str", "choices": ["repair", "undo", "history"]},
    "undo_run": {"type": "str"},
    "policy": {"type": "dict"},
    "controller_boot": {"type": "str", "default": ""},
}


def main() -> None:
    serve(SPEC, lambda node, params, _: inspect(node, params["policy"], params["plan"], params["controller_boot"]))


if __name__ == "__main__":
    main()
