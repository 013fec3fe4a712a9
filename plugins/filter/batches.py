# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: batches
short_description: The C(serial) of a rollout
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - For each queue one canary, then batches. A batch moves in lockstep, so an idle node that shared one with a
    busy node would stay drained until the other's jobs had ended.
positional: batch
options:
  _input:
    description: The hosts of each queue, in the order of the rollout.
    type: list
    elements: list
    required: true
  batch:
    description: The most hosts in one batch, or a percentage of them all.
    type: raw
    required: true
"""

EXAMPLES = r"""
serial: "{{ [groups.idle, groups.busy] | nodemend.gpu.batches('25%') }}"
"""

RETURN = r"""
_value:
  description: The size of each batch.
  type: list
  elements: int
"""

from collections.abc import Callable, Iterable, Sized

from ansible.utils.helpers import pct_to_int


def batches(queues: Iterable[Sized], batch: int | str) -> list[int]:
    lengths = [len(queue) for queue in queues]
    most = pct_to_int(batch, sum(lengths))
    sizes: list[int] = []
    for length in lengths:
        if length:
            sizes.append(1)  # The canary.
            sizes += [min(most, length - done) for done in range(1, length, most)]
    return sizes


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"batches": batches}
