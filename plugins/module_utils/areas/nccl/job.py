"""The NCCL_* variables of a job. The `network` area judges those that choose interfaces and adapters."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...finding import Check, Finding, Judge, Remedy, Scope, Status
from ...node import Node
from ...policy import Policy
from ...system import job, nccl_env, rdma

VARIABLES = Check(
    "nccl.job",
    "This job's NCCL_* variables do what they seem to",
    "Only in a container or a job step. Lists them, and looks for a transport that was turned off and forgotten, a "
    "topology file that the image lacks, quotes that `--env-file` has kept, and a near miss of a common name.",
    scope=Scope.JOB,
)
_COMMON = (
    "SOCKET_IFNAME", "IB_HCA", "IB_DISABLE", "IB_TIMEOUT", "IB_GID_INDEX", "P2P_DISABLE", "P2P_LEVEL", "SHM_DISABLE",
    "NET_GDR_LEVEL", "TOPO_FILE", "DEBUG", "DEBUG_SUBSYS",
)  # fmt: skip
_SLOWER = {"NCCL_P2P_DISABLE": "keeps the GPUs off NVLink", "NCCL_SHM_DISABLE": "keeps the ranks off shared memory"}


class Problem(NamedTuple):
    status: Status
    what: str
    advice: str
    setting: nccl_env.Setting


def _meant(name: str) -> str | None:
    """The common name that this one misses by a letter, or by the case of its letters."""
    typed = name[len("NCCL_") :].upper()

    def shorter(word: str) -> set[str]:
        return {word[:at] + word[at + 1 :] for at in range(len(word))}

    near = (known for known in _COMMON if typed == known or typed in shorter(known) or known in shorter(typed))
    meant = next((f"NCCL_{known}" for known in near), None)
    return meant if meant != name else None


def _as_written(settings: list[nccl_env.Setting]) -> Iterator[Problem]:
    for each in settings:
        meant = _meant(each.name)
        if meant:
            yield Problem(Status.WARN, f"NCCL ignores {each.name}", f"Rename {each.name} to {meant}", each)
        elif each.value.startswith(("'", '"')) or each.value.endswith("\r"):
            what = f"NCCL reads the quotes or the carriage return in {each.name} as part of its value"
            yield Problem(Status.WARN, what, f"Write {each.name} bare: an --env-file is not read by a shell", each)


def _in_effect(node: Node, policy: Policy) -> Iterator[Problem]:
    tcp, net = nccl_env.verbs_turned_off(node), nccl_env.setting(node, "NCCL_NET")
    if tcp and rdma.demand(node, policy).certain:
        status = Status.FAULT if policy.rdma_required is True else Status.WARN
        yield Problem(status, f"{tcp.name} keeps NCCL off the RDMA fabric", f"Unset {tcp.name}", tcp)
    if net and net.value.lower() == "ib" and (tcp or not rdma.adapters(node)):
        yield Problem(Status.FAULT, "NCCL_NET=IB stops NCCL, which has no adapter to use", "Unset NCCL_NET", net)
    for name, effect in _SLOWER.items() if len(job.gpus(node)) > 1 else ():
        setting = nccl_env.setting(node, name)
        if setting and setting.number:
            yield Problem(Status.WARN, f"{name} {effect}", f"Unset {name}, unless it works around a fault", setting)
    topology = nccl_env.setting(node, "NCCL_TOPO_FILE")
    if topology and topology.value.startswith("/") and not node.exists(topology.value):
        what = "NCCL_TOPO_FILE names a file that this job does not have, so NCCL guesses the topology"
        yield Problem(Status.WARN, what, f"Mount {topology.value} from the host, or unset NCCL_TOPO_FILE", topology)


def variables(node: Node, policy: Policy) -> Finding:
    settings = [nccl_env.Setting(*each) for each in sorted(node.environ.items()) if each[0].startswith("NCCL_")]
    problems = sorted((*_in_effect(node, policy), *_as_written(settings)), key=lambda problem: -problem.status)
    evidence = list(dict.fromkeys(map(str, (*(problem.setting for problem in problems), *settings))))
    if not problems:
        summary = "nothing is amiss in this job's NCCL_* variables" if settings else "this job sets no NCCL_* variable"
        return VARIABLES.ok(summary, evidence)
    verdict = VARIABLES.fault if problems[0].status == Status.FAULT else VARIABLES.warn
    advice = Remedy(". ".join(dict.fromkeys(problem.advice for problem in problems)))
    return verdict("; ".join(problem.what for problem in problems), evidence, advice)


CHECKS: dict[Check, Judge] = {VARIABLES: variables}
