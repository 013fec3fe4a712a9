#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Write a node's state down in one call."""

from __future__ import annotations

DOCUMENTATION = r"""
module: capture
short_description: Save a node's state in a file on the controller
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - Writes C(NAME.json) in C(nodemend_capture_dir), for C(nodemend check --from) or a bug report.
  - It changes nothing on the node, and keeps only what an allow-list names.
  - With C(nodemend_anonymise), names, addresses, serial numbers and GUIDs are replaced, alike on all hosts of a run.
options:
  policy:
    description: The normalised variables. The action plugin fills this in.
    type: dict
  key:
    description: What the replacements derive from. The action plugin fills this in.
    type: str
  controller_boot:
    description: The boot id of the controller. The action plugin fills this in.
    type: str
    default: ""
attributes:
  check_mode:
    description: Takes the capture, and writes no file.
    support: full
"""

EXAMPLES = r"""
- name: Capture the node for a public bug report
  nodemend.gpu.capture:
  become: true
  vars:
    nodemend_capture_dir: captures
    nodemend_anonymise: true
"""

RETURN = r"""
capture:
  description: The file's C(path) on the controller and any C(caveats) about it, or an C(error).
  returned: unless a variable is wrong
  type: dict
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.capture.in_module import answer
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve

SPEC: Spec = {
    "policy": {"type": "dict"},
    "key": {"type": "str", "no_log": True},
    "controller_boot": {"type": "str", "default": ""},
}


def main() -> None:
    serve(SPEC, lambda node, params, _: answer(node, params["policy"], params["key"]))


if __name__ == "__main__":
    main()
