#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Clear ACS on PCIe bridges, now and at every boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: acs_disable
short_description: Clear ACS on PCIe bridges, now and at every boot
version_added: 0.1.0
description:
  - Zeroes the ACS control register of each bridge with C(setpci), and reads it back.
  - Enables C(nodemend-acs.service), which does the same at boot. Installs C(pciutils) if C(setpci) is missing.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  bridges:
    description: The full PCI addresses of the bridges. They replace those that the unit named before.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Clear ACS below a PCIe switch
  nodemend.gpu.acs_disable:
    run: "{{ maintenance_run }}"
    bridges: ["0000:18:08.0", "0000:18:10.0"]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu import repair_acs as acs
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "bridges": {"type": "list", "elements": "str", "required": True},
}


def main() -> None:
    serve_writer(SPEC, acs.apply)


if __name__ == "__main__":
    main()
