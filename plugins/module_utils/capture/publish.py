"""Turn what a `Recorder` has noted into a capture. The content of files and commands gets in only through a rule."""

from __future__ import annotations

import base64
import fnmatch
import itertools
import os
import re
import stat
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..formats.excerpt import WITHHELD, Filter, safe
from ..formats.excerpt_settings import safe_values
from ..node import Result, decode, keep
from ..node.captured import FAILURES, FORMAT, OWN_KEYS, SPECIAL_FILES, usual_mode
from .recorder import Recorder

#: The kernel makes up the times and modes of these.
_VIRTUAL = ("/sys/", "/proc/")
#: No rule keeps what these programs print, and a failure would quote it: repositories, and containers' variables.
_QUOTED_OUTPUT = re.compile(r"(?s)((?:the package lists|`docker inspect` failed): ).*")


class _FileRules:
    """A large host has a thousand rules, of which most name one file."""

    def __init__(self, rules: Iterable[keep.File]) -> None:
        self._by_path: dict[str, list[Filter]] = {}
        self._globs: list[tuple[re.Pattern[str], Filter]] = []
        for rule in rules:
            if rule.pattern == keep.literal(rule.pattern):
                self._by_path.setdefault(rule.pattern, []).append(rule.keep)
            else:
                self._globs.append((re.compile(fnmatch.translate(rule.pattern)), rule.keep))

    def filters(self, *names: str) -> list[Filter]:
        """For a file with these names. Here `*` also matches a slash."""
        found = [cut for name in names for cut in self._by_path.get(name, ())]
        return list(dict.fromkeys(found + [cut for glob, cut in self._globs if any(map(glob.match, names))]))


def _texts(node: Recorder, rules: _FileRules) -> dict[str, str]:
    excerpts: dict[str, list[str]] = {}
    for path, (real, data) in dict(node.contents).items():
        for cut in rules.filters(path, real):
            excerpts.setdefault(real, []).append(cut(decode(data)))

    def merged(texts: list[str]) -> str:
        rows = itertools.zip_longest(*(text.split("\n") for text in texts), fillvalue="")
        return "\n".join(max(row, key=len) for row in rows)

    return {real: merged(texts) for real, texts in excerpts.items()}


def _binaries(node: Recorder, rules: _FileRules) -> dict[str, str]:
    """Files of which only some bytes were read. The others are zero."""
    buffers: dict[str, bytearray] = {}
    for (path, offset), (real, data) in dict(node.slices).items():
        if rules.filters(path, real):
            buffer = buffers.setdefault(real, bytearray())
            if data:
                buffer.extend(bytes(max(0, offset - len(buffer))))
                buffer[offset : offset + len(data)] = data
    return {real: base64.b64encode(buffer).decode() for real, buffer in buffers.items()}


def _status(found: os.stat_result) -> dict[str, Any]:
    special = [name for name, kind in SPECIAL_FILES.items() if kind == stat.S_IFMT(found.st_mode)]
    status = {"uid": found.st_uid, "gid": found.st_gid, "size": found.st_size, "links": found.st_nlink}
    return {**status, "mtime": found.st_mtime, "ctime": found.st_ctime, **({"type": special[0]} if special else {})}


def _tree(node: Recorder, rules: _FileRules) -> dict[str, Any]:
    listed: dict[str, list[str]] = {}
    for directory, pattern in sorted(set(node.listings)):
        listed.setdefault(directory, []).append(pattern)
    texts, binary, entries, links = _texts(node, rules), _binaries(node, rules), dict(node.entries), dict(node.links)
    present = {path: found for path, found in entries.items() if found and path not in links}
    directories = {path for path, found in present.items() if stat.S_ISDIR(found.st_mode)}
    unread = present.keys() - directories - texts.keys() - binary.keys()
    on_disk = {path: found for path, found in present.items() if not path.startswith(_VIRTUAL)}
    return {
        "files": {**dict.fromkeys(unread, ""), **texts},
        "unread": sorted(unread),
        "binary": binary,
        "links": links,
        "directories": sorted(directories - {os.path.dirname(path) for path in (*present, *links)}),
        "absent": sorted(
            path for path, found in entries.items() if not found and "*" not in listed.get(os.path.dirname(path), ())
        ),
        "listed": listed,
        "modes": {
            path: f"{stat.S_IMODE(found.st_mode):04o}"
            for path, found in on_disk.items()
            if stat.S_IMODE(found.st_mode) != usual_mode(stat.S_IFMT(found.st_mode))
        },
        "status": {path: _status(found) for path, found in on_disk.items()},
        "filesystems": {
            path: {
                "size": found.f_blocks * found.f_frsize,
                "free": found.f_bavail * found.f_frsize,
                "inodes": found.f_files,
                "free_inodes": found.f_favail,
            }
            for path, found in dict(node.filesystems).items()
        },
    }


