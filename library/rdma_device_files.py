#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Restore the device files in /dev/infiniband."""

from __future__ import annotations

DOCUMENTATION = r"""
module: rdma_device_files
short_description: Restore the device files in /dev/infiniband
version_added: 0.1.0
description:
  - Creates an adapter's C(uverbs) file if it is missing, and gives it mode 0666 if no ordinary user can open it.
  - That is how the kernel makes it. No module is reloaded, so running jobs are not disturbed.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  adapters:
    description: RDMA devices, by their names in C(/sys/class/infiniband).
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Let users open the first adapter
  nodemend.gpu.rdma_device_files:
    run: "{{ maintenance_run }}"
    adapters: [mlx5_0]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.rdma import repair as rdma
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "adapters": {"type": "list", "elements": "str", "required": True},
}


def main() -> None:
    serve_writer(SPEC, rdma.restore_device_files)


if __name__ == "__main__":
    main()
