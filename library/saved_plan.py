#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Save the plan of a dry run, or hold a repair to a saved one."""

from __future__ import annotations

DOCUMENTATION = r"""
module: saved_plan
short_description: Save the plan of a dry run, or hold a repair to a saved one
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - The steps behind C(nodemend_save_plan) and C(nodemend_plan) in the playbook C(nodemend.gpu.repair), which is the
    supported way to use them.
  - The plan stays on the controller. On a node this module only reads, to take fingerprints of files.
options:
  step:
    description:
      - V(open) reads the plan, or makes sure that one can be written. It runs once, after every host is checked.
      - V(record) notes a host's dry run, and V(save) writes the plan of all hosts.
      - V(compare) approves a host's work if its dry run gives what the plan has, and else defers it.
    type: str
    choices: [open, record, save, compare]
  after:
    description: For V(record) and V(compare), the result of the dry run's step C(begin).
    type: dict
  failure:
    description: For V(compare), why the dry run failed.
    type: str
  run:
    description: The run, as the C(maintenance) role has it. The action plugin fills this in.
    type: dict
    required: true
  private:
    description: Not used. Every module that takes O(run) accepts it.
    type: dict
  paths:
    description: The files to take fingerprints of. The action plugin fills this in.
    type: list
    elements: str
    default: []
  salt:
    description: The plan's salt for fingerprints. The action plugin fills this in.
    type: str
    default: ""
  controller_boot:
    description: The boot id of the controller. The action plugin fills this in.
    type: str
    default: ""
attributes:
  check_mode:
    description: Changes no node in either mode. V(save) writes the plan in check mode.
    support: full
"""

EXAMPLES = r"""
- name: Repair what a saved plan says
  ansible.builtin.import_playbook: nodemend.gpu.repair
  vars:
    nodemend_plan: plan.json
"""

RETURN = r"""
approved:
  description: What the C(maintenance) role may do, as C(maintenance_approved) takes it.
  returned: from V(compare), if the host's work is as planned
  type: dict
node:
  description: The node as in C(nodemend repair --format json), with the difference as the reason for deferring it.
  returned: from V(compare), if the host's work is not as planned
  type: dict
playbooks:
  description: The directory of the collection's playbooks.
  returned: from V(open), if a plan is to be applied
  type: str
saved_plan:
  description: Its C(path) and C(saved_at), whether it was C(written) now, its C(hosts) with work, and C(notes).
  returned: from V(open) and V(save), if there is a plan
  type: dict
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.plan_state import describe

SPEC: Spec = {
    "step": {"type": "str", "choices": ["open", "record", "save", "compare"]},
    "after": {"type": "dict"},
    "failure": {"type": "str"},
    "paths": {"type": "list", "elements": "str", "default": []},
    "salt": {"type": "str", "default": ""},
    "controller_boot": {"type": "str", "default": ""},
}


def main() -> None:
    serve_writer(SPEC, lambda writer, paths, salt, **_: describe(writer, paths, salt))


if __name__ == "__main__":
    main()
