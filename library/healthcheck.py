#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Install the checks as a node's own health check."""

from __future__ import annotations

DOCUMENTATION = r"""
module: healthcheck
short_description: Install the checks as a node's own health check
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - Installs the checks as one program, with the host's policy built in, and hooks it into Slurm, NHC or a timer.
  - The changes are journalled, so C(nodemend undo) removes it. The program never repairs.
  - The action plugin fills in O(run).
options:
  state:
    description:
      - V(written) installs the files. V(live) then reloads what must read them, if jobs survive that.
    type: str
    choices: [written, live]
    default: written
  hook:
    description: What runs the program.
    type: str
    choices: [timer, slurm, nhc]
    default: timer
  drain:
    description: Whether a fault drains the node, until it is gone.
    type: bool
    default: false
  max_drained:
    description: How many nodes the health check may have drained at once, or a percentage.
    type: raw
    default: 10%
    version_added: 0.2.0
  interval:
    description: Seconds between two runs of the timer, and for Slurm if it has no C(HealthCheckInterval).
    type: int
    default: 300
  textfile:
    description: The file for Prometheus metrics. Empty means none.
    type: str
    default: ""
  manage_slurm_conf:
    description: Whether slurm.conf may be edited.
    type: bool
    default: false
  code:
    description: The program. The action plugin builds it.
    type: str
    default: ""
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Let Slurm drain a node while it has a fault
  ansible.builtin.include_role:
    name: nodemend.gpu.healthcheck
  vars:
    healthcheck_hook: slurm
    healthcheck_drain: true
"""

RETURN = r"""
changes:
  description: What was changed.
  returned: success
  type: list
  elements: dict
pending:
  description: What a person must still do before the check runs as asked.
  returned: for O(state=live)
  type: list
  elements: str
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.healthcheck import apply

SPEC: Spec = {
    "state": {"type": "str", "choices": ["written", "live"], "default": "written"},
    "hook": {"type": "str", "choices": ["timer", "slurm", "nhc"], "default": "timer"},
    "drain": {"type": "bool", "default": False},
    "max_drained": {"type": "raw", "default": "10%"},
    "interval": {"type": "int", "default": 300},
    "textfile": {"type": "str", "default": ""},
    "manage_slurm_conf": {"type": "bool", "default": False},
    # Hidden, or Ansible would copy all of it to the node's log.
    "code": {"type": "str", "default": "", "no_log": True},
}


def main() -> None:
    serve_writer(SPEC, apply)


if __name__ == "__main__":
    main()
