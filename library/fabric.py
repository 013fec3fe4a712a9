#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One step of the fabric test."""

from __future__ import annotations

DOCUMENTATION = r"""
module: fabric
short_description: Take one step of the test that finds a slow node, port or cable
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - The playbook C(nodemend.gpu.fabric) takes these steps in order. Run that, and not the steps themselves.
  - The policy comes from the host's variables, such as C(nodemend_fabric_transport) and C(nodemend_allow).
  - The action plugin fills in every option but O(step).
options:
  step:
    description:
      - V(begin) finds a node's ports, and starts its listener unless it has jobs.
      - V(plan) says what will be sent, and chooses the nodes to hold and to relay through. It runs once.
      - V(hold) drains an idle node.
      - V(run) takes the test through its rounds, with the host that it is delegated to as the relay.
      - V(end) gives a node back, and returns its findings.
    type: str
    required: true
    choices: [begin, plan, hold, run, end]
  run:
    description: The identity of this run, and the host's policy.
    type: dict
  key:
    description: The secret with which the nodes of this run sign their requests.
    type: str
  patience:
    description: Seconds that a listener waits for its first request. With 0, none is started.
    type: int
  budget:
    description: How many nodes may be out of service.
    type: dict
  dead:
    description: The runs that are known to be over, and whose locks may be taken.
    type: list
    elements: str
    default: []
  held:
    description: Whether the node is this run's to give back.
    type: bool
    default: false
  turn:
    description: The orders that the relay is to carry.
    type: dict
  seconds:
    description: The longest that those orders may take.
    type: int
    default: 0
  tcp_port:
    description: The port of a listener that is still to be ended.
    type: int
    default: 0
  controller_boot:
    description: The boot id of the controller.
    type: str
    default: ""
attributes:
  check_mode:
    description: Says what would be sent. Nothing listens, and no node is drained.
    support: full
"""

EXAMPLES = r"""
- name: Find the slow node, port or cable
  ansible.builtin.import_playbook: nodemend.gpu.fabric
"""

RETURN = r"""
node:
  description: The node as in C(nodemend fabric --format json), with its ports' rates in C(fabric).
  returned: for O(step=end)
  type: dict
report:
  description: What needs attention, a line each.
  returned: for O(step=end)
  type: list
  elements: str
passed:
  description: Whether the node could be reached and has no C(fault).
  returned: for O(step=end)
  type: bool
"""

from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node

SPEC: Spec = {
    "step": {"type": "str", "required": True, "choices": ["begin", "plan", "hold", "run", "end"]},
    "run": {"type": "dict"},
    "key": {"type": "str", "no_log": True},
    "patience": {"type": "int"},
    "budget": {"type": "dict"},
    "dead": {"type": "list", "elements": "str", "default": []},
    "held": {"type": "bool", "default": False},
    "turn": {"type": "dict"},
    "seconds": {"type": "int", "default": 0},
    "tcp_port": {"type": "int", "default": 0},
    "controller_boot": {"type": "str", "default": ""},
}


def take_step(node: Node, params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    """The node compiles whatever it imports, and the relay is called once for each turn."""
    if params["step"] == "run":
        from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import relay

        answer = relay.take_turn(bytes.fromhex(params["key"]), params["turn"])
    else:
        from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import host_steps

        answer = host_steps.take_step(node, params, check_mode)
    return {**answer, "is_root": node.is_root}


def main() -> None:
    serve(SPEC, take_step)


if __name__ == "__main__":
    main()
