#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Install and hold packages, so that it can be undone."""

from __future__ import annotations

DOCUMENTATION = r"""
module: packages
short_description: Install and hold packages, so that it can be undone
version_added: 0.1.0
description:
  - Installs packages with apt or dnf in one transaction, and journals every package that it adds or changes.
  - Refuses a transaction that would remove a package, or change a held one that is not named.
  - Fetches the package lists only if the transaction cannot be done without that.
  - Package scripts and needrestart start and restart no service.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  names:
    description:
      - Each is C(NAME), which is left at its version if it is installed, or C(NAME=VERSION).
      - A version is reached upwards or downwards. If the package was held, it stays held at the new version.
    type: list
    elements: str
    required: true
  hold:
    description: Whether to hold the packages, with C(apt-mark) or dnf's versionlock plugin.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Install the RDMA user space
  nodemend.gpu.packages:
    run: "{{ maintenance_run }}"
    names: [rdma-core, ibverbs-providers]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer
from ansible_collections.nodemend.gpu.plugins.module_utils.repair import packages
from ansible_collections.nodemend.gpu.plugins.module_utils.repair.writer import Writer

SPEC: Spec = {
    "names": {"type": "list", "elements": "str", "required": True},
    "hold": {"type": "bool", "default": False},
}


def apply(writer: Writer, names: list[str], hold: bool) -> None:
    packages.install(writer, names, hold)


def main() -> None:
    serve_writer(SPEC, apply)


if __name__ == "__main__":
    main()
