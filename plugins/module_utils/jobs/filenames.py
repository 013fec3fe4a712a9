"""The files that a job's `--output` and `--error` stand for.

Slurm's own commands expand only some of a pattern's letters, and which ones depends on the release. So they are asked
for the pattern, and it is expanded here as slurmstepd does it.
"""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

#: Slurm's NO_VAL, which `%a` gives outside an array.
NO_TASK = 4294967294
_WIDEST = 10
_LETTER = re.compile(r"%%|%([0-9]{0,9})([A-Za-z])")
#: The most words that a path with spaces is taken to have, on a command line that has lost its quotes.
_WORDS_IN_PATH = 4
_OPTIONS = {"output": ("-o", "--output", "--out"), "error": ("-e", "--error", "--err")}
#: srun's options that take no value, of those that jobs use.
_SWITCH = re.compile(
    r"-[EHIklKOQsuvXZ]+|--(label|unbuffered|overlap|exact|exclusive|overcommit|kill-on-bad-exit|verbose|quiet|pty"
    r"|no-[a-z-]+|preserve-env|container-(writable|readonly|remap-root|mount-home|entrypoint))"
)


def expand(pattern: str, folder: str, values: Mapping[str, int | str]) -> list[str]:
    """The path, or two where releases differ. A number in `values` can be padded."""

    def value(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%"
        given = values.get(found[2], found[0])
        if found[2] == "J":
            return f"{values['j']:0{min(int(found[1] or 0), _WIDEST)}}{given}"
        return given if isinstance(given, str) else f"{given:0{min(int(found[1] or 0), _WIDEST)}}"

    def path(text: str) -> Iterator[str]:
        if "\\" in text:
            yield re.sub(r"\\(\\?)", r"\1", text)
            yield text.replace("\\", "")
        else:
            yield _LETTER.sub(value, text)

    paths = [posixpath.join(folder, each) for each in path(pattern)]
    inside = posixpath.join(folder, "")
    # squeue puts the working directory before a default name, and a `%` in it is then no pattern.
    if pattern.startswith(inside):
        paths += [inside + each for each in path(pattern[len(inside) :])]
    return list(dict.fromkeys(paths))


def uses(pattern: str, letters: str) -> bool:
    return "\\" not in pattern and any(found[2] and found[2] in letters for found in _LETTER.finditer(pattern))


def _values(words: Sequence[str], which: str) -> Iterator[tuple[str, int]]:
    """Each value of the option, and where the words after it start."""
    short, *long = _OPTIONS[which]
    for position, word in enumerate(words):
        name, equals, value = word.partition("=")
        if word in (short, *long) and words[position + 1 :]:
            yield words[position + 1], position + 2
        elif name in long and equals:
            yield value, position + 1
        elif word.startswith(short) and word != short:
            yield word[len(short) :], position + 1


def srun_options(line: str) -> list[str]:
    """The words before the program, whose own `-o` is not srun's."""
    words, wants_value = line.split()[1:], False
    for position, word in enumerate(words):
        if not word.startswith("-") and not wants_value:
            return words[:position]
        is_bare = "=" not in word if word.startswith("--") else word.startswith("-") and len(word) == 2
        wants_value = is_bare and not _SWITCH.fullmatch(word)
    return words


def on_command_line(words: Sequence[str], which: str) -> list[str]:
    """What the option may have been. Accounting drops the line's quotes, so a path may go on for some words."""
    found = []
    for value, after in _values(words, which):
        found.append(value)
        for word in words[after : after + _WORDS_IN_PATH - 1]:
            if word.startswith("-"):
                break
            found.append(f"{found[-1]} {word}")
    return found


def in_script(script: str, which: str) -> list[str]:
    """The option's last value among the `#SBATCH` lines, which end at the first command."""
    words: list[str] = []
    for line in script.splitlines():
        if line.startswith("#SBATCH"):
            try:
                words += shlex.split(line[len("#SBATCH") :], comments=True)
            except ValueError:
                continue
        elif line.strip() and not line.lstrip().startswith("#"):
            break
    return [value for value, _ in _values(words, which)][-1:]
