# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: slurm
short_description: Slurm's nodes, grouped by partition, feature and state
version_added: 0.1.0
author: The nodemend maintainers (!UNKNOWN)
description:
  - Reads C(scontrol show node). The name of the inventory file must end in C(slurm.yml) or C(slurm.yaml).
  - A host is named by its C(NodeHostName), as in job logs. C(ansible_host) is set if it has a C(NodeAddr) of its own.
  - The groups are C(partition_NAME), C(feature_NAME), and C(state_NAME) for the base state and each flag.
    A node with the flag C(DRAIN) is also in C(state_drained), or while it has jobs in C(state_draining).
  - A node that power saving has switched off is not C(DOWN) to Slurm. It is in C(state_powered_down), or on the way in
    C(state_powering_down) or C(state_powering_up). The groups of all of Slurm's states exist even when they are empty.
  - Each host has C(slurm_node_name), C(slurm_state), C(slurm_reason), C(slurm_partitions) and C(slurm_features).
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: Marks the file as one for this plugin.
    type: str
    required: true
    choices: [nodemend.gpu.slurm]
  scontrol:
    description: The command, as a list of words. It may reach another machine.
    type: list
    elements: str
    default: [scontrol]
  skip_powered_off:
    description: Whether to leave out the nodes that are powered down, powering down or powering up.
    type: bool
    default: false
    version_added: 0.2.0
"""

EXAMPLES = r"""
# slurm.yml, for: nodemend repair -i slurm.yml -l state_drained
plugin: nodemend.gpu.slurm
scontrol: [ssh, head01, scontrol]
skip_powered_off: true
"""

import re
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils.formats import slurm_node
from ..module_utils.node import CannotLook, Node

#: They exist even when empty, so that a pattern such as `all:!state_down` always works.
_USUAL_STATES = (
    *("idle", "mixed", "allocated", "down", "error", "unknown", "drain", "drained", "draining", "not_responding"),
    *("blocked", "cloud", "completing", "dynamic_norm", "fail", "invalid_reg", "maintenance", "planned", "reserved"),
    *("power_down", "power_up", "powered_down", "powering_down", "powering_up", "reboot_issued", "reboot_requested"),
)
#: Not POWER_DOWN, which only asks for it once the jobs have ended.
_POWERED_OFF = frozenset({"POWERED_DOWN", "POWERING_DOWN", "POWERING_UP"})
_TIMEOUT = 120


def _field(record: str, name: str) -> list[str]:
    # A reason or a comment is free text, and comes after all the fields that are read here.
    found = re.search(rf"(?<!\S){name}=(\S*)", re.split(r"\s(?:Reason|Comment|Extra)=", record)[0])
    return [word for word in found[1].split(",") if word not in ("", "(null)")] if found else []


class InventoryModule(BaseInventoryPlugin, Constructable):  # type: ignore[misc]
    NAME = "nodemend.gpu.slurm"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("slurm.yml", "slurm.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        try:
            result = Node().execute([*self.get_option("scontrol"), "--all", "show", "node"], _TIMEOUT)
        except CannotLook as error:
            raise AnsibleParserError(str(error)) from None
        if not result.ok:
            raise AnsibleParserError(f"Slurm cannot be asked for its nodes: {result.complaint}")
        for state in _USUAL_STATES:
            inventory.add_group(f"state_{state}")
        for record in re.split(r"(?m)^(?=NodeName=)", result.out)[1:]:
            self._add(record)

    def _add(self, record: str) -> None:
        (name,) = _field(record, "NodeName")
        state = slurm_node.parse(name, record)
        if state is None or state.base == "FUTURE":
            return
        drained = ["draining" if state.busy else "drained"] if "DRAIN" in state.flags else []
        states = [state.base, *sorted(state.flags)]
        kinds = {
            "state": [each.lower() for each in (*states, *drained)],
            "partition": _field(record, "Partitions"),
            "feature": _field(record, "ActiveFeatures"),
        }
        # Make the groups even if the node is skipped, so that a pattern can name a partition that is all powered off.
        names = (re.sub(r"\W", "_", f"{kind}_{word}") for kind, words in kinds.items() for word in words)
        groups = [self.inventory.add_group(name) for name in names]
        if self.get_option("skip_powered_off") and state.flags & _POWERED_OFF:
            return
        host = next(iter(_field(record, "NodeHostName")), name)
        address = next(iter(_field(record, "NodeAddr")), host)
        # A dynamic node reports its own name and address, and they go into an ssh command, so validate them.
        if not all(re.fullmatch(r"[\w:][\w.:-]*", each, re.ASCII) for each in (host, address)):
            raise AnsibleParserError(f"Slurm's node {name!r} has a host name or an address that is neither")
        variables = {
            "slurm_node_name": name,
            "slurm_state": states,
            "slurm_reason": state.reason,
            "slurm_partitions": _field(record, "Partitions"),
            "slurm_features": _field(record, "ActiveFeatures"),
            **({"ansible_host": address} if address != host else {}),
        }
        self.inventory.add_host(host)
        for key, value in variables.items():
            self.inventory.set_variable(host, key, wrap_var(value))
        for group in groups:
            self.inventory.add_child(group, host)
        strict, known = self.get_option("strict"), self.inventory.get_host(host).get_vars()
        self._set_composite_vars(self.get_option("compose"), known, host, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), known, host, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), known, host, strict)
