"""How many nodes may be out of service at once, whichever run took them out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..finding import Disruption
from ..formats.slurm_node import SlurmNode
from ..formats.text import first_few
from ..policy import Policy
from .plan import Plan

_NAMED = 5


class Budget(NamedTuple):
    size: int
    #: Other nodes that the controller knows to be out, with the disruption of the work that took each out.
    #: They include those that Slurm cannot tell of: outside Slurm, or with a reason that it has replaced.
    known_out: Mapping[str, str]

    @classmethod
    def alone(cls, policy: Policy) -> Budget:
        """For a caller that knows no fleet, of which a percentage could be taken."""
        return cls(policy.nodemend_batch if isinstance(policy.nodemend_batch, int) else 1, {})

    def others_out(self, cluster: Sequence[SlurmNode], own: Sequence[SlurmNode]) -> list[str]:
        """One name for each host, other than this one, that a run has taken out and not given back."""
        own_hosts = {state.host for state in own}
        in_slurm = {
            state.host: state.name
            for state in cluster
            if state.host not in own_hosts and (state.ours or (state.held and state.name in self.known_out))
        }
        elsewhere = set(self.known_out) - {state.name for state in cluster}
        return sorted({*in_slurm.values(), *elsewhere})

    def objection(self, out: Sequence[str]) -> str | None:
        if len(out) < self.size:
            return None
        return (
            f"nodemend has {first_few(list(out), _NAMED)} out of service already, and nodemend_batch allows "
            f"{self.size}; wait for that run, mend what failed, or raise --batch"
        )

    def limit(self, plan: Plan, is_out: bool) -> None:
        """Leave a node wholly alone where the controller knows already that there is no room.

        Restarts are held back too, once restarts alone have cost as many nodes as may be out.
        """
        lost_to_restarts = [name for name, its in self.known_out.items() if Disruption.named(its) < Disruption.DRAIN]
        no_more_restarts = self.objection(sorted(lost_to_restarts))
        if no_more_restarts:
            plan.leave_alone(Disruption.RESTART, no_more_restarts)
        no_more_drains = self.objection(sorted(self.known_out))
        if no_more_drains and plan.level >= Disruption.DRAIN and not is_out:
            plan.leave_alone(Disruption.DRAIN, no_more_drains)
