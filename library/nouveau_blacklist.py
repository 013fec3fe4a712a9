#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keep nouveau and nova from taking the GPUs at boot."""

from __future__ import annotations

DOCUMENTATION = r"""
module: nouveau_blacklist
short_description: Keep nouveau and nova from taking the GPUs at boot
version_added: 0.1.0
description:
  - Blacklists them in /etc/modprobe.d and rebuilds the initramfs. Unloads nothing, and does not reboot.
  - Refuses if the running kernel has no NVIDIA module to take over.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Leave the GPUs to the NVIDIA driver
  nodemend.gpu.nouveau_blacklist:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver.repair import blacklist
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, blacklist)


if __name__ == "__main__":
    main()
