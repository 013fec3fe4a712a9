"""The program that the healthcheck role installs: the checks, metrics, and a drain if told so. It never repairs."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence

from . import catalogue
from .checks.maintenance import UNFINISHED
from .finding import Status, exit_code
from .formats import prometheus
from .formats.text import shown
from .node import CannotLook, Node
from .policy import Policy
from .repair import atomic, drain, lease
from .repair.error import RepairError
from .survey import Survey, survey

#: Not the tag of a repair, so that neither lifts the other's drain.
TAG = "nodemend-health: "
#: Slurm kills its health check after 60 s, and a hung area is given six times this.
COMMAND_TIMEOUT = 7


def _worst(found: Survey) -> str:
    finding = max(found.findings, key=lambda each: each.status)
    return shown(f"{finding.id}: {finding.summary}")


def steer(node: Node, policy: Policy, found: Survey) -> list[str]:
    """Drain a broken node and resume a mended one. What is unknown changes nothing, and a repair goes first."""
    if lease.is_taken(node):
        return []
    states = [state._replace(tag=TAG) for state in drain.slurm_states(node, policy)]
    # A run's marker is no fault of the node, and an admin may have resumed it on purpose.
    own = Survey([finding for finding in found.findings if finding.id != UNFINISHED.id], found.facts)
    if own.status.broken:
        return drain.take(node, states, _worst(own))
    return drain.give_back(node, states) if found.status <= Status.WARN else []


def main(arguments: Sequence[str], defaults: Mapping[str, object], output: str = "") -> int:
    parser = argparse.ArgumentParser(prog="nodemend-health", description=__doc__)
    parser.add_argument("--drain", action="store_true", help="drain the node in Slurm while it has a fault")
    parser.add_argument("--textfile", metavar="FILE", help="write Prometheus metrics here")
    options = parser.parse_args(arguments)
    node = Node()
    policy = catalogue.policy_from({"nodemend_command_timeout": COMMAND_TIMEOUT, **defaults, "nodemend_prove": False})
    found = survey(node, policy)
    verdict = exit_code([found.status])
    if verdict:
        print(_worst(found))
    try:
        for change in steer(node, policy, found) if options.drain else ():
            print(change)
    except (CannotLook, RepairError) as error:
        print(shown(f"nodemend-health: {error}"), file=sys.stderr)
        verdict = verdict or exit_code([Status.UNKNOWN])
    if options.textfile:
        metrics = prometheus.exposition([{"name": node.hostname.partition(".")[0], **found.to_json()}], verdict)
        try:
            atomic.overwrite(node, options.textfile, f"{metrics}\n".encode(), 0o644)
        except OSError as error:
            print(f"nodemend-health: cannot write {options.textfile}: {error.strerror}", file=sys.stderr)
            verdict = verdict or exit_code([Status.UNKNOWN])
    return verdict
