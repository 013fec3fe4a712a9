#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keep the submit host's locked memory limit out of Slurm jobs."""

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_memlock
short_description: Keep the submit host's locked memory limit out of Slurm jobs
version_added: 0.1.0
description:
  - Adds C(MEMLOCK) to C(PropagateResourceLimitsExcept), or takes it out of C(PropagateResourceLimits), in whichever
    file sets the key. Every other limit is propagated as before.
  - Refuses the cache of a configless node, and a configuration that Slurm's own parser rejects.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  activation:
    description: The steps that make the change live. The journal keeps them for an undo; this module runs none.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Stop Slurm from propagating the limit
  nodemend.gpu.slurm_memlock:
    run: "{{ maintenance_run }}"
    activation: [slurm-reconfigure]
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

SPEC: Spec = {"activation": {"type": "list", "elements": "str", "default": []}}


def main() -> None:
    serve_writer(SPEC, memlock.stop_propagation)


if __name__ == "__main__":
    main()
