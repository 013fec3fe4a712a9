#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Load kernel modules, now and at every boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_modules
short_description: Load kernel modules, now and at every boot
version_added: 0.1.0
description:
  - Loads each module with C(modprobe), and lists those that no other file does in C(/etc/modules-load.d).
  - If a module does not load, none is left listed. A module that someone has blacklisted is refused.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  names:
    description: The modules, in the order to load them.
    type: list
    elements: str
    required: true
  topic:
    description: Names the file, C(/etc/modules-load.d/nodemend-TOPIC.conf). Modules that it lists already stay.
    type: str
    required: true
  unload_on_undo:
    description:
      - Whether C(nodemend undo) also unloads what was loaded. Otherwise it stays until the next boot.
      - Set this only for a module that refuses to go while it is in use. C(mlx5_ib) goes, and ends the jobs on it.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Load the RDMA modules
  nodemend.gpu.kernel_modules:
    run: "{{ maintenance_run }}"
    names: [mlx5_ib, ib_uverbs]
    topic: rdma
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import kernel_modules
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "names": {"type": "list", "elements": "str", "required": True},
    "topic": {"type": "str", "required": True},
    "unload_on_undo": {"type": "bool", "default": False},
}


def main() -> None:
    serve_writer(SPEC, kernel_modules.load)


if __name__ == "__main__":
    main()
