"""What apt and dnf say that they would do."""

from __future__ import annotations

import re
from typing import Dict, Optional

#: For each package that changes, the version that it gets, or None if it is removed.
Plan = Dict[str, Optional[str]]

_DNF_ARRIVING = ("Installing", "Upgrading", "Downgrading", "Reinstalling")


def of_apt(output: str) -> Plan:
    """From `apt-get --simulate`."""
    plan: Plan = dict.fromkeys(re.findall(r"^(?:Remv|Purg) (\S+)", output, re.MULTILINE))
    plan.update(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", output, re.MULTILINE))
    return plan


def of_dnf(output: str) -> Plan:
    """From the table of `dnf --assumeno`, whose rows may be wrapped."""
    plan: Plan = {}
    table = output.partition("Transaction Summary")[0]
    for verb, rows in re.findall(r"^([A-Z][a-z]+)[^\n:]*:\n((?: .*\n)+)", table, re.MULTILINE):
        if verb in (*_DNF_ARRIVING, "Removing"):
            for name in re.findall(r"^ +replacing +(\S+)\.\w+ ", rows, re.MULTILINE):
                plan.setdefault(name, None)
            for name, version in re.findall(r"^ (\S+)\s+\w+\s+(\S+-\S+)", rows, re.MULTILINE):
                plan[name] = None if verb == "Removing" else version
    return plan
