"""What slurmctld thinks of the node."""

from __future__ import annotations

from ...finding import Check, Finding, Remedy, Status
from ...formats.slurm_node import SlurmNode
from ...maintenance import marker
from ...node import CannotLook, Node, NotRecorded
from ...policy import Policy
from ...system import scheduler, slurm

STATE = Check(
    "slurmd.state",
    "Slurm has the node in service",
    "A node can pass every other check and still get no jobs, because Slurm rejects its registration or has taken it "
    "out after a failed prolog or epilog. The check runs `scontrol show node` once; a run that skips it leaves "
    "slurmctld alone. A drain that a person or another tool has set is a warning. No repair lifts any of these.",
)
_MATCH_CONFIGURATION = "Give the node the GPUs, CPUs and memory that slurm.conf states, or correct that"
_FIND_GPUS = (
    "Mend what slurmd.gres or slurmd.order reports. If they report nothing, see what `slurmd -G` finds now: slurmd "
    "may have started before the driver, and should be ordered after it"
)
_FIND_CAUSE = "Find the cause in slurmd's log and mend it, then"


def _judged(node: Node, state: SlurmNode) -> Finding:
    evidence = [f"scontrol show node {state.name}: State={state.state}"]
    reason = state.reason or "no reason is given"
    if state.rejected:
        mend = _FIND_GPUS if state.lacks_gpus else _MATCH_CONFIGURATION
        advice = f"{mend}. Then restart slurmd, and run `{state.resume_command}`"
        return STATE.fault(f"Slurm rejects the registration of {state.name}: {reason}", evidence, Remedy(advice))
    if state.held_by_slurm:
        # A slurmd that is down has a finding of its own, and may be down on purpose.
        verdict = STATE.fault if slurm.slurmd_pid(node) else STATE.warn
        mend = "Unless slurmd.gres has a fault, the GPUs are back:" if state.lacks_gpus else _FIND_CAUSE
        advice = f"{mend} run `{state.resume_command}`"
        return verdict(f"Slurm has taken {state.name} out of service: {reason}", evidence, Remedy(advice))
    if state.ours and not node.exists(marker.PATH):
        advice = f"If the node is well, run `{state.resume_command}`"
        summary = f"{state.name} is drained with a reason of nodemend's, but no run has a record of it: {reason}"
        return STATE.fault(summary, evidence, Remedy(advice))
    if state.held:
        return STATE.warn(f"{state.name} is out of service in Slurm: {reason}", evidence)
    if state.silent and not state.awaits_registration:
        return STATE.warn(f"slurmctld gets no answer from {state.name}, and starts no jobs on it", evidence)
    return STATE.ok(f"Slurm has {state.name} in service")


def state(node: Node, policy: Policy) -> Finding:
    if policy.nodemend_scheduler not in ("auto", scheduler.SLURM):
        return STATE.skipped(f"nodemend_scheduler is {policy.nodemend_scheduler}")
    running = slurm.slurmd_pid(node)
    if not running and not slurm.config(node):
        return STATE.skipped("this node is in no Slurm cluster")
    try:
        states = scheduler.slurm_verdict(node, policy)
    except CannotLook as error:
        if isinstance(error, NotRecorded) or (running and not isinstance(error, scheduler.NoSlurmClient)):
            raise
        return STATE.skipped(str(error) if running else "slurmd is not running, and Slurm does not show this node")
    finding = max((_judged(node, each) for each in states), key=lambda each: each.status)
    # Slurm takes minutes to notice that slurmd has stopped.
    return finding if running or finding.status > Status.OK else STATE.skipped("slurmd is not running")
