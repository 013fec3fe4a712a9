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

#: The maintenance role puts each host here that it leaves out of service.
LEFT_OUT = "nodemend_left_out"
LOCK = "~/.ansible/nodemend-drain.lock"
#: Seconds. A host that hangs with the lock must not stop the others, and the recount after a drain still holds.
_LOCK_WAIT = 120


def size(policy: Policy, variables: Mapping[str, Any]) -> int:
    """A percentage is of the hosts that a rollout has work for, or else of the play's."""
    with_work = variables["groups"].get(f"nodemend_{variables.get('__nodemend_task')}")
    return int(pct_to_int(policy.nodemend_batch, len(with_work or variables["ansible_play_hosts_all"])))


def known(policy: Policy, variables: Mapping[str, Any]) -> Budget:
    """With the other hosts that this run has tried and left out."""
    out: dict[str, str] = {}
    for name in variables["groups"].get(LEFT_OUT, ()):
        if name != variables["inventory_hostname"]:
            out.update(variables["hostvars"][name]["__maintenance_verdict"]["left_out"])
    return Budget(size(policy, variables), out)


def _plans_a_drain(name: str, variables: Mapping[str, Any]) -> bool:
    return bool(variables["hostvars"][name].get("__maintenance_begin", {}).get("plan", {}).get("drain"))


def draining_in_batch(variables: Mapping[str, Any]) -> list[str]:
    """Only in lockstep does every host have its plan by now."""
    return [name for name in variables["ansible_play_batch"] if _plans_a_drain(name, variables)]


def with_hosts_ahead(budget: Budget, variables: Mapping[str, Any]) -> Budget:
    """Without a scheduler nothing tells a node of the rest of its batch, so the places go by the batch's order."""
    batch = draining_in_batch(variables)
    ahead = batch[: batch.index(variables["inventory_hostname"])] if variables["inventory_hostname"] in batch else []
    return budget._replace(known_out={**budget.known_out, **dict.fromkeys(ahead, "drain")})


@contextlib.contextmanager
def one_at_a_time() -> Iterator[None]:
    """Keep this user's runs, and the hosts of one batch, from counting and draining at the same moment."""
    path = os.path.expanduser(LOCK)
    with contextlib.ExitStack() as stack:
        # A read-only home leaves only the recount.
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
