#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Set the locked memory limit of a systemd service."""

from __future__ import annotations

DOCUMENTATION = r"""
module: unit_memlock
short_description: Set the locked memory limit of a systemd service
version_added: 0.1.0
description:
  - Writes a drop-in that sorts after all others of the unit, C(override.conf) included.
  - Reloads and restarts nothing.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  unit:
    description: The service, such as C(slurmd).
    type: str
    required: true
  limit:
    description: The value of C(LimitMEMLOCK=), as systemd spells it.
    type: str
    required: true
  activation:
    description: The steps that make the change live. The journal keeps them for an undo; this module runs none.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Lift slurmd's limit
  nodemend.gpu.unit_memlock:
    run: "{{ maintenance_run }}"
    unit: slurmd
    limit: infinity
    activation: [daemon-reload, "restart:slurmd"]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import repair as memlock
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "unit": {"type": "str", "required": True},
    "limit": {"type": "str", "required": True},
    "activation": {"type": "list", "elements": "str", "default": []},
}


def main() -> None:
    serve_writer(SPEC, memlock.raise_unit)


if __name__ == "__main__":
    main()
