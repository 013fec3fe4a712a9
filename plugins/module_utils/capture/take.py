"""Take a capture: run the checks on a `Recorder`, read what the rules add, and see that the result replays."""

from __future__ import annotations

import contextlib
import functools
import stat
from collections.abc import Iterable
from typing import Any, Callable

from .. import catalogue
from ..finding import Finding
from ..node import CannotLook, Node, keep
from ..node.captured import CapturedNode
from ..policy import Policy
from ..survey import AREA_TIMEOUT_FACTOR, longest_site_check, side_by_side, survey
from . import publish, rules_daemons, rules_host, rules_slurm
from .anonymise import anonymised
from .recorder import Recorder

#: A stage may hold a whole survey.
_STAGE_TIMEOUT_FACTOR = AREA_TIMEOUT_FACTOR + 2
#: A capture is of the whole node, whatever a run selects or waives.
_EVERYTHING = {"nodemend_only": [], "nodemend_skip": [], "nodemend_ignore": {}, "nodemend_prove": False}


def _stage(node: Node, jobs: Iterable[Callable[[], object]], longest: float = 0) -> None:
    """What a job cannot see, or does not finish, is not recorded, and so is `unknown` to whoever checks the capture."""

    def attempt(job: Callable[[], object]) -> None:
        with contextlib.suppress(CannotLook):
            job()

    side_by_side(node, [functools.partial(attempt, job) for job in jobs], _STAGE_TIMEOUT_FACTOR, longest)


def _rules(node: Recorder) -> list[keep.Rule]:
    shared = (*rules_host.rules(node), *rules_daemons.RULES, *rules_slurm.RULES)
    listed = [*shared, *(rule for area in catalogue.AREAS.values() for rule in area.capture)]
    rules = [rule for rule in listed if not callable(rule)]

    def find(finder: keep.Finder) -> None:
        # One by one, so that those before a failure count.
        for rule in finder(node) or ():
            rules.append(rule)

    _stage(node, [functools.partial(find, finder) for finder in listed if callable(finder)])
    return list(rules)


def _policies(policy: Policy) -> list[Policy]:
    """The given one, the defaults, and those under which an area looks at more."""
    reading = {name: policy.values[name] for name in ("nodemend_command_timeout", "nodemend_slurm_conf")}
    others = [
        {**rule.variables, "nodemend_only": [area.name]}
        for area in catalogue.AREAS.values()
        for rule in area.capture
        if isinstance(rule, keep.Under)
    ]
    return [policy, *(Policy({**variables, **reading}) for variables in ({}, *others))]


def _read(node: Node, path: str) -> None:
    with contextlib.suppress(CannotLook):
        status = node.stat(path)
        # Opening a pipe would block.
        if status and stat.S_ISREG(status.st_mode):
            node.read_bytes(path)


def _read_all(node: Node, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        with contextlib.suppress(CannotLook):
            for path in node.glob(pattern):
                _read(node, path)


def _by_tree(rules: Iterable[keep.Rule]) -> Iterable[list[str]]:
    """The files to read in any case, grouped so that one hung file system does not cost the others."""
    trees: dict[tuple[str, ...], list[str]] = {}
    for rule in rules:
        if isinstance(rule, keep.File) and rule.always:
            trees.setdefault(tuple(rule.pattern.split("/")[:3]), []).append(rule.pattern)
    return trees.values()


def _differing(live: Iterable[Finding], document: dict[str, Any], policy: Policy) -> list[str]:
    replayed = {finding.id: finding.status for finding in survey(CapturedNode(document), policy).findings}
    return [finding.id for finding in live if replayed.get(finding.id) != finding.status]


def take(source: Node, policy: Policy, key: bytes | None = None) -> dict[str, Any]:
    """The capture of `source`. With a `key` it is anonymised, and captures that share the key agree on each name."""
    policy, node = Policy({**policy.once_booted().to_json(), **_EVERYTHING}), Recorder(source)
    live: list[Finding] = []
    for each in (source, node):
        policy.configure(each)
    surveys: list[Callable[[], object]] = [functools.partial(survey, node, each) for each in _policies(policy)]
    longest = longest_site_check(policy) + node.timeout
    _stage(node, [lambda: live.extend(survey(source, policy).findings), *surveys], longest)
    rules = _rules(node)
    _stage(node, [functools.partial(_read_all, node, patterns) for patterns in _by_tree(rules)])
    document = publish.document(node, rules)
    if key is not None:
        document = anonymised(document, source, key)
    return {**document, "differs": _differing(live, document, policy)}
