#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Set the size of /dev/shm in new Docker containers."""

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_shm_size
short_description: Set the size of /dev/shm in new Docker containers
version_added: 0.1.0
description:
  - Sets C(default-shm-size) in daemon.json and keeps the rest of the file.
  - Reloads a running dockerd, which its containers survive.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  size:
    description: The size, as Docker reads it, such as V(1g).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Give containers 1 GiB of /dev/shm
  nodemend.gpu.docker_shm_size:
    run: "{{ maintenance_run }}"
    size: 1g
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.shm.repair import set_docker_default
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {"size": {"type": "str", "required": True}}


def main() -> None:
    serve_writer(SPEC, set_docker_default)


if __name__ == "__main__":
    main()
