"""The kernel's command line, split as the kernel splits it, and edits to it that keep everything else."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import regex

#: What follows this word goes to init.
END = "--"
#: Parameters whose value is a list of independent options, so that `iommu=force,nopt` holds two settings.
LISTS = ("iommu", "intel_iommu", "amd_iommu")

_WORD = regex.lazy(r'(?:[^\s"]|"[^"]*(?:"|\Z))+', re.ASCII)
#: Nothing in such a word is special to the shell, to GRUB or to a boot entry.
_PLAIN = regex.lazy(r"\w[\w.-]*(=[\w.,:=/@+-]+)?", re.ASCII)


class Setting(NamedTuple):
    #: With underscores: the kernel takes a dash in a name for one.
    name: str
    value: str | None = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


def split(text: str) -> list[str]:
    """The words as they are written, those for init included."""
    return _WORD.findall(text)


def for_kernel(words: Sequence[str]) -> Sequence[str]:
    return words[: words.index(END)] if END in words else words


def settings(words: Sequence[str]) -> list[Setting]:
    """What the kernel reads from the words, in order."""
    found: list[Setting] = []
    for word in for_kernel(words):
        name, equals, value = word.replace('"', "").partition("=")
        name = name.replace("-", "_")
        options = value.split(",") if name in LISTS else [value]
        found += [Setting(name, option if equals else None) for option in options]
    return found


def value_of(words: Sequence[str], name: str) -> str | None:
    return next((each.value for each in reversed(settings(words)) if each.name == name), None)


class Change:
    """Arguments to have and not to have. A bare name in `absent` stands for all its values that are not `present`."""

    def __init__(self, present: Iterable[str] = (), absent: Iterable[str] = ()) -> None:
        self.present, self.absent = list(dict.fromkeys(present)), list(dict.fromkeys(absent))
        for word in (*self.present, *self.absent):
            if not _PLAIN.fullmatch(word):
                raise ValueError(f"{word!r} is not NAME or NAME=VALUE made of letters, digits and _.,:=/@+-")
        self.wanted, self.unwanted = settings(self.present), settings(self.absent)
        for setting in self.wanted:
            if setting in self.unwanted:
                raise ValueError(f"{setting} cannot be both present and absent")

    def _rejects(self, setting: Setting) -> bool:
        return setting not in self.wanted and (setting in self.unwanted or Setting(setting.name) in self.unwanted)

    def shortfall(self, words: Sequence[str]) -> list[str]:
        """How the words fall short, such as `lacks iommu=pt`. Empty if they do not."""
        have = settings(words)
        lacking = [f"lacks {each}" for each in self.wanted if each not in have]
        return lacking + [f"has {each}" for each in have if self._rejects(each)]

    def trimmed(self, word: str) -> str:
        """The word less its unwanted settings; empty if nothing is left."""
        held = settings([word])
        kept = [each for each in held if not self._rejects(each)]
        if kept == held:
            return word
        return str(Setting(kept[0].name, ",".join(each.value or "" for each in kept))) if kept else ""

    def edit(self, text: str, add: bool = True) -> str:
        """The command line after the change, with its spacing as it was."""
        words = list(_WORD.finditer(text))
        words = words[: len(for_kernel([word.group() for word in words]))]
        have = settings(split(text))
        missing = [word for word in self.present if add and not set(settings([word])) <= set(have)]
        edited, end = "", 0
        for word in words:
            kept = self.trimmed(word.group())
            if kept:
                edited += text[end : word.start()] + kept
            end = word.end()
        # A quote that is never closed would swallow whatever came after it.
        pieces = [*missing, edited] if edited.count('"') % 2 else [edited, *missing]
        gap = " " if missing and not words and text[:1].strip() else ""
        edited = " ".join(filter(None, pieces)) + gap + text[end:]
        return edited if text[:1].isspace() else edited.lstrip(" \t")

    def others(self, words: Sequence[str]) -> set[Setting]:
        """The settings that this change neither adds nor removes."""
        return {each for each in settings(words) if each not in self.wanted and not self._rejects(each)}
