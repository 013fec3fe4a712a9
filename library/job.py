#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Answer one question of `nodemend diagnose --job`."""

from __future__ import annotations

DOCUMENTATION = r"""
module: job
short_description: Tell the nodemend command what a host knows about a Slurm job
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - This is the part of C(nodemend diagnose --job) that runs on a host. It is of no use in other playbooks.
  - It asks Slurm for a job, or reads the job's output with its owner's rights, reads the kernel's and slurmd's logs,
    asks NCCL's RAS port and checks the node.
  - It changes nothing.
options:
  question:
    description: What the command wants to know, packed so that Ansible evaluates none of a user's text.
    type: str
    required: true
  policy:
    description: The normalised variables. The action plugin fills this in.
    type: dict
  controller_boot:
    description: The boot id of the controller. The action plugin fills this in.
    type: str
    default: ""
attributes:
  check_mode:
    description: Never changes anything.
    support: full
"""

EXAMPLES = r"""
- name: Ask about the job
  nodemend.gpu.job:
    question: "{{ __nodemend_questions[inventory_hostname] }}"
  become: true
"""

RETURN = r"""
job:
  description: The answer, packed as the question is.
  returned: if the host answered
  type: str
node:
  description: The node's entry in the JSON report. It has findings only if the host is one of the job's nodes.
  returned: unless a variable is wrong
  type: dict
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.questions import answer

SPEC: Spec = {
    "question": {"type": "str", "required": True},
    "policy": {"type": "dict"},
    "controller_boot": {"type": "str", "default": ""},
}


def main() -> None:
    serve(SPEC, lambda node, params, _: answer(node, params["policy"], params["question"]))


if __name__ == "__main__":
    main()
