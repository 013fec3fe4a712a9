"""What `diagnose --job` asks a host: what Slurm knows of a job, what the host is called, and what it saw."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from ..node import CannotLook, Node
from ..policy import Policy
from ..survey import survey
from ..system import scheduler
from . import lookup, node_logs, output, ras, records
from .model import Job, JobId, Lookup, Owner, Statement, Witness, packed, unpacked


def look_up(node: Node, wanted: str) -> Lookup:
    try:
        return Lookup(lookup.find(node, JobId.parse(wanted)))
    except CannotLook as error:
        has_slurm, answered = not isinstance(error, records.NoSlurm), isinstance(error, lookup.NoSuchJob)
        return Lookup(None, str(error), has_slurm, answered)


def _witness(node: Node, asked: Mapping[str, Any]) -> Witness:
    job = Job(**{**asked["job"], "owner": Owner(**asked["job"]["owner"])})
    seen = Witness()
    for place, paths in asked["outputs"].items():
        seen.outputs[place] = output.to_send(job, paths, node.timeout, (output.SENT_MIB << 20) // len(asked["outputs"]))
    if asked["name"]:
        seen.logs = list(node_logs.during(node, job, asked["name"]))
        with contextlib.suppress(CannotLook):
            seen.addresses = ras.addresses(node)
    if asked["ras"]:
        seen.ras = ras.ask(job)
    return seen


def _names(node: Node, policy: Policy) -> list[str]:
    with contextlib.suppress(CannotLook):
        return [node.hostname, *(each.name for each in scheduler.slurm_nodes(node, policy))]
    return [node.hostname]


def answer(node: Node, variables: Mapping[str, Any] | None, question: str) -> dict[str, Any]:
    """For the module. The check runs no proof, which would take the GPUs."""
    policy, asked = Policy(variables), unpacked(question)
    policy.configure(node)
    if "id" in asked:
        return {"job": packed(look_up(node, asked["id"])), "is_root": node.is_root}
    if "names" in asked:
        return {"job": packed(_names(node, policy)), "is_root": node.is_root}
    told = Statement({each["job"]["id"]: _witness(node, each) for each in asked["jobs"]})
    if not asked["check"]:
        return {"job": packed(told), "is_root": node.is_root}
    checked = survey(node, policy, prove=False)
    told.sparing = [each.id for each in checked.findings if each.spares_most_jobs]
    return {"job": packed(told), "is_root": node.is_root, "node": checked.to_json()}
