"""GRUB's generated menu and its environment block, and a drop-in for /etc/default/grub.d."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import List, NamedTuple, Union

from . import boot_entry, cmdline, regex
from .boot_entry import Entry
from .dropin import HEADER

_SET = regex.lazy(r"""^([ \t]*)set (\w+)=(["']?)(.*)\3[ \t\r]*$""", re.MULTILINE)
_SECTION = regex.lazy(r"### (BEGIN|END) \S*/([^/\s]+) ###")


class Submenu(NamedTuple):
    id: str
    title: str
    items: Menu


Menu = List[Union[Entry, Submenu]]


class Config(NamedTuple):
    menu: Menu
    #: This system's Linux entries, to which /etc/default/grub applies. Not custom ones, or those of other systems.
    own: list[Entry]
    #: Whether the menu is filled from loader/entries at boot.
    uses_bls: bool


def environment(text: str) -> dict[str, str]:
    """The variables in grubenv."""
    return dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))


def variables(config: str, saved: Mapping[str, str]) -> dict[str, str]:
    """What the variables hold when the menu appears; `default` names the entry that boots."""
    found = {**{name: value for _, name, _, value in _SET.findall(config)}, **saved}
    defaults = [(indent, value) for indent, name, _, value in _SET.findall(config) if name == "default"]
    # The header's `set default` holds unless an unconditional one follows. An indented one is taken as conditional,
    # like RHEL's fallback after failed boots.
    header = [value for _, value in defaults if "next_entry" not in value][:1]
    choice = ["", *header, *(value for indent, value in defaults if not indent)][-1]
    return {**found, "default": saved.get("next_entry") or boot_entry.expand(choice, saved)}


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return line.split()


def _heading(line: str) -> tuple[str, str]:
    """The id and the title on a `menuentry` or `submenu` line."""
    words = [*_words(line), ""]
    ids = [after for word, after in zip(words, words[1:]) if word in ("--id", "$menuentry_id_option")]
    return (ids[0] if ids else ""), words[1]


def parse(path: str, text: str, known: Mapping[str, str], bls: Sequence[Entry] = ()) -> Config:
    """Read grub.cfg as grub-mkconfig lays it out. The entries `bls` go where it calls `blscfg`."""
    top: Menu = []
    # One item for each open brace: a submenu's items, or None inside an entry or a function.
    blocks: list[Menu | None] = [top]
    entry: Entry | None = None
    own: list[Entry] = []
    section, uses_bls = "", False
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        command, menu = (line.split() or [""])[0], blocks[-1]
        marker = _SECTION.fullmatch(line)
        if marker:
            section = marker[2] if marker[1] == "BEGIN" else ""
        elif command == "blscfg":
            top += bls
            own += bls
            uses_bls = True
        elif command == "submenu" and menu is not None:
            submenu = Submenu(*_heading(line), [])
            menu.append(submenu)
            blocks.append(submenu.items)
        elif line.endswith("{") and not line.startswith("#"):
            blocks.append(None)
            if command == "menuentry":
                entry = Entry(*_heading(line), "", (), path, number)
        elif command in ("linux", "linux16", "linuxefi") and entry and not entry.image:
            _, image, *arguments = [*_words(boot_entry.expand(line, known)), ""]
            used = [name for name in boot_entry.variables_in(line) if known.get(name)]
            entry = entry._replace(image=image, arguments=arguments[:-1], line=number, variables=used)
        elif line == "}" and len(blocks) > 1:
            blocks.pop()
            if entry and blocks[-1] is not None:
                blocks[-1].append(entry)
                if entry.image and (not section or section.startswith("10_linux")):
                    own.append(entry)
                entry = None
    return Config(top, own, uses_bls)


def chosen(menu: Menu, default: str) -> Entry | None:
    """The entry that `default` names by number, id or title, with `>` between levels. GRUB falls back on the first."""
    step, rest = (*re.split(r"(?<!>)>(?!>)", default, maxsplit=1), "")[:2]
    step = step.replace(">>", ">")
    named = (item for index, item in enumerate(menu) if step and step in (str(index), item.id, item.title))
    item = next(named, menu[0] if menu else None)
    return chosen(item.items, rest) if isinstance(item, Submenu) else item


def _removals(settings: Sequence[cmdline.Setting], any_value: Sequence[str]) -> list[str]:
    """sed commands that each take one of the settings out of a line that has a space at both ends."""

    def literal(text: str) -> str:
        return re.sub(r"[.+]", r"[\g<0>]", text)

    commands = []
    for name in dict.fromkeys(each.name for each in settings):
        key = literal(name).replace("_", "[-_]")
        values = "|".join(literal(each.value) for each in settings if each.name == name and each.value)
        if name in any_value:
            commands.append(rf"s#\s{key}(=\S*)?\s# #")
            continue
        if cmdline.Setting(name) in settings:
            commands.append(rf"s#\s{key}\s# #")
        if values:
            commands.append(rf"s#\s{key}=({values})\s# #")
        if values and name in cmdline.LISTS:
            commands += [rf"s#(\s{key}=)({values}),#\1#", rf"s#(\s{key}=\S*),({values})([,[:space:]])#\1\3#"]
    return commands


def drop_in(change: cmdline.Change) -> str:
    """Shell that makes the change to whatever the earlier files set, so that later edits to them still count."""
    any_value = [each.name for each in change.unwanted if each.value is None]
    # Remove the wanted settings too, so that each appears only once after it is added.
    removals = "".join(f"        {each}\n" for each in _removals([*change.unwanted, *change.wanted], any_value))
    added = "".join(f" {word}" for word in change.present)
    return (
        f"{HEADER}"
        f"# Adds:{added or ' nothing'}\n"
        f"# Removes: {' '.join(change.absent) or 'nothing'}\n"
        "nodemend_edit() {\n"
        "    printf ' %s \\n' \"$1\" | sed -E '\n"
        "        :again\n"
        f"{removals}"
        "        t again\n"
        "        s#\\s--\\s|\\s*$#'\"$2\"'&#\n"
        "        s#^\\s+|\\s+$##g'\n"
        "}\n"
        f'GRUB_CMDLINE_LINUX="$(nodemend_edit "$GRUB_CMDLINE_LINUX" "{added}")"\n'
        'GRUB_CMDLINE_LINUX_DEFAULT="$(nodemend_edit "$GRUB_CMDLINE_LINUX_DEFAULT" "")"\n'
    )
