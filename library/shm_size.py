#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Enlarge /dev/shm, now and at boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: shm_size
short_description: Enlarge /dev/shm, now and at boot
version_added: 0.1.0
description:
  - Sets C(size=) for /dev/shm in /etc/fstab and remounts it, which keeps its contents.
  - Never makes it smaller.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  size:
    description: The least size, as tmpfs reads it, such as V(64g) or V(50%).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Give /dev/shm half of the memory
  nodemend.gpu.shm_size:
    run: "{{ maintenance_run }}"
    size: 50%
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.shm.repair import grow
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {"size": {"type": "str", "required": True}}


def main() -> None:
    serve_writer(SPEC, grow)


if __name__ == "__main__":
    main()
