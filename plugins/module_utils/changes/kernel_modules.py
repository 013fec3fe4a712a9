"""Load kernel modules now, and have systemd load them at every boot."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..formats.dropin import HEADER
from ..system import host, kmod
from .error import RepairError
from .writer import Writer


def load(writer: Writer, names: Sequence[str], topic: str, unload_on_undo: bool = False) -> None:
    node, wanted = writer.node, list(dict.fromkeys(map(kmod.normal, names)))
    for word in (*names, topic):
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", word, re.ASCII):
            raise RepairError(f"{word!r} is not a name: use letters, digits, dashes and underscores")
    for name in wanted:
        # modprobe would load it by name, but systemd would not at the next boot.
        ban = kmod.ban(node, name)
        if ban:
            raise RepairError(f"{name} is switched off by {ban}")

    # Write the file first: it is rolled back if a module then fails to load, whereas a loaded module would stay.
    unlisted = [name for name in wanted if not kmod.at_boot(node, name)]
    if unlisted:
        path = kmod.boot_file(topic)
        lines = [(node.read(path) or HEADER).rstrip("\n"), *unlisted]
        writer.write(path, "\n".join(lines) + "\n", f"load {', '.join(unlisted)} at boot")
    for name in [name for name in wanted if name not in host.loaded_modules(node)]:
        undo = ["modprobe", "-r", name] if unload_on_undo else []
        writer.run(["modprobe", name], f"load {name}", undo=undo, timeout=120)
