#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The documentation of the `reboot` action, which runs on the controller."""

from __future__ import annotations

DOCUMENTATION = r"""
module: reboot
short_description: Reboot a drained node, and wait for it even if a connection freezes
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - M(ansible.builtin.reboot) with a time limit on each question to the node. One that freezes as the node goes down
    is asked again on a new connection.
  - It drains nothing. The C(nodemend.gpu.maintenance) role is the supported way to use it.
options:
  after:
    description: The result of the maintenance step V(activate). With it, only a node that is still empty is rebooted.
    type: dict
  msg:
    description: What users who are logged in are told.
    type: str
    default: Reboot initiated by Ansible
  reboot_timeout:
    description: Seconds to wait for the node.
    type: int
    default: 600
attributes:
  check_mode:
    description: Reports a change, and does not reboot.
    support: full
"""

EXAMPLES = r"""
- name: Repair the IOMMU's settings, with a reboot if they need one
  ansible.builtin.include_role:
    name: nodemend.gpu.iommu
  vars:
    nodemend_allow: reboot
"""

RETURN = r"""
rebooted:
  description: Whether the node was told to reboot.
  returned: always
  type: bool
elapsed:
  description: The seconds spent waiting for it.
  returned: always
  type: int
"""
