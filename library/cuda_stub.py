#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Take CUDA stubs off the loader's path."""

from __future__ import annotations

DOCUMENTATION = r"""
module: cuda_stub
short_description: Take CUDA stubs off the loader's path
version_added: 0.1.0
description:
  - Comments out each line of ld.so.conf and its includes that names a directory of CUDA stubs, and runs ldconfig.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Let the loader find the driver's libcuda
  nodemend.gpu.cuda_stub:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_stub as cuda_stub
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, cuda_stub.unlist)


if __name__ == "__main__":
    main()
