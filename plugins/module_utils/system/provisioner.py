"""Who boots nodes from an image, and its commands for what the image's tree does not hold."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from ..node import Node

WAREWULF, XCAT, BCM = "Warewulf", "xCAT", "Base Command Manager"
#: The place of a tree, with the image's name; and a file that the provisioner puts in it.
_SIGNS = {
    WAREWULF: (r".*/chroots/([^/]+)/rootfs", "/etc/warewulf"),
    XCAT: (r".*/rootimg()", "/opt/xcat"),
    BCM: (r"/cm/images/([^/]+)", "/cm/local/apps/cmd"),
}
_SOURCES = {
    WAREWULF: "An overlay hides a file of the same path, and `wwctl image import` drops the change",
    XCAT: "`genimage` drops the change unless the osimage's pkglist and postinstall have it",
    BCM: "CMDaemon overwrites the files that it manages",
}


class Provisioner(NamedTuple):
    name: str
    #: The image's name there, or a word to be replaced by it.
    image: str = "IMAGE"

    def setting_arguments(self, arguments: Sequence[str]) -> str:
        words = " ".join(arguments)
        if self.name == WAREWULF:
            return f"`wwctl profile set PROFILE --kernelargs {shlex.quote(','.join(['PRESENT_ARGS', *arguments]))}`"
        if self.name == XCAT:
            return f"`chdef -t osimage -o {self.image} addkcmdline='PRESENT_ARGS {words}'`, then `nodeset`"
        return f"""`cmsh -c 'softwareimage use {self.image}; append kernelparameters " {words}"; commit'`"""

    @property
    def publishing(self) -> str:
        command = {
            WAREWULF: f"wwctl image build {self.image}",
            XCAT: f"packimage {self.image}",
            BCM: "cmsh -c 'device imageupdate -c CATEGORY -w'",
        }[self.name]
        return f"Publish the image with `{command}`, and reboot its nodes. {_SOURCES[self.name]}"


def of(node: Node) -> Provisioner | None:
    for name, (place, _) in _SIGNS.items():
        found = re.fullmatch(place, node.image or "")
        if found:
            # The name goes into a command that someone will paste.
            return Provisioner(name, found[1]) if re.fullmatch(r"\w[\w.+-]*", found[1]) else Provisioner(name)
    return next((Provisioner(name) for name, (_, file) in _SIGNS.items() if node.exists(file)), None)


def setting_arguments(node: Node, arguments: Sequence[str]) -> str:
    """The command of the image's provisioner, or if that is not known, of each."""
    known = of(node)
    candidates = [known] if known else map(Provisioner, _SIGNS)
    return "; ".join(f"with {each.name}, {each.setting_arguments(arguments)}" for each in candidates)


def publishing(node: Node) -> str:
    known = of(node)
    return known.publishing if known else "Nodes get the change once the image is packed again and they boot from it"


def is_locked(node: Node) -> bool:
    """Warewulf does not change an image that has a file `readonly` beside its tree."""
    directory, name = os.path.split(node.image or "")
    return name == "rootfs" and node.machine.exists(f"{directory}/readonly")
