"""The lock list of dnf's versionlock plugin."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Mapping

from . import regex

# NAME-EPOCH:VERSION-RELEASE.*, yum's EPOCH:NAME-VERSION-RELEASE.*, or a hand-written NAME-VERSION*.
_LOCK = regex.lazy(r"(?:[0-9]+:)?([^#!\s]\S*?)-(?:[0-9]+:)?([0-9][^-\s]*(?:-[^-:\s]+)?)")


def parse(text: str) -> dict[str, list[str]]:
    """For each locked name, the patterns of the versions that it may have."""
    locks: dict[str, list[str]] = {}
    for match in filter(None, (_LOCK.fullmatch(line.strip()) for line in text.split("\n"))):
        locks.setdefault(match[1], []).append(match[2])
    return locks


def holds(patterns: list[str], version: str) -> bool:
    """Whether the package is kept at `version`. A second lock, or one such as `2.*`, would let it move."""
    bare = version.rpartition(":")[2]
    upstream = bare.partition("-")[0]
    exact = [re.sub(r"\.(x86_64|aarch64|ppc64le|noarch)$", "", pattern) for pattern in patterns]
    return bool(exact) and all(
        pattern.startswith(upstream) and any(fnmatch.fnmatchcase(it, pattern) for it in (upstream, bare, f"{bare}."))
        for pattern in exact
    )


def lock(text: str, versions: Mapping[str, str]) -> str:
    """`text` with each package locked to its version and to no other."""
    locks = parse(text)
    wrong = {name: version for name, version in versions.items() if not holds(locks.get(name, []), version)}
    if not wrong:
        return text
    kept = "\n".join(line for line in text.split("\n") if not wrong.keys() & parse(line).keys())
    added = (f"{name}-{'' if ':' in version else '0:'}{version}.*\n" for name, version in wrong.items())
    return kept + ("\n" if kept and not kept.endswith("\n") else "") + "".join(added)
