#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""End ARP flux among interfaces in one subnet."""

from __future__ import annotations

DOCUMENTATION = r"""
module: arp_settings
short_description: End ARP flux among interfaces in one subnet
version_added: 0.2.0
description:
  - Sets C(arp_ignore) and C(arp_announce) on each interface, in the running kernel and in /etc/sysctl.d.
  - First makes its C(rp_filter) loose, unless a source rule lets it stay strict. Otherwise it would become unreachable.
  - Refuses an interface that has no link or shares no subnet.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  interfaces:
    description: All network interfaces of the subnet.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Keep two RoCE ports from answering for each other
  nodemend.gpu.arp_settings:
    run: "{{ maintenance_run }}"
    interfaces: [rdma0, rdma1]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network import repair as network
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {"interfaces": {"type": "list", "elements": "str", "required": True}}


def main() -> None:
    serve_writer(SPEC, network.separate_arp)


if __name__ == "__main__":
    main()
