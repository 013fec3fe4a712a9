"""The program that the healthcheck role installs: the checks, metrics, and a drain if told so. It never repairs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence

from . import catalogue
from .areas.slurmd.state import STATE
from .changes import atomic
from .changes.error import RepairError
from .finding import Status, exit_code
from .formats import prometheus, site_checks, slurm_node, values
from .formats.text import redacted
from .maintenance import drain, health_drain, lease, marker, site_commands
from .node import CannotLook, Node
from .policy import Policy
from .survey import AREA_TIMEOUT_FACTOR, Survey, survey

TAG = slurm_node.HEALTH_TAG
#: Slurm kills its health check after 60 s, and a hung area is given six times this.
COMMAND_TIMEOUT = 7


def _worst(found: Survey) -> str:
    finding = max(found.findings, key=lambda each: each.status)
    return redacted(f"{finding.id}: {finding.summary}")


def steer(node: Node, policy: Policy, found: Survey, limit: int | str = health_drain.DEFAULT_LIMIT) -> list[str]:
    """Drain a broken node and resume a mended one. What is unknown changes nothing, and a repair goes first."""
    fault = health_drain.fault(found)
    if lease.is_taken(node) or not (fault or health_drain.is_well(found)):
        return []
    states = [state._replace(tag=TAG) for state in drain.slurm_states(node, policy)]
    try:
        return health_drain.take(node, states, fault, limit) if fault else health_drain.give_back(node, states)
    except drain.Withheld as reason:
        return [redacted(f"not drained: {reason}")]


def advise_nhc(node: Node, policy: Policy, found: Survey, limit: int | str) -> tuple[Status, str]:
    """`FAULT` and its text if NHC is to drain the node, or keep it drained. NHC does that, and the resume, itself."""
    if lease.is_taken(node) or node.exists(marker.PATH):
        # A repair sets no drain of its own under NHC's, and a reboot takes away the last verdict.
        if any(state.held_by_health_check for state in drain.slurm_states(node, policy)):
            return Status.FAULT, "a repair has not finished with the node"
        if lease.is_taken(node):
            return Status.OK, ""
    fault = health_drain.fault(found)
    if not fault:
        told = _worst(found) if found.status > Status.WARN else ""
        return Status.OK if health_drain.is_well(found) else Status.UNKNOWN, told
    try:
        health_drain.require_place_under_nhc(node, drain.slurm_states(node, policy), limit)
    except drain.Withheld as reason:
        return Status.OK, redacted(f"{fault}; not drained: {reason}")
    return Status.FAULT, fault


def _act(node: Node, policy: Policy, found: Survey, options: argparse.Namespace) -> Status:
    """Say what was found, drain or resume if told to, and give the status for the exit code."""
    if options.nhc:
        status, told = advise_nhc(node, policy, found, options.max_drained)
        print(told)
        return status
    if found.status > Status.WARN:
        print(_worst(found))
    if options.drain:
        for change in steer(node, policy, found, options.max_drained):
            print(change)
    return found.status


def _policy(node: Node, defaults: Mapping[str, object]) -> Policy:
    policy = catalogue.policy_from({"nodemend_command_timeout": COMMAND_TIMEOUT, **defaults, "nodemend_prove": False})
    if not policy.site_checks:
        return policy
    variables = site_checks.with_commands(policy.to_json(), site_commands.load(node))
    # A site's own time-out must not make the whole check outlast Slurm's patience.
    longest = (AREA_TIMEOUT_FACTOR - 1) * policy.nodemend_command_timeout
    for entry in variables["nodemend_site_checks"]:
        entry["timeout"] = min(entry.get("timeout", policy.nodemend_command_timeout), longest)
    return Policy(variables)


def main(arguments: Sequence[str], defaults: Mapping[str, object], output: str = "") -> int:
    parser = argparse.ArgumentParser(prog="nodemend-health", description=__doc__)
    parser.add_argument("--drain", action="store_true", help="drain the node in Slurm while it has a fault")
    parser.add_argument("--nhc", action="store_true", help="exit 1 only if NHC is to drain the node")
    parser.add_argument(
        "--max-drained",
        type=values.batch,
        default=health_drain.DEFAULT_LIMIT,
        metavar="N",
        help="how many nodes, or what percentage, the health check may have drained at once",
    )
    parser.add_argument("--textfile", metavar="FILE", help="write Prometheus metrics here")
    options = parser.parse_args(arguments)
    node = Node()
    policy = _policy(node, defaults)
    # Slurm knows its own verdict, and every node would ask for it at every interval.
    found = survey(node, catalogue.narrowed(policy, skip=[STATE.id]), verdicts_only=True)
    try:
        verdict = exit_code([_act(node, policy, found, options)])
    except (CannotLook, RepairError) as error:
        print(redacted(f"nodemend-health: {error}"), file=sys.stderr)
        # Under NHC a fault would drain the node, though the limit is not known to hold.
        verdict = exit_code([Status.UNKNOWN] if options.nhc else [Status.UNKNOWN, found.status])
    if options.textfile:
        document = {"name": node.hostname.partition(".")[0], **found.to_json()}
        metrics = prometheus.exposition([document], exit_code([found.status]) or verdict)
        try:
            atomic.overwrite(node, options.textfile, f"{metrics}\n".encode(), 0o644)
        except OSError as error:
            print(f"nodemend-health: cannot write {options.textfile}: {error.strerror}", file=sys.stderr)
            verdict = verdict or exit_code([Status.UNKNOWN])
    return verdict
