#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Set the kernel's arguments for later boots."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_arguments
short_description: Set the kernel's arguments for later boots
version_added: 0.1.0
description:
  - Works with GRUB through C(/etc/default/grub.d), with BLS entries through C(grubby), with systemd-boot and with
    kernelstub. Every other argument stays.
  - The boot entries are read back afterwards. If they cannot be generated, or lack the change, the old files return.
  - A node that boots from the network is refused. The module never reboots.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  present:
    description: Arguments that every entry must have, each C(NAME) or C(NAME=VALUE) without spaces or quotes.
    type: list
    elements: str
    default: []
  absent:
    description:
      - Arguments that no entry may have. A bare C(NAME) stands for all its values that are not in O(present).
      - In C(iommu), C(intel_iommu) and C(amd_iommu), whose values are lists, only the named option goes.
    type: list
    elements: str
    default: []
  topic:
    description: Names the GRUB drop-in, C(zz-nodemend-TOPIC.cfg). A later change on the same topic replaces it.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Boot with the IOMMU in passthrough
  nodemend.gpu.kernel_arguments:
    run: "{{ maintenance_run }}"
    topic: iommu
    present: [iommu=pt]
    absent: [iommu=nopt, iommu.passthrough]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu import repair as kernel_arguments
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "present": {"type": "list", "elements": "str", "default": []},
    "absent": {"type": "list", "elements": "str", "default": []},
    "topic": {"type": "str", "required": True},
}


def main() -> None:
    serve_writer(SPEC, kernel_arguments.apply)


if __name__ == "__main__":
    main()
