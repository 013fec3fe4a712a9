"""How long the controller waits for a module on a connection that is alive.

The node bounds each of its own waits. These limits are for what happens before our code runs there, such as a login
that hangs, so each is well above the longest that the node may rightly take.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils.areas.site import command
from ..module_utils.policy import Policy

#: For a shell command that has nothing to wait for, and for a module's way to the node and back.
ROUND_TRIP = 120
#: A survey and a plan, and the three proofs, as multiples of nodemend_command_timeout.
_CHECK_FACTOR, _PROOFS_FACTOR = 16, 72
#: The three stages of a capture.
_CAPTURE_FACTOR = 32
#: A job's output and the node's logs, and the two questions to NCCL's RAS port.
_JOB_FACTOR, _RAS = 16, 120
#: A step of the fabric test, apart from its traffic.
_FABRIC_FACTOR = 5
#: A step may wait 15 minutes for one that a dead run left at work, and surveys the node several times.
_STEP, _SURVEYS_IN_STEP = 1800, 4
#: Several package transactions of an hour each, or the site's commands.
_WORK = 8 * 3600
_STEPS_WITHOUT_WORK = ("begin", "drain", "release")


def _policy(args: Mapping[str, Any]) -> Policy:
    run = (args.get("after") or args).get("run") or args
    return Policy(run.get("policy"))


def _of_site_checks(policy: Policy) -> tuple[float, float]:
    """What the site's own time-outs add: the longest of those that run side by side, and all the expensive ones."""
    checks = policy.site_checks.values()
    longest = max((check.timeout or 0 for check in checks if not check.expensive), default=0)
    return longest, sum(command.seconds(check, 0) for check in checks if check.expensive)


def of_module(name: str, args: Mapping[str, Any]) -> float:
    """Seconds for one call of the module `name`."""
    try:
        policy = _policy(args)
    except (AttributeError, TypeError, ValueError):
        policy = Policy()  # The module will say what is wrong with its arguments.
    factor = _CHECK_FACTOR + (_PROOFS_FACTOR if policy.nodemend_prove else 0)
    longest, expensive = _of_site_checks(policy)
    check = policy.nodemend_command_timeout * factor + longest + (expensive if policy.nodemend_prove else 0)
    if name == "nodemend.gpu.check":
        return ROUND_TRIP + check
    if name == "nodemend.gpu.capture":
        return ROUND_TRIP + policy.nodemend_command_timeout * _CAPTURE_FACTOR + longest
    if name == "nodemend.gpu.job":
        return ROUND_TRIP + policy.nodemend_command_timeout * (_CHECK_FACTOR + _JOB_FACTOR) + _RAS + longest
    if name == "nodemend.gpu.fabric":
        # The listeners of the other nodes are waiting, so a node that hangs is given up soon.
        return policy.nodemend_command_timeout * _FABRIC_FACTOR + int(args.get("seconds", 0))
    step = _STEP + _SURVEYS_IN_STEP * check
    work = _WORK + expensive + policy.nodemend_settle_timeout
    return step if args.get("step") in _STEPS_WITHOUT_WORK else step + work
