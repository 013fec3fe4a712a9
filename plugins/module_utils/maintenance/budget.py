"""How many nodes may be out of service at once, whichever run took them out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..finding import Disruption
from ..formats.slurm_node import SlurmNode
from ..formats.text import first_few
from ..policy import Policy
from .plan import Plan

_MAX_NAMES_SHOWN = 5


class Budget(NamedTuple):
    size: int
    #: Other nodes that the controller knows to be out, with the disruption of the work that took each out.
    #: This covers nodes that Slurm does not show as ours: those outside Slurm, and those whose reason it replaced.
    known_out: Mapping[str, str]

    @classmethod
    def standalone(cls, policy: Policy) -> Budget:
        """For a caller that does not know the fleet's size. A percentage then counts as one node."""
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
            f"nodemend has {first_few(list(out), _MAX_NAMES_SHOWN)} out of service already, and nodemend_batch allows "
            f"{self.size}; wait for that run, mend what failed, or raise --batch"
        )

    def limit(self, plan: Plan, is_out: bool) -> None:
        """Defer work that needs a drain, file writes included, if the nodes in `known_out` use up the budget.

        Restarts are deferred too, if the nodes that failed after a mere restart use it up by themselves.
        """
        out_after_restart = [
            name for name, level in self.known_out.items() if Disruption.named(level) < Disruption.DRAIN
        ]
        no_more_restarts = self.objection(sorted(out_after_restart))
        if no_more_restarts:
            plan.leave_alone(Disruption.RESTART, no_more_restarts)
        no_more_drains = self.objection(sorted(self.known_out))
        if no_more_drains and plan.level >= Disruption.DRAIN and not is_out:
            plan.leave_alone(Disruption.DRAIN, no_more_drains)
