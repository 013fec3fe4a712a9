"""Weigh what a job's logs say against Slurm's record, NCCL's RAS and the nodes as they are now."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Ras
from nodemend.diagnose.catalogue import Signature
from nodemend.diagnose.model import Note, Suspect
from nodemend.job import ending, fit
from nodemend.job.evidence import Case
from nodemend.job.live import Judged, Live, as_causes, hosts_of


@dataclass
class Verdict:
    case: Case
    causes: list[Judged]
    suspects: list[Suspect]
    application: list[Note]
    notes: list[str]
    hung: bool
    went_well: bool


def _best_view(views: Iterable[Ras]) -> Ras | None:
    """A node that is cut off sees all the others as missing, so the view with the fewest missing is believed."""
    ordered = sorted(views, key=lambda view: (view.state == "silent", view.missing, view.state != "moving"))
    if not ordered:
        return None
    best = ordered[0]
    rivals = [view for view in ordered[1:] if view.missing == best.missing > 0]
    if any({it.address for it in view.laggards}.isdisjoint(it.address for it in best.laggards) for view in rivals):
        return Ras("stuck", "the job's nodes cannot reach each other, and each side misses as many ranks")
    return best


def _about_ras(case: Case, ras: Ras | None) -> list[str]:
    if ras:
        return [f"NCCL's RAS{' could not be asked' if ras.state == 'silent' else ''}: {ras.summary}."]
    if case.job.state == "RUNNING" and not case.has_target:
        return ["With -i, or on one of the job's nodes, NCCL is asked which ranks are missing or behind."]
    return []


def _suspects(case: Case, ras: Ras | None) -> list[Suspect]:
    """Slurm's, then NCCL's, then those of the logs."""
    lost = f"Slurm ended the job as {case.job.state} when this node failed"
    found = [Suspect(node, None, None, lost, ("hardware", "slurmd")) for node in ending.failed_nodes(case)]
    for each in ras.laggards if ras else ():
        found.append(Suspect(each.address, each.rank, None if each.gpu is None else f"GPU {each.gpu}", each.why))
    found += case.whole.suspects
    # The nodes have said whose an address is.
    return [replace(each, host=case.names.find(each.host or each.address or "") or each.host or None) for each in found]


def _other_readings(case: Case, live: Live, judged: Judged) -> Iterator[Judged]:
    """Faults of another area that give the same lines as a cause that was not confirmed."""
    cause, other = judged.cause, judged.cause.runner_up
    lead_in = f"This fault gives the same lines as one of {cause.area}"
    if judged.on_a_path:
        faults = live.faults(case.names.all, lambda it: it["id"] in fit.CUTS_A_PATH)
        yield from as_causes(faults, cause.confidence, lead_in)
    # A firm cause that is gone has mostly been repaired, which does not make another fault the cause.
    if other and not cause.firm and not judged.faults:
        faults = live.faults(judged.nodes, lambda it: it["area"] == other.area and it["id"] in fit.STOPS_A_NODE)
        yield from as_causes(faults, "possible", lead_in)


def _unnamed_causes(case: Case, live: Live, judged: Sequence[Judged], hang: str | None) -> Iterator[Judged]:
    """Live faults that no line names, but that fit what happened."""

    def can_hang(finding: fit.Finding) -> bool:
        return fit.can_hang_a_job(finding, len(case.job.nodes), case.had_worked)

    if hang:
        lead_in = "The job stopped without naming a cause, and this fault can do that"
        yield from as_causes(live.faults(case.names.all, can_hang), hang, lead_in)
    of_failed_nodes = live.faults(ending.failed_nodes(case), lambda it: it["area"] == "hardware" and can_hang(it))
    yield from as_causes(of_failed_nodes, "likely", "The node that failed has this fault")
    for each in judged:
        if (each.on_a_path or not each.faults) and not each.cause.in_job:
            yield from _other_readings(case, live, each)
    if not any(each.cause.firm or each.faults for each in judged):
        for suspect in case.whole.suspects:
            faults = live.faults([case.names.find(suspect.host or "") or ""], can_hang)
            suspected = [fault for fault in faults if fault.finding["area"] in suspect.areas]
            yield from as_causes(suspected, "possible", "The logs point at this node, and it has this fault")


def _ranked(causes: Iterable[Judged], suspects: Sequence[Suspect]) -> list[Judged]:
    """What stands leads, and what is refuted comes last. Among like causes the log's order holds."""
    suspected = {each.host for each in suspects}

    def order(judged: Judged) -> tuple[bool, ...]:
        cause = judged.cause
        says_only_that_a_node_failed = ending.NODE_FAILURE in cause.signatures
        # A guess that the nodes confirm beats "a peer could not be reached", but no line that names a fault.
        is_firm = cause.firm and not (judged.on_a_path and not judged.faults)
        spares_the_suspects = bool(suspected) and not cause.signatures and suspected.isdisjoint(cause.hosts)
        return (
            not cause.stands,
            cause.live == "refuted",
            not is_firm,
            says_only_that_a_node_failed,
            cause.live != "confirmed",
            spares_the_suspects,
        )

    return sorted(causes, key=order)


def _confirmed_first(case: Case, causes: Sequence[Judged], suspects: Sequence[Suspect]) -> list[Suspect]:
    """A fault that all of several nodes have makes none of them the odd one out."""
    confirmed: dict[str, Suspect] = {}
    for each in causes:
        if len(case.names.all) == 1 or not set(case.names.all) <= set(hosts_of(each.faults)):
            for host, finding in each.faults:
                why = f"it has the fault {finding['id']} now"
                confirmed.setdefault(host, Suspect(host, None, None, why, (finding["area"],)))
    first = []
    for host, suspect in confirmed.items():
        first += [replace(it, why=f"{it.why}; {suspect.why}") for it in suspects if it.host == host] or [suspect]
    return [*first, *(each for each in suspects if each.host not in confirmed)]


def judge(case: Case, signatures: Sequence[Signature]) -> Verdict:
    ras = _best_view(case.ras.values())
    logged, suspects = ending.causes(case), _suspects(case, ras)
    hang = ending.hang(case, logged, ras)
    went_well = ending.went_well(case, bool(hang))
    # Any old fault would confirm a guess about a job that needs no explaining.
    is_accounted_for = went_well or ending.by_its_own_error(case)

    live = Live(case, suspects, signatures)
    judged = [
        live.tried(cause) if case.has_target and (cause.firm or not is_accounted_for) else live.untried(cause)
        for cause in logged
    ]
    by_area = {each.cause.area: each for each in judged}
    for each in () if is_accounted_for else _unnamed_causes(case, live, judged, hang):
        known = by_area.get(each.cause.area)
        if known is None or not (known.faults or known.cause.firm):
            by_area[each.cause.area] = each
    causes = _ranked(by_area.values(), suspects)
    suspects = _confirmed_first(case, causes, suspects)
    return Verdict(case, causes, suspects, ending.application(case), _about_ras(case, ras), bool(hang), went_well)
