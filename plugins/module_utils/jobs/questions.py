"""The two questions that `diagnose --job` puts to a host: what Slurm knows of a job, and what the host saw of it."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from typing import Any

from ..node import CannotLook, Node
from ..policy import Policy
from ..survey import survey
from . import lookup, node_logs, output, ras, records
from .model import ACTIVE, Job, JobId, Lookup, Owner, Witness, packed, unpacked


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
    if asked["name"] and job.state in ACTIVE:
        with contextlib.suppress(CannotLook):
            seen.addresses = ras.addresses(node)
    if asked["ras"]:
        seen.ras = ras.ask(job)
    return seen


def answer(node: Node, variables: Mapping[str, Any] | None, question: str) -> dict[str, Any]:
    """For the module. The check runs no proof, which would take the GPUs."""
    policy, asked = Policy(variables), unpacked(question)
    policy.configure(node)
    if "id" in asked:
        return {"job": packed(look_up(node, asked["id"])), "is_root": node.is_root}
    result = {
        "job": packed({each["job"]["id"]: _witness(node, each) for each in asked["jobs"]}),
        "is_root": node.is_root,
    }
    if asked["check"]:
        result["node"] = survey(node, policy, prove=False).to_json()
    return result
