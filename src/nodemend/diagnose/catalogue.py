"""Loads and validates the signature files. docs/signatures.md describes their format."""

import contextlib
import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from ansible_collections.nodemend.gpu.plugins.module_utils.catalogue import checked_areas
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import site_checks
from nodemend import yaml_input
from nodemend.diagnose import tables
from nodemend.diagnose.model import CONFIDENCES
from nodemend.errors import BadInput

#: Only a site's own signatures are of the area `site`.
AREAS = (*checked_areas(), site_checks.AREA)
KINDS = (*AREAS, "application", "harmless", "fallout", "error", "context")
DERIVED_FACTS = frozenset(
    {"multi_host", "single_host", "multi_gpu", "mixed_versions", "version_known", "container", "failed"}
    | {"application_error", "outlived", "after_error", "docker", "amd", "silent_peer"}
)
VERSION_RANGE = re.compile(r"nccl (?P<low>\d+(?:\.\d+)*)?(?P<range>\.\.(?P<high>\d+(?:\.\d+)*)?)?")
DESCRIBES = re.compile(r"\(\?P<(?:version|host)>")
#: The only lines of the roster that may be sampled, since their writer has announced itself before.
AFTER_A_PROCESS_STARTS = frozenset({"roster.rank", "roster.sockets", "roster.second_address"})
BUILT_IN = Path(__file__).with_name("signatures")
SITE = Path("/etc/nodemend/signatures.d")
MAX_PHRASES = 5000
#: The most characters in a phrase or a pattern.
MAX_LENGTH = 2000
MAX_PATTERN_SECONDS = 1

VERDICT_KEYS: dict[str, Any] = (
    dict.fromkeys(("as", "confidence", "summary", "runner_up"), str)
    | dict.fromkeys(("in_job", "secondary", "fatal", "blames_peer"), bool)
    | {"advice": (str, list)}
)
SIGNATURE_KEYS = (
    dict.fromkeys(("id", "match", "unless", "xid", "nccl_bug", "source"), str)
    | dict.fromkeys(("text", "shows", "cases", "examples"), list)
    | dict.fromkeys(("fallback", "last_line", "hunch"), bool)
    | VERDICT_KEYS
)


@dataclass(frozen=True)
class Advice:
    """What to do, for a job of which `conditions` hold."""

    conditions: tuple[str, ...]
    text: str


@dataclass(frozen=True)
class Verdict:
    """What a signature means, provided that `conditions` hold for the job."""

    kind: str
    confidence: str = "likely"
    summary: str = ""
    advice: str = ""
    in_job: bool = False
    secondary: bool = False
    fatal: bool = True
    conditions: tuple[str, ...] = ()
    #: Advice for a launcher, a network or a vendor. The first that fits is given in place of `advice`.
    fitted_advice: tuple[Advice, ...] = ()
    runner_up: str = ""
    blames_peer: bool = False

    @property
    def is_fault(self) -> bool:
        return self.kind in AREAS or self.kind == "application"


