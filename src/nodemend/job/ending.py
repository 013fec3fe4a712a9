"""How a job ended, by Slurm's record, its output and NCCL's RAS."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import ACTIVE, LOST_A_NODE, Ras
from nodemend.diagnose.model import Cause, Evidence, Note
from nodemend.job.evidence import Case

#: Seconds without output after which a running job may be stuck, however well it began.
QUIET = 600
NODE_FAILURE = "slurmd.node_failure"
WATCHDOG = "fallout.watchdog"
_ENDED_FROM_OUTSIDE = ("TIMEOUT", "CANCELLED", "DEADLINE")
_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception)(?::|$)")
_ABOUT_COMMUNICATION = re.compile(r"nccl|cuda|gloo|dist|timeout|timed out|socket|connect|child|signal", re.IGNORECASE)


def _recorded(case: Case) -> list[Evidence]:
    return [Evidence("Slurm", 0, f"job {case.job.id} ended as {case.job.state}")]


def failed_nodes(case: Case) -> list[str]:
    return [case.names.find(node) or node for node in case.job.failed_nodes]


def causes(case: Case) -> list[Cause]:
    """Those of the logs, and a failed node. The line about that is written by another node than the one that failed."""
    if case.job.state == "COMPLETED" and not (case.own.fallout or case.own.causes or case.own.application):
        # What its nodes logged meanwhile did it no harm, and may be about another job's GPU.
        return []
    found = case.whole.causes
    if case.job.state not in LOST_A_NODE:
        return found
    logged = next((cause for cause in found if cause.area == "slurmd"), None)
    if logged and logged.firm:
        signatures = list(dict.fromkeys([*logged.signatures, NODE_FAILURE]))
        failure = replace(logged, hosts=failed_nodes(case), signatures=signatures)
    else:
        failure = Cause(
            area="slurmd",
            confidence="likely",
            summary="Slurm ended the job because a node stopped answering: it crashed, or its slurmd did",
            hosts=failed_nodes(case),
            evidence=_recorded(case),
            next="sinfo --list-reasons",
            then=None,
            advice="Read the node's console, and its kernel log from before the failure.",
            in_job=False,
            signatures=[NODE_FAILURE],
        )
    # Whatever brought the node down says more than that it went down.
    others = [cause for cause in found if cause is not logged]
    return [*(it for it in others if it.firm), failure, *(it for it in others if not it.firm)]


def application(case: Case) -> list[Note]:
    if case.job.state == "COMPLETED" and not case.own.fallout:
        return case.own.application
    if case.job.state != "OUT_OF_MEMORY":
        return case.whole.application
    summary = "The job used more of the host's memory than it had asked for, and Slurm ended it"
    recorded = Note("application.slurm_out_of_memory", summary, "Ask for more with --mem.", [], _recorded(case))
    return [recorded, *case.whole.application]


def by_its_own_error(case: Case) -> bool:
    """An exception that no signature knows is the program's own too, unless it is about reaching other ranks."""
    error = case.own.unexplained.text if case.own.unexplained else ""
    return bool(application(case) or (_EXCEPTION.search(error) and not _ABOUT_COMMUNICATION.search(error)))


def hang(case: Case, found: Sequence[Cause], ras: Ras | None) -> str | None:
    """How sure it is that the job hung with nothing to account for it, if it may have."""
    own, state = case.own, case.job.state
    if ras and ras.state in ("stuck", "moving"):
        return "likely" if ras.state == "stuck" and not by_its_own_error(case) else None
    if by_its_own_error(case) or any(cause.firm for cause in found):
        return None
    if any(note.signature == WATCHDOG for note in own.fallout):
        return "likely"
    # A job that is suspended, or whose nodes are still booting, has its reason to be silent.
    if state == "RUNNING":
        is_quiet = case.last_write is not None and time.time() - case.last_write > QUIET
        return "possible" if is_quiet or not (own.healthy or case.had_worked) else None
    if state in _ENDED_FROM_OUTSIDE and not own.healthy:
        never_got_going = bool(own.seen.nccl_versions) and not case.had_worked
        return "likely" if never_got_going else "possible"
    return None


def went_well(case: Case, is_hung: bool) -> bool:
    """So far, if it runs. A script that ignores the failure of its srun is COMPLETED too, so the output must agree."""
    has_failed = is_hung or bool(case.own.fallout) or by_its_own_error(case)
    return case.job.state in ("COMPLETED", *ACTIVE) and not has_failed
