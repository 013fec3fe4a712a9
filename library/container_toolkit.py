#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Install the NVIDIA Container Toolkit."""

from __future__ import annotations

DOCUMENTATION = r"""
module: container_toolkit
short_description: Install the NVIDIA Container Toolkit
version_added: 0.1.0
description:
  - Installs from the configured repositories. If they lack the packages and C(container_runtime_manage_repo) allows it,
    adds the repository at C(container_runtime_repo_url) with its signing key.
  - Removes apt lists from nvidia-docker first if they break apt.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  packages:
    description: The packages, each as C(NAME) or C(NAME=VERSION).
    type: list
    elements: str
    default: []
  at_least:
    description: If the toolkit is older than this release, move all O(packages) to the newest one on offer.
    type: str
  remove_old_lists:
    description: Whether to remove apt lists from nvidia-docker even if apt works.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Install the toolkit
  nodemend.gpu.container_toolkit:
    run: "{{ maintenance_run }}"
    packages: [nvidia-container-toolkit]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_toolkit as toolkit
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "packages": {"type": "list", "elements": "str", "default": []},
    "at_least": {"type": "str"},
    "remove_old_lists": {"type": "bool", "default": False},
}


def main() -> None:
    serve_writer(SPEC, toolkit.supply)


if __name__ == "__main__":
    main()
