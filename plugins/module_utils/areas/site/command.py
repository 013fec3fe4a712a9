"""Run the command of a site check."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from ...formats.site_checks import WITHHELD, SiteCheck
from ...formats.text import redacted
from ...node import CannotLook, Node, NotRecorded, encode

#: Seconds for an expensive check without a `timeout`.
EXPENSIVE_TIMEOUT = 1800
_KEPT_BYTES, _KEPT_LINES, _LINE_WIDTH = 32768, 40, 300
VARIABLE = "NODEMEND_SITE_CHECK"
#: The command comes through the environment, because any user can read a command line. `tail` keeps output without end
#: from filling the node's memory, so the exit code goes round it, on standard error.
_SCRIPT = (
    f'cd /; {{ (set -- "${VARIABLE}"; unset {VARIABLE}; eval "shift; $1") 2>&1; echo $? >&2; }} | tail -c {_KEPT_BYTES}'
)
#: Its name in a capture's `answers`.
_TOPIC = "site_check"


class Outcome(NamedTuple):
    code: int
    evidence: list[str]


def seconds(check: SiteCheck, command_timeout: float) -> float:
    return check.timeout or (EXPENSIVE_TIMEOUT if check.expensive else command_timeout)


def _evidence(output: str) -> list[str]:
    is_cut = len(encode(output)) >= _KEPT_BYTES
    # The first line may have lost the label by which a secret is recognised.
    whole_lines = output.partition("\n")[2] if is_cut else output
    # bash quotes the line of a syntax error.
    lines = [line for line in whole_lines.split("\n") if not (": eval: line " in line and line.endswith("'"))]
    lines = [line for line in redacted("\n".join(map(str.rstrip, lines))).split("\n") if line]
    kept = [line if len(line) <= _LINE_WIDTH else f"{line[:_LINE_WIDTH]} ..." for line in lines[-_KEPT_LINES:]]
    return ["(earlier output is left out)", *kept] if is_cut or len(lines) > _KEPT_LINES else kept


def _execute(node: Node, check: SiteCheck) -> Outcome:
    if not node.is_live:
        raise NotRecorded("the capture has no answer to this command; take a new one with the same site checks")
    limit = seconds(check, node.timeout)
    try:
        result = node.execute(["sh", "-c", _SCRIPT], limit, {VARIABLE: check.command})
    except CannotLook as error:
        raise CannotLook(str(error).replace("`sh -c`", "its command")) from None
    code = "".join(result.err.split()[-1:])
    if not (result.ok and code.isdigit()):
        raise CannotLook(f"its command gave no exit code: {result.complaint[:_LINE_WIDTH]}")
    return Outcome(int(code), _evidence(result.out))


def run(node: Node, check: SiteCheck) -> Outcome:
    """A capture holds only the exit code: nothing tells what else a site's command may print."""
    if check.command == WITHHELD:
        raise CannotLook("its command is not known here; the health program can read it only as root")
    # Enough of a digest to notice that the command was edited, and too little to confirm a guess at a password in it.
    subject = f"{check.id} {hashlib.sha256(encode(check.command)).hexdigest()[:4]}"
    evidence: list[str] = []

    def exit_code(source: Node) -> int:
        outcome = source.remember((_TOPIC, check.id, check.command), lambda: _execute(source, check))
        evidence.extend(outcome.evidence)
        return outcome.code

    return Outcome(int(node.recall(_TOPIC, subject, exit_code)), evidence)
