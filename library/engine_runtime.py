#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Register the NVIDIA runtime with Docker or containerd."""

from __future__ import annotations

DOCUMENTATION = r"""
module: engine_runtime
short_description: Register the NVIDIA runtime with Docker or containerd
version_added: 0.1.0
description:
  - Adds the runtime to the engine's configuration, as its default if C(container_runtime_default) asks for that.
  - Keeps every other byte of the file, and never repeats a key that dockerd gets as a flag.
  - Neither reloads nor restarts the engine.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  engine:
    description: The engine to configure.
    type: str
    choices: [docker, containerd]
    required: true
"""

EXAMPLES = r"""
- name: Register the runtime with Docker
  nodemend.gpu.engine_runtime:
    run: "{{ maintenance_run }}"
    engine: docker
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_runtimes as runtimes
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {"engine": {"type": "str", "choices": ["docker", "containerd"], "required": True}}


def main() -> None:
    serve_writer(SPEC, runtimes.register)


if __name__ == "__main__":
    main()
