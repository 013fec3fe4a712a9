"""Name the cause of a failed job from its logs.

sources -> scanner -> tally -> context -> reasoning: bytes, then the lines that the catalogue knows, then what was seen
where, then the facts about the job, then the ranked causes.
"""

from collections.abc import Sequence

from nodemend.diagnose import catalogue, reasoning, sources
from nodemend.diagnose.lines import printable
from nodemend.diagnose.model import Cause, Diagnosis, Skipped
from nodemend.diagnose.scanner import Scanner
from nodemend.diagnose.tally import Tally
from nodemend.errors import BadInput

__all__ = ["Cause", "Diagnosis", "diagnose"]


def diagnose(paths: Sequence[str], signatures: Sequence[str] = ()) -> Diagnosis:
    """Diagnose one job from files, directories or `-`, with the site's `signatures` files added to the catalogue.

    Raises BadInput when nothing could be read, or past a limit. A file that fails among others is listed in `skipped`.
    """
    scanner = Scanner(catalogue.load(signatures))
    tally = Tally()
    skipped: list[Skipped] = []
    for name, chunks in sources.logs(paths, skipped.append):
        try:
            scanner.scan(name, chunks, tally)
        except sources.Unreadable as error:
            skipped.append(Skipped(name, str(error), error.lost))
    if not tally.files:
        reasons = [f"{item.file}: {item.reason}" for item in skipped]
        more = f"; and {len(reasons) - 5} more" if len(reasons) > 5 else ""
        raise BadInput(printable("; ".join(reasons[:5]) + more) or "no log was named")
    return reasoning.conclude(tally, skipped)
