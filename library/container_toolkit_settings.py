#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Set keys in the container toolkit's config.toml."""

from __future__ import annotations

DOCUMENTATION = r"""
module: container_toolkit_settings
short_description: Set keys in the container toolkit's config.toml
version_added: 0.1.0
description:
  - Changes only the given keys. A file that does not parse is left alone.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
options:
  settings:
    description: Keys of the C(nvidia-container-cli) table, with their values.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Let the toolkit grant devices
  nodemend.gpu.container_toolkit_settings:
    run: "{{ maintenance_run }}"
    settings:
      no-cgroups: false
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

SPEC: Spec = {"settings": {"type": "dict", "required": True}}


def main() -> None:
    serve_writer(SPEC, toolkit.configure)


if __name__ == "__main__":
    main()
