#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Load nvidia_uvm and make the GPUs' device files, now and at every boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_device_files
short_description: Load nvidia_uvm and make the GPUs' device files, now and at every boot
version_added: 0.2.0
description:
  - Installs a script and a unit that runs it before slurmd, the kubelet and the container engines, which start even if
    it fails. Runs the script now if something is missing. Reloads and restarts nothing.
  - Refuses under the GPU Operator, if a module is blacklisted, and with C(NVreg_ModifyDeviceFiles=0).
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Provide the GPUs' device files
  nodemend.gpu.gpu_device_files:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver.repair_devices import provide
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, provide)


if __name__ == "__main__":
    main()