@dataclass(eq=False)
class Signature:
    id: str
    text: list[str]
    verdict: Verdict
    cases: list[Verdict] = field(default_factory=list)
    match: str = ""
    unless: str = ""
    shows: list[str] = field(default_factory=list)
    fallback: bool = False
    last_line: bool = False
    hunch: bool = False
    source: str = ""
    examples: list[str] = field(default_factory=list)
    site: bool = False
    #: The class of Xids that it explains, and the bug of NCCL that it shows; see `tables.py`.
    xid: str = ""
    nccl_bug: str = ""

    @cached_property
    def precedence(self) -> int:
        """Of the signatures that match one line, only those with the lowest number explain it."""
        if self.site and not self.hunch:
            return 0
        return {"fallout": 3, "error": 5}.get("error" if self.hunch else self.verdict.kind, 1) + self.fallback

    @property
    def routine(self) -> bool:
        """Whether a long log may be sampled for it: a missed repeat could not hide a node's fault."""
        plain_application_error = self.verdict.kind == "application" and not (self.match or self.xid)
        return not self.site and (self.hunch or not self.verdict.is_fault or plain_application_error)

    @cached_property
    def describes_a_process(self) -> bool:
        """Whether it gives a rank, a host or a version. A new process announces itself in other lines as well."""
        return self.id in AFTER_A_PROCESS_STARTS or (
            self.id.startswith("context.") and bool(DESCRIBES.search(self.match))
        )

    @cached_property
    def never_sampled(self) -> bool:
        """Whether it may blame a node, or is needed from every host to tell which differs."""
        compares = self.id.startswith("roster.") and not self.describes_a_process
        blames = any(case.kind in AREAS and not case.secondary for case in self.cases)
        return not self.routine or compares or blames

    @cached_property
    def same_on_any_host(self) -> bool:
        """Whether it is irrelevant who printed it. Who failed, and when, is not."""
        return self.verdict.kind in ("context", "harmless") and not (self.never_sampled or self.describes_a_process)

    @cached_property
    def is_fallout(self) -> bool:
        """Whether its writer suffers from another's failure. A launcher's report or a traceback shows less."""
        return self.verdict.kind == "fallout" and self.id != "fallout.launcher"

    @cached_property
    def names_its_host(self) -> bool:
        """Whether the message is about the host that it names, whoever wrote it."""
        return self.verdict.is_fault and not self.site and "(?P<host>" in self.match

    @cached_property
    def patterns(self) -> tuple[re.Pattern[str], re.Pattern[str] | None]:
        # Compiled on first use: a short log needs a handful of the hundreds.
        return re.compile(self.match, re.IGNORECASE), re.compile(self.unless, re.IGNORECASE) if self.unless else None

    def values(self, line: str) -> dict[str, str] | None:
        """The named groups, if this line, which holds one of `text`, is the message."""
        if self.site and (self.match or self.unless):
            with _time_limit(self.id):
                return self._values(line)
        return self._values(line)

    def _values(self, line: str) -> dict[str, str] | None:
        wanted, unwanted = self.patterns
        found = wanted.search(line)
        if not found or (unwanted and unwanted.search(line)):
            return None
        values = {name: value for name, value in found.groupdict().items() if value}
        if not self.xid:
            return values
        of_xid = tables.xid_values(line, self.xid)
        # A line with no Xid counts only if the signature's own pattern has found something in it.
        return None if of_xid is None or not (of_xid or found[0]) else values | of_xid


@contextlib.contextmanager
def _time_limit(signature: str) -> Iterator[None]:
    """A pattern such as `(a+)+$` can backtrack for years. Only a signal stops `re`, and only in the main thread."""

    def give_up(*_: object) -> None:
        raise BadInput(
            f"signature {signature}: a pattern took more than the limit of {MAX_PATTERN_SECONDS} s on one line; "
            "look for a repeat within a repeat"
        )

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_PATTERN_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def load(extra: Sequence[str] = ()) -> list[Signature]:
    """The built-in catalogue, then the site's. A later signature replaces an earlier one with its id."""
    named = [*filter(None, os.environ.get("NODEMEND_SIGNATURES", "").split(os.pathsep)), *extra]
    paths = [Path(name) for name in named]
    if SITE.is_dir():
        paths.insert(0, SITE)
    site = [file for path in paths for file in _files(path)]
    signatures = {signature.id: signature for file in _files(BUILT_IN) for signature in read(file, site=False)}
    signatures |= {signature.id: signature for file in site for signature in read(file, site=True)}
    if sum(len(signature.text) for signature in signatures.values() if signature.site) > MAX_PHRASES:
        raise BadInput(f"the site's signatures have more than the limit of {MAX_PHRASES:,} phrases")
    _check_conditions(signatures.values())
    return list(signatures.values())


def _files(path: Path) -> list[Path]:
    return sorted([*path.glob("*.yml"), *path.glob("*.yaml")]) if path.is_dir() else [path]


def read(path: Path, site: bool) -> list[Signature]:
    data = yaml_input.read(str(path))
    # The limits on input are skipped for the built-in files, because checking them would slow every start.
    entries = (yaml_input.load(str(path), data) if site else yaml.load(data, yaml_input.Loader)) or []
    if not isinstance(entries, list):
        raise BadInput(f"{path}: expected a list of signatures")
    signatures = []
    for number, entry in enumerate(entries, 1):
        try:
            signatures.append(_signature(entry, site))
        except (ValueError, OverflowError, RecursionError, re.error) as error:
            raise BadInput(f"{path}: signature {number}: {error}") from error
    return signatures


