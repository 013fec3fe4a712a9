#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Raise the locked memory limit of every login."""

from __future__ import annotations

DOCUMENTATION = r"""
module: pam_memlock
short_description: Raise the locked memory limit of every login
version_added: 0.1.0
description:
  - Writes a file in C(limits.d) that sorts last, with a line for each user and group that is below C(memlock_limit).
    A line for C(*) alone would lose to theirs.
  - Never lowers a limit. If pam_limits has C(conf=), the lines go at the end of that file.
  - Adds pam_limits to the session stack of sshd if it is missing there.
author: The nodemend maintainers (!UNKNOWN)
extends_documentation_fragment: nodemend.gpu.run
"""

EXAMPLES = r"""
- name: Raise the limit for logins
  nodemend.gpu.pam_memlock:
    run: "{{ maintenance_run }}"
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

SPEC: Spec = {}


def main() -> None:
    serve_writer(SPEC, memlock.raise_logins)


if __name__ == "__main__":
    main()
