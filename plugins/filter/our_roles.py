# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: our_roles
short_description: The collection's own roles in a host's plan
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - Their dry run gives the changes that are compared with a saved plan. A site's own role gives none.
options:
  _input:
    description: The C(plan) from M(nodemend.gpu.maintenance).
    type: dict
    required: true
"""

EXAMPLES = r"""
roles: "{{ begun.plan | nodemend.gpu.our_roles }}"
"""

RETURN = r"""
_value:
  description: The names of the roles, in the order in which they run.
  type: list
  elements: str
"""

from collections.abc import Callable

from ..plugin_utils.plans.work import our_roles


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"our_roles": our_roles}
