# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: run_to_undo
short_description: The run that a plain undo takes back
version_added: 0.2.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - The newest run that some host has not undone. While a host's history is unknown, the choice never goes further
    back than the newest run of all, which that host may still have.
positional: hosts
options:
  _input:
    description: Each host's result from M(nodemend.gpu.check) with C(plan=history).
    type: list
    elements: dict
    required: true
  hosts:
    description: The names of those hosts, in the same order.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
choice: "{{ ansible_play_hosts | map('extract', hostvars, 'history') | nodemend.gpu.run_to_undo(ansible_play_hosts) }}"
"""

RETURN = r"""
_value:
  description: The id as C(run), and a C(note) that says why an older run must wait, or is empty.
  type: dict
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ..plugin_utils import run_order


def run_to_undo(results: Iterable[Mapping[str, Any]], hosts: Iterable[str]) -> dict[str, str]:
    return run_order.choose({host: result.get("history") for host, result in zip(hosts, results)})._asdict()


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"run_to_undo": run_to_undo}
