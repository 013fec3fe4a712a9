"""What the signatures take from the checks: the Xid table, NCCL's bugs, and the names that advice quotes."""

import re
from typing import Any

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import xid
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import bugs
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.package_version import dotted

XID_KINDS = tuple(kind.value for kind in xid.Kind)
#: Wider than the check's pattern, because DCGM and the Kubernetes device plugin quote Xids in their own words.
XID_REPORT = re.compile(r"\bXid(?: \([^)]*\): |[= ])(\d{1,4})\b", re.IGNORECASE)
#: As a signature's `nccl_bug`, this stands for every bug that `check` calls a fault.
COMMON_BUGS = "common"
#: The condition that the job's NCCL has the signature's bug.
AFFECTED = "affected"


def xid_values(line: str, kind: str) -> dict[str, str] | None:
    """The placeholders of the line's first Xid, or None if that is of another class. Empty if the line has none."""
    report = XID_REPORT.search(line)
    if not report:
        return {}
    found, meaning = xid.classify(int(report[1]), line)
    return {"xid": report[1], "xid_meaning": meaning} if found.value == kind else None


def with_bugs(entry: dict[str, Any]) -> dict[str, Any]:
    """The signature with its bug's releases and words filled in. An `affected` case is repeated for each bug."""
    name = entry["nccl_bug"]
    named = [bug for bug in bugs.BUGS if bug.name == name or (name == COMMON_BUGS and bug.common)]
    if not named:
        raise ValueError(f"nccl_bug must be one of {', '.join([COMMON_BUGS, *(bug.name for bug in bugs.BUGS)])}")
    cases = []
    for case in entry.get("cases", []):
        for bug in named if AFFECTED in case["if"] else named[:1]:
            releases = f"nccl {dotted(bug.first)}..{_last_affected(bug)}"
            conditions = [releases if condition == AFFECTED else condition for condition in case["if"]]
            cases.append(_worded(case, bug) | {"if": conditions})
    return _worded(entry, named[0]) | {"cases": cases}


def _last_affected(bug: bugs.Bug) -> str:
    """The inclusive end of its range: 2.4.5 for a fix in 2.4.6, and all of 2.26 for a fix in 2.27.0."""
    numbers = list(bug.fixed_in)
    while numbers[-1] == 0:
        numbers.pop()
    return dotted((*numbers[:-1], numbers[-1] - 1))


def _worded(verdict: dict[str, Any], bug: bugs.Bug) -> dict[str, Any]:
    advice = f"Move to NCCL {dotted(bug.fixed_in)} or later."
    if bug.workarounds:
        advice += f" Until then, set {' or '.join(bug.workarounds)}."
    words = {
        "{bug_first}": dotted(bug.first),
        "{bug_fixed_in}": dotted(bug.fixed_in),
        "{bug_symptom}": bug.symptom,
        "{bug_advice}": advice,
    }
    worded = dict(verdict)
    for key in worded.keys() & {"summary", "advice", "say"}:
        if isinstance(worded[key], list):
            worded[key] = [_worded(entry, bug) if isinstance(entry, dict) else entry for entry in worded[key]]
        elif isinstance(worded[key], str):
            for placeholder, text in words.items():
                worded[key] = worded[key].replace(placeholder, text)
    return worded
