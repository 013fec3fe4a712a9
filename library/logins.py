#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The documentation of the `logins` action, which runs on the controller."""

from __future__ import annotations

DOCUMENTATION = r"""
module: logins
short_description: Read each host's policy and SSH settings, and contact none
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - This is how C(nodemend check --via clush) reads the inventory, and that command is the supported way to use it.
  - Run it once. It reads the variables of every host of the play.
options:
  gateways:
    description: More hosts whose SSH settings are wanted, if the inventory has them.
    type: list
    elements: str
    default: []
attributes:
  check_mode:
    description: Changes nothing in any mode.
    support: full
"""

EXAMPLES = r"""
- name: Read the inventory
  nodemend.gpu.logins:
  run_once: true
"""

RETURN = r"""
logins:
  description: JSON with the C(policies), the C(hosts) that have each, and how to log in to each host.
  returned: success
  type: str
"""
