#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Keep shared memory when its owner logs out."""

from __future__ import annotations

DOCUMENTATION = r"""
module: logind_keep_ipc
short_description: Keep shared memory when its owner logs out
version_added: 0.1.0
description:
  - Sets C(RemoveIPC=no) in a drop-in of logind.conf that comes after all others.
  - Does not restart systemd-logind.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Keep shared memory after a logout
  nodemend.gpu.logind_keep_ipc:
    run: "{{ maintenance_run }}"
"""

RETURN = r"""
changes:
  description: What was changed, or in check mode would be.
  type: list
  elements: dict
  returned: success
"""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.shm.repair import keep_ipc
from ansible_collections.nodemend.gpu.plugins.module_utils.entry import Spec, serve_writer

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, keep_ipc)


if __name__ == "__main__":
    main()
