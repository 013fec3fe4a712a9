"""Kernel modules: whether one can be loaded, and what loads it at boot. Names are spelt with underscores."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..formats import cmdline
from ..node import NOT_FOUND, Node, remembered
from . import boot, systemd

_TOPS = ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")


class Loading(NamedTuple):
    """What `modprobe` would do."""

    #: Why the module cannot or should not be loaded, or None.
    obstacle: str | None
    #: The modules that it would insert, dependencies first.
    modules: list[str]


def normal(name: str) -> str:
    return name.replace("-", "_")


def boot_file(topic: str) -> str:
    return f"/etc/modules-load.d/nodemend-{topic}.conf"


def _lines(node: Node, paths: list[str]) -> Iterator[tuple[str, list[str]]]:
    for path in paths:
        for number, line in enumerate((node.read(path) or "").split("\n"), 1):
            if line.split():
                yield f"{path}:{number} {line.strip()}", line.split()


def _kernel_arguments(node: Node) -> tuple[str, Sequence[str]]:
    """Their source, and the words. Those of a builder or an installer are not the ones that its product boots with."""
    if node.has_booted or node.image:
        return "/proc/cmdline", boot.running_arguments(node)
    loader = boot.loader(node)
    return "the boot entry has", loader.default.arguments if loader and loader.default else []


def _on_command_line(node: Node, name: str, *parameters: str) -> str | None:
    source, arguments = _kernel_arguments(node)
    for setting in cmdline.settings(arguments):
        if setting.name in parameters and name in normal(setting.value or "").split(","):
            return f"{source} {setting}"
    return None


def ban(node: Node, name: str) -> str | None:
    """The line with which someone has switched the module off."""
    for source, words in _lines(node, systemd.drop_ins(node, [f"{top}/modprobe.d" for top in _TOPS])):
        if len(words) > 1 and normal(words[1]) == name:
            disarmed = words[0] == "install" and os.path.basename("".join(words[2:3])) in ("true", "false")
            if words[0] == "blacklist" or disarmed or (words[0], words[2:]) == ("alias", ["off"]):
                return source
    return _on_command_line(node, name, "module_blacklist", "modprobe.blacklist")


def at_boot(node: Node, name: str) -> str | None:
    """The line that has systemd load the module at boot."""
    files = systemd.drop_ins(node, [f"{top}/modules-load.d" for top in _TOPS])
    listed = (source for source, words in _lines(node, [*files, "/etc/modules"]) if normal(words[0]) == name)
    return next(listed, None) or _on_command_line(node, name, "modules_load", "rd.modules_load")


def _from_index(node: Node, name: str) -> Loading:
    """For the kernel of the next boot. A system without a kernel of its own gets the modules along with one."""
    top = f"/lib/modules/{node.kernel}"
    index = f"{node.read(f'{top}/modules.dep') or ''}\n{node.read(f'{top}/modules.builtin') or ''}"
    # Debian names NVIDIA's modules after their package, and gives them the usual names as aliases.
    spelt = name.replace("_", "[-_]").replace("nvidia[-_]", r"nvidia[-_](?:[\w-]+-)?")
    line = re.search(rf"^(?:\S*/)?{spelt}\.ko\S*(.*)$", index, re.MULTILINE)
    if line is None:
        return Loading(f"kernel {node.kernel} has no module {name}" if node.kernel else None, [])
    return Loading(None, [*map(normal, reversed(re.findall(r"([\w-]+)\.ko", line[1]))), name])


@remembered
def loading(node: Node, name: str) -> Loading:
    banned = ban(node, name)
    if banned:
        return Loading(f"{name} is switched off by {banned}", [])
    if not node.has_booted:
        return _from_index(node, name)
    result = node.run("modprobe", "--show-depends", name)
    if result.rc == NOT_FOUND:
        return Loading("modprobe is not installed", [])
    if not result.ok:
        return Loading(f"the running kernel has no module {name}", [])
    return Loading(None, [normal(each) for each in re.findall(r"^insmod \S*/([\w-]+)\.ko", result.out, re.MULTILINE)])
