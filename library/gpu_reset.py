#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Record the GPUs that the coming reboot is to reset."""

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_reset
short_description: Record the GPUs that the coming reboot is to reset
version_added: 0.2.0
description:
  - Writes /var/lib/nodemend/gpu-resets.json, by which a GPU that fails again soon gets no second reboot.
  - Touches no GPU, and does not reboot.
options:
  gpus:
    description: The PCI addresses of the GPUs or NVSwitches.
    type: list
    elements: str
    required: true
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Record the GPUs that the reboot is to reset
  nodemend.gpu.gpu_reset:
    run: "{{ maintenance_run }}"
    gpus: ["0000:b3:00.0"]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware.repair import record_reset
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {"gpus": {"type": "list", "elements": "str", "required": True}}


def main() -> None:
    serve_writer(SPEC, record_reset)


if __name__ == "__main__":
    main()
