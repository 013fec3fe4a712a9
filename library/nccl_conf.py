#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keep settings in /etc/nccl.conf."""

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_conf
short_description: Keep settings in /etc/nccl.conf
version_added: 0.1.0
description:
  - Gives each setting that NCCL does not get as asked one line, in the place of the first that was meant for it.
  - Every other line stays as it is.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  settings:
    description: Names and their values. A null value removes the setting.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Log warnings, and stop disabling InfiniBand
  nodemend.gpu.nccl_conf:
    run: "{{ maintenance_run }}"
    settings:
      NCCL_DEBUG: WARN
      NCCL_IB_DISABLE: null
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import repair as nccl
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {"settings": {"type": "dict", "required": True}}


def main() -> None:
    serve_writer(SPEC, nccl.configure)


if __name__ == "__main__":
    main()