def _units(words: Sequence[str], result: Result) -> dict[str, dict[str, str]]:
    """What `systemctl show` said. Of a start command only the program is kept."""
    names, blocks = words[words.index("--") + 1 :], result.out.strip().split("\n\n")
    if not result.ok or len(blocks) != len(names):
        return {}
    blocks = [re.sub(r"(?m)^(ExecStart=\{ path=\S+).*", r"\1 }", block) for block in blocks]
    # A start command may run over several lines, and these are no properties.
    asked = "|".join(re.findall(r"[A-Z]\w+", " ".join(words[: words.index("--")])))
    properties = re.compile(rf"(?m)^(?!ExecStart=[^{{\n])({asked})=(.*)")
    return {name: dict(properties.findall(block)) for name, block in zip(names, blocks)}


def _commands(node: Recorder, rules: Sequence[keep.Command]) -> dict[str, Any]:
    commands: list[dict[str, Any]] = []
    units: dict[str, dict[str, str]] = {}
    for words, result in sorted(dict(node.results).items()):
        shown = _units(words, result) if words[:2] == ("systemctl", "show") else {}
        for name, properties in shown.items():
            units.setdefault(name, {}).update(properties)
        rule = next((rule for rule in rules if fnmatch.fnmatchcase(" ".join(words), rule.pattern)), None)
        if rule and not shown:
            printed = {"out": rule.keep(result.out), **({"err": rule.errors(result.err)} if result.err else {})}
            commands.append({"argv": list(words), "rc": result.rc, **printed})
    return {"commands": commands, "units": units}


def _answers(node: Recorder, rules: Iterable[keep.Answer]) -> dict[str, Any]:
    cuts = dict(rules)
    found: dict[str, Any] = {"answers": {}, "failures": {}}
    for (topic, subject), answer in dict(node.answers).items():
        kept = cuts.get(topic, safe_values)(answer)
        if topic in OWN_KEYS:
            found[topic] = kept
        else:
            found["answers"].setdefault(topic, {})[subject] = kept
    for (question, subject), error in dict(node.failures).items():
        kind = next(name for name, failure in FAILURES.items() if isinstance(error, failure))
        message = safe(_QUOTED_OUTPUT.sub(rf"\1{WITHHELD}", str(error)))
        found["failures"].setdefault(question, {})[subject] = {"kind": kind, "message": message}
    return found


def _environment(variables: Mapping[str, str], rules: Sequence[keep.Variable]) -> dict[str, str]:
    names = (name for name in variables if any(fnmatch.fnmatchcase(name, rule.pattern) for rule in rules))
    # With its name, because that is how a secret is recognised.
    return {name: safe(f"{name}={variables[name]}").partition("=")[2] for name in names}


def document(node: Recorder, rules: Sequence[keep.Rule]) -> dict[str, Any]:
    return {
        "capture": FORMAT,
        "complete": False,
        "name": node.hostname,
        "arch": node.arch,
        "kernel": node.kernel,
        "root": node.is_root,
        "python_prefix": node.python_prefix,
        "clock": node.clock()._asdict(),
        "environment": _environment(node.environ, [rule for rule in rules if isinstance(rule, keep.Variable)]),
        **_tree(node, _FileRules(rule for rule in rules if isinstance(rule, keep.File))),
        **_commands(node, [rule for rule in rules if isinstance(rule, keep.Command)]),
        **_answers(node, [rule for rule in rules if isinstance(rule, keep.Answer)]),
    }
