"""Build the probe: the node-side checks as one Python file that needs nothing installed."""

from __future__ import annotations

import hashlib
import pprint

from ..module_utils.policy import Policy
from . import imports

# _HEAD and _TAIL are also valid Python 2, so an old interpreter prints the version message and not a SyntaxError.
_HEAD = '''\
#!/usr/bin/env python3
# -*- coding: utf-8 -*-
# SPDX-License-Identifier: GPL-3.0-or-later
"""nodemend's checks in one file. They read the machine and change nothing.

    python3 THIS_FILE --help
    srun python3 - --format json < THIS_FILE

`nodemend probe` wrote it. SOURCES holds the modules of the nodemend.gpu collection as they are.
"""

import sys

if sys.version_info < (3, 8):
    sys.stderr.write("nodemend-probe: this is Python %d.%d, and it needs 3.8 or later\\n" % sys.version_info[:2])
    sys.exit(2)

#: Policy variables, and the output format, for when the command line does not say.
DEFAULTS = {defaults}
FORMAT = {output!r}

SOURCES = {{}}
'''

_TAIL = '''

class Importer:
    """Serves SOURCES as the package `nodemend_probe`."""

    def file(self, name):
        stem = "/".join(name.split(".")[1:])
        return stem + ".py" if stem + ".py" in SOURCES else stem + "/__init__.py"

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] != "nodemend_probe":
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self, is_package=self.file(name).endswith("/__init__.py"))

    def create_module(self, spec):
        return None

    def get_source(self, name):
        return SOURCES.get(self.file(name), "")

    def code(self, file):
        return compile(SOURCES.get(file, ""), "nodemend_probe/" + file, "exec")

    def exec_module(self, module):
        exec(self.code(self.file(module.__name__)), vars(module))
{keeping}

if __name__ == "__main__":
    # Python looks first in the working directory, or in this file's, where a job's own `json.py` may lie.
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        del sys.path[0]
    sys.dont_write_bytecode = True
    sys.meta_path.insert(0, {importer}())
    from nodemend_probe.{main} import main

    sys.exit(main(sys.argv[1:], DEFAULTS, FORMAT))
'''

_KEEPING = '''

class KeepingImporter(Importer):
    """Keeps the bytecode until the next boot, or until this file or Python changes. Only root can write there."""

    CACHE = {cache!r}
    #: Of SOURCES as built. The file may have been replaced since Python read it.
    DIGEST = {digest!r}

    def __init__(self):
        import marshal, os

        status = os.stat(__file__)
        key = ("%r\\n" % [sys.version, self.DIGEST, status.st_ino, status.st_ctime_ns]).encode()
        try:
            with open(self.CACHE, "rb") as file:
                self.kept = marshal.loads(file.read()) if file.readline() == key else None
        except (OSError, EOFError, ValueError):
            self.kept = None
        if not self.kept:
            self.kept = {{file: marshal.dumps(Importer.code(self, file)) for file in SOURCES}}
            self.keep(key + marshal.dumps(self.kept))

    def code(self, file):
        import marshal

        return marshal.loads(self.kept[file]) if file in self.kept else Importer.code(self, file)

    def keep(self, data):
        import contextlib, os, tempfile

        # Without the rights or the room, the next run compiles again.
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory(dir=os.path.dirname(self.CACHE)) as scratch:
            with open(os.open(scratch + "/new", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.write(data)
            os.rename(scratch + "/new", self.CACHE)
'''


def sources(main: str = "probe") -> dict[str, str]:
    """Only what the checks import, by its path below module_utils."""
    return {name.partition("/")[2]: text for name, text in imports.needed_by(f"module_utils/{main}.py").items()}


def literal(source: str) -> str:
    """A string literal that reads like the source itself. Only one that holds its quotes needs escapes."""
    if "'''" not in source and source.endswith("\n"):
        return f"r'''{source}'''"
    return "'''" + source.replace("\\", "\\\\").replace("'", "\\'") + "'''"


def build(policy: Policy | None = None, output: str = "table", main: str = "probe", cache: str | None = None) -> str:
    """The probe's text, with `policy` and the format `output` as its defaults. `main` is the module that runs.

    A program that is installed as a file may keep its bytecode in `cache`, a path that only root may write.
    """
    usual, given = Policy().public(), (policy or Policy()).public()
    defaults = {name: value for name, value in given.items() if value != usual[name]}
    parts = (f'\n# {"-" * 118}\nSOURCES["{name}"] = {literal(source)}\n' for name, source in sources(main).items())
    modules = "".join(parts)
    keeping = _KEEPING.format(cache=cache, digest=hashlib.sha256(modules.encode()).hexdigest()) if cache else ""
    return (
        _HEAD.format(defaults=pprint.pformat(defaults, width=100), output=output)
        + modules
        + _TAIL.format(main=main, keeping=keeping, importer="KeepingImporter" if cache else "Importer")
    )
