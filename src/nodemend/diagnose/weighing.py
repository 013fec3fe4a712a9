"""Decides what each sighting means in its context, separates causes from their fallout, and ranks them."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from nodemend.diagnose.catalogue import AREAS, Verdict
from nodemend.diagnose.context import Context
from nodemend.diagnose.model import CONFIDENCES
from nodemend.diagnose.tally import Place, Sighting

FAILS = re.compile("error|fail|fatal", re.IGNORECASE)


@dataclass(frozen=True)
class Finding:
    sighting: Sighting
    verdict: Verdict

    @property
    def place(self) -> Place:
        return self.sighting.first

    @property
    def ends_jobs(self) -> bool:
        """Enough on its own to account for a failure."""
        verdict = self.verdict
        return verdict.is_fault and verdict.fatal and verdict.confidence != "possible"

    @property
    def is_error_in_doubt(self) -> bool:
        """An error of this rank's own, with several causes. One that a case has lowered may be a mere warning."""
        signature, verdict = self.sighting.signature, self.verdict
        in_doubt = verdict is signature.verdict and verdict.kind in AREAS and verdict.confidence == "possible"
        is_own = not (signature.hunch or verdict.blames_peer or verdict.kind == "network")
        return in_doubt and is_own and verdict.fatal and bool(FAILS.search(self.sighting.quotes[self.place].text))

    def explains(self, other: "Finding") -> bool:
        if not self.ends_jobs or self.verdict.secondary or self.verdict.kind == other.verdict.kind:
            return False
        if self.verdict.kind in AREAS or other.verdict.confidence == "possible":
            return True
        # A program that has lost its peers raises errors of its own, so those explain only what follows them.
        return self.place.file != other.place.file or self.place < other.place


def weighed(sightings: Collection[Sighting], context: Context) -> list[Finding]:
    """In the order of the log."""
    first_reading = (_judge(sighting, context) for sighting in sightings)
    # An error whose area is in doubt has still ended a rank, which its peers may then miss.
    context.add_errors(each.place for each in first_reading if each.is_error_in_doubt)
    findings = sorted((_judge(sighting, context) for sighting in sightings), key=lambda each: each.place)
    return _without_needless_hunches([_as_fallout(finding, findings) for finding in findings], context)


def _judge(sighting: Sighting, context: Context) -> Finding:
    signature = sighting.signature
    fitting = (case for case in signature.cases if all(context.holds(fact, sighting.first) for fact in case.conditions))
    return Finding(sighting, next(fitting, signature.verdict))


def _as_fallout(finding: Finding, findings: list[Finding]) -> Finding:
    """A secondary message is the cause only when nothing else accounts for it."""
    verdict = finding.verdict
    if not (verdict.secondary and verdict.is_fault and any(other.explains(finding) for other in findings)):
        return finding
    if finding.sighting.signature.verdict.kind == "context":
        return replace(finding, verdict=Verdict("context"))
    return replace(finding, verdict=Verdict("fallout", summary="This follows from the failure named above"))


def _without_needless_hunches(findings: list[Finding], context: Context) -> list[Finding]:
    """An unknown error's subject is worth naming only when no known message says more and the job did not go on."""
    known = [finding for finding in findings if not finding.sighting.signature.hunch]
    telling = [each for each in known if each.verdict.kind in AREAS or (each.ends_jobs and not each.verdict.secondary)]

    # A peer that is lost after an unknown error says less than that error does.
    if not all(each.verdict.secondary and context.holds("after_error", each.place) for each in telling):
        return known

    def is_needed(hunch: Finding) -> bool:
        comes_first = all(hunch.place < each.place and not each.ends_jobs for each in telling)
        return comes_first and not context.holds("outlived", hunch.place)

    return [each for each in findings if not each.sighting.signature.hunch or is_needed(each)]


def ranked(findings: list[Finding]) -> list[Finding]:
    """What ends a job, then what slows it, then guesses. Within a file, the first failure leads."""
    firsts: dict[int, Place] = {}
    for finding in findings:
        if finding.ends_jobs and not finding.verdict.secondary:
            firsts.setdefault(finding.place.file, finding.place)
    return sorted(
        findings,
        key=lambda each: (
            each.verdict.confidence == "possible",
            not each.verdict.fatal,
            each.verdict.secondary,
            each.place != firsts.get(each.place.file),
            CONFIDENCES.index(each.verdict.confidence),
            each.place,
        ),
    )
