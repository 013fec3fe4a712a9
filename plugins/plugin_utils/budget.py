"""The controller's share of the budget: its size, the hosts of this run that are out, and the order of their drains."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.utils.helpers import pct_to_int

from ..module_utils.maintenance.budget import Budget
from ..module_utils.policy import Policy

#: The group to which the maintenance role adds each host that it leaves out of service.
LEFT_OUT = "nodemend_left_out"
LOCK = "~/.ansible/nodemend-drain.lock"
#: Seconds. After that a host goes on without the lock, whose holder may hang. The recount after a drain still applies.
_LOCK_WAIT = 120


def size(policy: Policy, variables: Mapping[str, Any]) -> int:
    """A percentage is of the hosts that a rollout has work for, or else of the play's."""
    with_work = variables["groups"].get(f"nodemend_{variables.get('__nodemend_task')}")
    return int(pct_to_int(policy.nodemend_batch, len(with_work or variables["ansible_play_hosts_all"])))


def known(policy: Policy, variables: Mapping[str, Any]) -> Budget:
    """The budget, with the other hosts that this run has left out of service."""
    out: dict[str, str] = {}
    for name in variables["groups"].get(LEFT_OUT, ()):
        if name != variables["inventory_hostname"]:
            out.update(variables["hostvars"][name]["__maintenance_verdict"]["left_out"])
    return Budget(size(policy, variables), out)


def _plans_a_drain(name: str, variables: Mapping[str, Any]) -> bool:
    return bool(variables["hostvars"][name].get("__maintenance_begin", {}).get("plan", {}).get("drain"))


def draining_in_batch(variables: Mapping[str, Any]) -> list[str]:
    """The hosts that plan a drain. Only under the linear strategy does every host have its plan by now."""
    return [name for name in variables["ansible_play_batch"] if _plans_a_drain(name, variables)]


def with_hosts_ahead(budget: Budget, variables: Mapping[str, Any]) -> Budget:
    """Count the hosts before this one in its batch as out: without a scheduler, a node cannot see their drains."""
    batch = draining_in_batch(variables)
    ahead = batch[: batch.index(variables["inventory_hostname"])] if variables["inventory_hostname"] in batch else []
    return budget._replace(known_out={**budget.known_out, **dict.fromkeys(ahead, "drain")})


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """Keep this user's runs, and the hosts of one batch, from counting and draining at the same moment."""
    path = os.path.expanduser(LOCK)
    with contextlib.ExitStack() as stack:
        # If the home is read-only, go on without the lock and rely on the recount after the drain.
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            _wait_for(stack.enter_context(open(path, "a")).fileno())
        yield


def _wait_for(descriptor: int) -> None:
    deadline = time.monotonic() + _LOCK_WAIT
    while time.monotonic() < deadline:
        with contextlib.suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.1)
    return None
