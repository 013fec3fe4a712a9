#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Turn the GPUs' persistence mode on, now and at every boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_persistence
short_description: Turn the GPUs' persistence mode on, now and at every boot
version_added: 0.2.0
description:
  - Enables and starts nvidia-persistenced, and runs C(nvidia-smi -pm 1). Where that daemon has no unit, or one that
    leaves the mode off, a unit of nodemend's runs the command at boot.
  - Refuses under the GPU Operator, and if nvidia-persistenced is masked.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Keep the GPUs initialised
  nodemend.gpu.gpu_persistence:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver.repair_persistence import enable
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, enable)


if __name__ == "__main__":
    main()
