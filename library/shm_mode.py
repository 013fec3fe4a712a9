#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Let every user create files in /dev/shm."""

from __future__ import annotations

DOCUMENTATION = r"""
module: shm_mode
short_description: Let every user create files in /dev/shm
version_added: 0.1.0
description:
  - Gives /dev/shm mode 1777, and corrects a C(mode=) for it in /etc/fstab.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Open /dev/shm to all users
  nodemend.gpu.shm_mode:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.shm.repair import open_to_all
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, open_to_all)


if __name__ == "__main__":
    main()
