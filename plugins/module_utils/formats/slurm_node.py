"""The output of `scontrol show node`."""

from __future__ import annotations

import re
from typing import NamedTuple

#: Slurm appends to a reason, so ours is known by how it starts.
TAG = "nodemend: "


class SlurmNode(NamedTuple):
    name: str
    base: str
    flags: frozenset[str]
    reason: str
    #: The tag of whoever is asking.
    tag: str = TAG

    @property
    def held(self) -> bool:
        """Whether no new job can start here."""
        return self.base == "DOWN" or bool(self.flags & {"DRAIN", "FAIL"})

    @property
    def ours(self) -> bool:
        return self.held and self.reason.startswith(self.tag)

    @property
    def theirs(self) -> bool:
        """Whether someone else holds it. Slurm's own note on a silent slurmd is nobody's decision."""
        silent = self.reason == "Not responding" and not self.flags & {"DRAIN", "FAIL"}
        return not self.ours and (self.rebooting or (self.held and not silent))

    @property
    def rebooting(self) -> bool:
        """Whether someone has queued `scontrol reboot`, which our resume would cancel."""
        return "REBOOT_REQUESTED" in self.flags

    @property
    def busy(self) -> bool:
        """Slurm calls a node drained while jobs are still completing."""
        return self.base in ("ALLOCATED", "MIXED") or "COMPLETING" in self.flags


def parse(name: str, text: str) -> SlurmNode | None:
    state = re.search(r"^\s*State=(\S+)", text, re.MULTILINE)
    if not state:
        return None
    # Up to 20.11 a part may end in one of sinfo's suffix characters.
    base, *flags = (part.rstrip("*~#!%$@^-") for part in state[1].split("+"))
    reason = re.search(r"^\s*Reason=(.*?)(?: \[[^\[\]\n]*@[^\[\]\n]*\])?[ \t]*$", text, re.MULTILINE)
    return SlurmNode(name, base, frozenset([*flags, *({base} & {"COMPLETING"})]), reason[1] if reason else "")
