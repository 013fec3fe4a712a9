#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Change the memlock entry of Docker's default-ulimits."""

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_memlock
short_description: Change the memlock entry of Docker's default-ulimits
version_added: 0.1.0
description:
  - Sets the two numbers in daemon.json, and keeps every other byte of it.
  - Does not restart dockerd, which reads them only at its start.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  soft:
    description: The soft limit in bytes, or -1 for none.
    type: int
    required: true
  hard:
    description: The hard limit in bytes, or -1 for none.
    type: int
    required: true
"""

EXAMPLES = r"""
- name: Lift the default limit of containers
  nodemend.gpu.docker_memlock:
    run: "{{ maintenance_run }}"
    soft: -1
    hard: -1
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
    "soft": {"type": "int", "required": True},
    "hard": {"type": "int", "required": True},
}


def main() -> None:
    serve_writer(SPEC, memlock.raise_docker_default)


if __name__ == "__main__":
    main()
