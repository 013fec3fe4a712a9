#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Install libibverbs and declare its providers."""

from __future__ import annotations

DOCUMENTATION = r"""
module: rdma_libraries
short_description: Install libibverbs and declare its providers
version_added: 0.1.0
description:
  - Installs the distribution's packages, and declares each provider that is installed but not declared.
  - Refuses a node whose libraries come from MLNX_OFED, DOCA, the EFA installer or the Network Operator.
  - Where the packages may bring rdma-core along, first masks its udev rule that renames adapters.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  packages:
    description: The packages to install.
    type: list
    elements: str
    default: []
  providers:
    description: The providers that the adapters need, such as C(mlx5).
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Install libibverbs for ConnectX adapters
  nodemend.gpu.rdma_libraries:
    run: "{{ maintenance_run }}"
    packages: [libibverbs1, ibverbs-providers]
    providers: [mlx5]
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.rdma import repair as rdma
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {
    "packages": {"type": "list", "elements": "str", "default": []},
    "providers": {"type": "list", "elements": "str", "default": []},
}


def main() -> None:
    serve_writer(SPEC, rdma.supply_libraries)


if __name__ == "__main__":
    main()
