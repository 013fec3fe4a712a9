"""Find the files of the collection that a module needs on a node."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

PLUGINS = Path(__file__).parent.parent
PACKAGE = "ansible_collections.nodemend.gpu.plugins"
#: Parsing these statements alone takes a fiftieth of the time of parsing their files.
_IMPORT = re.compile(rf"^ *(from (?:\.|{PACKAGE}\.)\S* import (?:\([^)]*\)|.*))", re.MULTILINE)


def _candidates(name: str, source: str) -> Iterator[str]:
    """The files that the imports of the file `name` may stand for, with the packages around them."""
    for statement in ast.parse("\n".join(_IMPORT.findall(source))).body:
        if isinstance(statement, ast.ImportFrom):
            package = name.split("/")[: -statement.level] if statement.level else []
            module = (statement.module or "").replace(f"{PACKAGE}.", "")
            for alias in statement.names:
                parts = [*package, *filter(None, module.split(".")), alias.name]
                for stem in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
                    yield from (f"{stem}.py", f"{stem}/__init__.py")


def needed_by(first: str) -> dict[str, str]:
    """The text of the file `first` and of all that it imports, by their paths below `plugins`."""
    found: dict[str, str] = {}
    seen, due = {first}, [first]
    while due:
        name = due.pop()
        if (PLUGINS / name).is_file():
            found[name] = (PLUGINS / name).read_text(encoding="utf-8")
            new = set(_candidates(name, found[name])) - seen
            seen |= new
            due += new
    return dict(sorted(found.items()))
