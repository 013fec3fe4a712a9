#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Have NVIDIA Fabric Manager start at boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: fabric_manager_enable
short_description: Have NVIDIA Fabric Manager start at boot
version_added: 0.1.0
description:
  - Enables nvidia-fabricmanager.service without a daemon-reload, which can cut containers off from their GPUs.
  - Does not start it.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Start Fabric Manager at boot
  nodemend.gpu.fabric_manager_enable:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.fabric_manager.repair import enable
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, enable)


if __name__ == "__main__":
    main()