def _signature(entry: Any, site: bool) -> Signature:
    _check_keys(entry, SIGNATURE_KEYS, required=("id", "text"))
    if not all(len(text) >= 3 and text.isascii() and text.isprintable() for text in entry["text"]):
        raise ValueError("each text must be three or more ASCII characters on one line")
    if max(map(len, [*entry["text"], entry.get("match", ""), entry.get("unless", "")])) > MAX_LENGTH:
        raise ValueError(f"a text or a pattern is longer than the limit of {MAX_LENGTH:,} characters")
    for case in entry.get("cases", []):
        _check_keys(case, VERDICT_KEYS | {"if": list}, required=("if",))
    if "xid" in entry and entry["xid"] not in tables.XID_KINDS:
        raise ValueError(f"xid must be one of {', '.join(tables.XID_KINDS)}")
    if "nccl_bug" in entry:
        entry = tables.with_bugs(entry)
    verdict = _verdict(entry, Verdict(entry["id"].partition(".")[0]))
    cases = [_verdict(case, verdict) for case in entry.get("cases", [])]
    rest = {key: value for key, value in entry.items() if key not in VERDICT_KEYS and key != "cases"}
    signature = Signature(**rest, verdict=verdict, cases=cases, site=site)
    if site:
        signature.values("")  # Compiles the patterns, so that a mistake in one is reported at once.
    return signature


def _check_keys(entry: Any, types: dict[str, Any], required: Sequence[str]) -> None:
    if not isinstance(entry, dict):
        raise ValueError(f"expected keys and values, not {entry!r}")
    for key, value in entry.items():
        if key not in types:
            raise ValueError(f"unknown key {key!r}; the keys are {', '.join(types)}")
        if value is None:
            raise ValueError(f"{key} has no value")
        if not isinstance(value, types[key]):
            wanted = types[key].__name__ if types[key] in (bool, list) else "str; put it in quotes"
            raise ValueError(f"{key} must be a {wanted}")
        if types[key] is list and key != "cases" and not all(isinstance(item, str) for item in value):
            raise ValueError(f"{key} must be a list of strings; quote any that holds ': '")
    for key in required:
        if not entry.get(key):
            raise ValueError(f"{key} is missing")


def _verdict(entry: dict[str, Any], defaults: Verdict) -> Verdict:
    changes = {"kind" if key == "as" else key: entry[key] for key in VERDICT_KEYS if key in entry}
    if "advice" in entry:
        changes["advice"], changes["fitted_advice"] = _advice(entry["advice"])
    if changes.get("kind", defaults.kind) != defaults.kind:
        changes.setdefault("runner_up", "")
    verdict = replace(defaults, **changes, conditions=tuple(entry.get("if", ())))
    if verdict.kind not in KINDS:
        raise ValueError(
            f"{verdict.kind!r} is not a kind; start the id with, or set `as` to, one of {', '.join(KINDS)}"
        )
    if verdict.confidence not in CONFIDENCES:
        raise ValueError(f"confidence must be one of {', '.join(CONFIDENCES)}")
    if not verdict.summary and verdict.kind not in ("context", "error"):
        raise ValueError("summary is missing")
    area, _, why = verdict.runner_up.partition(": ")
    if verdict.runner_up and not (why and area in (*AREAS, "application")):
        raise ValueError('runner_up must be "AREA: when that is the cause", with an area or application')
    return verdict


def _advice(given: str | list[Any]) -> tuple[str, tuple[Advice, ...]]:
    """The advice for any job, and that for particular ones."""
    if isinstance(given, str):
        return given, ()
    for entry in given:
        _check_keys(entry, {"if": list, "say": str}, required=("say",))
    general = next((entry["say"] for entry in given if not entry.get("if")), "")
    return general, tuple(Advice(tuple(entry["if"]), entry["say"]) for entry in given if entry.get("if"))


def _check_conditions(signatures: Iterable[Signature]) -> None:
    """Reject a misspelt fact, which would silently never hold."""
    known = DERIVED_FACTS.union(*([signature.id, *signature.shows] for signature in signatures))
    for signature in signatures:
        advice = [each for verdict in (signature.verdict, *signature.cases) for each in verdict.fitted_advice]
        choices: list[Verdict | Advice] = [*signature.cases, *advice]
        for condition in (condition for choice in choices for condition in choice.conditions):
            fact = condition.removeprefix("not ")
            if fact not in known and not VERSION_RANGE.fullmatch(fact):
                raise BadInput(f"signature {signature.id}: no signature shows the fact {fact!r}")
