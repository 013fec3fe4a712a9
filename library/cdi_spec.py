#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Generate the CDI spec for NVIDIA GPUs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: cdi_spec
short_description: Generate the CDI spec for NVIDIA GPUs
version_added: 0.1.0
description:
  - Replaces each stale spec of kind C(nvidia.com/gpu) with one from C(nvidia-ctk), or makes one if there is none.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Describe the GPUs to Podman
  nodemend.gpu.cdi_spec:
    run: "{{ maintenance_run }}"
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

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, toolkit.generate_specs)


if __name__ == "__main__":
    main()
