"""Which areas a job's log implicates on which hosts of the inventory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ansible_collections.nodemend.gpu.plugins.module_utils.areas import AREAS
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import site_checks
from nodemend.diagnose import diagnose
from nodemend.diagnose.model import Cause, Suspect


@dataclass
class Suspects:
    areas: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Whether the log shows a cause that no host in `areas` accounts for.
    unplaced: bool = False
    #: Whether a log, or a part of one, could not be read, or a suspect cannot be checked.
    incomplete: bool = False


def _without_domains(name: str) -> list[str]:
    return [name[:position] for position, character in enumerate(name) if character == "."]


class HostNames:
    """The inventory's names, indexed: a log and an inventory may each have thousands."""

    def __init__(self, inventory: Sequence[str]) -> None:
        self._hosts = set(inventory)
        self._longer: dict[str, list[str]] = {}
        for host in inventory:
            for short in _without_domains(host):
                self._longer.setdefault(short, []).append(host)

    def find(self, name: str) -> str | None:
        """The same name, or the only one that differs from it by a domain."""
        if name in self._hosts:
            return name
        near = [*self._longer.get(name, ()), *self._hosts.intersection(_without_domains(name))]
        return near[0] if len(near) == 1 and not near[0].replace(".", "").isdigit() else None


def _selection(cause: Cause) -> list[str]:
    """The site's checks have nothing in common, so a log points only to those with its signatures' ids."""
    return list(filter(site_checks.is_finding, cause.signatures)) if cause.area == site_checks.AREA else [cause.area]


def suspects(logs: Iterable[str], inventory: Sequence[str], chosen_by_user: bool) -> Suspects:
    """A cause that names no host applies to the whole target only if the user chose that target."""
    diagnosis, known = diagnose(list(logs)), HostNames(inventory)
    found = Suspects(incomplete=diagnosis.incomplete)
    found.notes += [f"Skipped {skipped.file}: {skipped.reason}" for skipped in diagnosis.skipped]
    if not (diagnosis.causes or any(suspect.areas for suspect in diagnosis.suspects)):
        found.notes.append("The log implicates no node. `nodemend diagnose` shows what it does say.")
    for cause in diagnosis.causes:
        found.notes.append(f"The log points to {cause.area} ({cause.confidence}): {cause.summary}")
        names = {name: known.find(name) for name in cause.hosts}
        hosts = [host for host in names.values() if host]
        if not names and chosen_by_user:
            hosts = list(inventory)
        unmatched = [name for name, host in names.items() if host is None]
        if cause.in_job:
            hosts = []
            found.notes.append(f"  No host repair can fix this. {cause.advice}")
        elif not _selection(cause):
            hosts = []
            found.notes.append("  No site check can have the id of its signature, so nothing is checked for it.")
        elif unmatched or not hosts:
            who = (
                f"Not in the target, perhaps containers or pods: {', '.join(unmatched)}"
                if names
                else "It names no host"
            )
            command = f"nodemend {'repair' if AREAS[cause.area].role else 'check'} --only {cause.area} -i ... -l ..."
            found.notes.append(f"  {who}. Choose the nodes yourself: {command}")
        found.unplaced = found.unplaced or (cause.firm and not hosts)
        for host in hosts:
            found.areas.setdefault(host, []).extend(_selection(cause))
    # A fault in the job's image shows on some host first, and no repair of that host would help.
    in_job = {cause.area for cause in diagnosis.causes if cause.in_job}
    for suspect in diagnosis.suspects:
        if areas := [area for area in suspect.areas if area not in (*in_job, site_checks.AREA)]:
            _add_suspect(found, suspect, areas, known.find(suspect.host) if suspect.host else None)
    return found


def _add_suspect(found: Suspects, suspect: Suspect, areas: list[str], host: str | None) -> None:
    found.notes.append(f"The log suspects {suspect.host or 'a host that it does not name'}: {suspect.why}")
    if host:
        found.areas[host] = list(dict.fromkeys([*found.areas.get(host, []), *areas]))
    else:
        found.notes.append("  That is not a host of the target, so it is not checked.")
        found.incomplete = True
