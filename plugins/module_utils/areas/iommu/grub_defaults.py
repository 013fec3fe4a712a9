"""The kernel's arguments in /etc/default/grub, a shell script from which grub2-mkconfig makes the boot entries."""

from __future__ import annotations

import re

from ...formats import cmdline, grub, regex
from ...formats.dropin import HEADER
from ...node import Node
from ...system import boot

_ALWAYS, _NORMAL_BOOT = "GRUB_CMDLINE_LINUX", "GRUB_CMDLINE_LINUX_DEFAULT"
_LITERAL = regex.lazy(
    rf"""(?P<head>[ \t]*(?:export[ \t]+)?(?P<name>{_ALWAYS}|{_NORMAL_BOOT})=)"""
    r"""(?:"(?P<double>[^"$`\\]*)"|'(?P<single>[^']*)'|(?P<bare>[\w.,:=/@+-]*))"""
    r"(?P<tail>[ \t]*|[ \t]+#.*)",
    re.ASCII,
)
_COMMENT_OR_BLANK = regex.lazy(r"[ \t]*(#.*)?")
_ASSIGNMENT = regex.lazy(r"[ \t]*(export[ \t]+)?\w+=.*", re.ASCII)


def overridden_drop_ins(node: Node, topic: str) -> list[str]:
    """Our own earlier drop-ins, which someone's later one now comes after."""
    ours = node.glob(f"{boot.GRUB_DEFAULTS}.d/*nodemend-{topic}.cfg")
    return [path for path in ours if path != boot.drop_in_path(node, topic)]


def _is_plain(line: str) -> bool:
    """Whether what the line does to the arguments can be told without running it."""
    if _COMMENT_OR_BLANK.fullmatch(line) or _LITERAL.fullmatch(line):
        return True
    return bool(_ASSIGNMENT.fullmatch(line)) and _ALWAYS not in line


def _value(literal: re.Match[str]) -> str:
    return literal["double"] or literal["single"] or literal["bare"] or ""


def _rewritten(literal: re.Match[str], value: str) -> str:
    if value == _value(literal):
        return literal[0]
    quote = '"' if literal["single"] is None else "'"
    return f"{literal['head']}{quote}{value}{quote}{literal['tail']}"


def _ended(text: str) -> str:
    return f"{text}\n" if text and not text.endswith("\n") else text


def _edit_literals(text: str, change: cmdline.Change) -> str:
    lines = text.split("\n")
    # Of several assignments to one variable the last counts.
    last = {match["name"]: (index, match) for index, match in enumerate(map(_LITERAL.fullmatch, lines)) if match}
    in_use = [name for name in (_ALWAYS, _NORMAL_BOOT) if name in last and _value(last[name][1]).strip()]
    have = [setting for name in in_use for setting in cmdline.settings(cmdline.split(_value(last[name][1])))]
    lacking = not set(change.wanted) <= set(have)
    # An empty GRUB_CMDLINE_LINUX stays empty beside the other: once it is not, any later grubby copies it over that.
    target = in_use[0] if in_use else _ALWAYS
    for name, (index, literal) in last.items():
        lines[index] = _rewritten(literal, change.edit(_value(literal), add=lacking and name == target))
    text = "\n".join(lines)
    return f'{_ended(text)}{_ALWAYS}="{change.edit("")}"\n' if lacking and target not in last else text


def edit(text: str, topic: str, change: cmdline.Change) -> str:
    """`text` with the change made in its assignments, or where it computes them, by a block of shell at its end."""
    begin, end = f"# BEGIN nodemend {topic}\n", f"# END nodemend {topic}\n"
    text = re.sub(f"{re.escape(begin)}.*?{re.escape(end)}", "", text, flags=re.DOTALL)
    if all(map(_is_plain, text.split("\n"))):
        return _edit_literals(text, change)
    # Indented, because grubby overwrites each line that begins with GRUB_CMDLINE_LINUX.
    script = grub.drop_in(change)[len(HEADER) :].replace(f"\n{_ALWAYS}", f"\n  {_ALWAYS}")
    return f"{_ended(text)}{begin}{script}{end}"
