#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Install one release of NCCL and hold it."""

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_pin
short_description: Install one release of NCCL and hold it
version_added: 0.1.0
description:
  - Moves the runtime and development packages to the release in one transaction, up or down and through a hold.
  - Of several builds it takes one that the loaded driver can run, and stays with the installed CUDA major version.
  - A release that no repository has fails before any change, with a list of those that are offered.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  version:
    description: The release, such as C(2.21.5), C(v2.21.5-1) or C(2.21.5-1+cuda12.4).
    type: raw
    required: true
"""

EXAMPLES = r"""
- name: Hold NCCL at a release
  nodemend.gpu.nccl_pin:
    run: "{{ maintenance_run }}"
    version: 2.21.5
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

SPEC: Spec = {"version": {"type": "raw", "required": True}}


def main() -> None:
    serve_writer(SPEC, nccl.hold_at)


if __name__ == "__main__":
    main()
