"""Name the cause of a failed job from its logs.

sources -> scanner -> tally -> weighing and suspects -> reasoning: bytes, then the lines that the catalogue knows, then
what was seen where, then the ranked causes and the hosts at the other end, then the diagnosis.
"""

from collections.abc import Iterable, Sequence

from nodemend.diagnose import catalogue, reasoning, sources
from nodemend.diagnose.context import Context
from nodemend.diagnose.lines import printable
from nodemend.diagnose.model import Cause, Diagnosis, Skipped
from nodemend.diagnose.scanner import Scanner
from nodemend.diagnose.tally import Tally
from nodemend.errors import BadInput

__all__ = ["Cause", "Diagnosis", "Reading", "diagnose"]


class Reading:
    """The logs of one job, as they are added."""

    def __init__(self, signatures: list[catalogue.Signature]) -> None:
        self._scanner, self._tally = Scanner(signatures), Tally()
        self.skipped: list[Skipped] = []

    @property
    def files(self) -> list[str]:
        """Those that gave any text."""
        return list(self._tally.files)

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        try:
            self._scanner.scan(name, chunks, self._tally)
        except sources.Unreadable as error:
            self.skipped.append(Skipped(name, str(error), error.lost))

    def add_paths(self, paths: Sequence[str]) -> None:
        for name, chunks in sources.logs(paths, self.skipped.append):
            self.add(name, chunks)

    def shows(self, fact: str) -> bool:
        return Context(self._tally).holds(fact)

    def conclude(self) -> Diagnosis:
        return reasoning.conclude(self._tally, list(self.skipped))


def diagnose(paths: Sequence[str], signatures: Sequence[str] = ()) -> Diagnosis:
    """Diagnose one job from files, directories or `-`, with the site's `signatures` files added to the catalogue.

    Raises BadInput when nothing could be read, or past a limit. A file that fails among others is listed in `skipped`.
    """
    reading = Reading(catalogue.load(signatures))
    reading.add_paths(paths)
    if not reading.files:
        reasons = [f"{item.file}: {item.reason}" for item in reading.skipped]
        more = f"; and {len(reasons) - 5} more" if len(reasons) > 5 else ""
        raise BadInput(printable("; ".join(reasons[:5]) + more) or "no log was named")
    return reading.conclude()
