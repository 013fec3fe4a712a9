"""One of our modules as a script for a node's standard input. It runs from memory, and needs nothing of Ansible's.

Compiling is most of a check's cost on a node, so the script holds the controller's bytecode, the sources, or both.
"""

from __future__ import annotations

import base64
import json
import marshal
import zlib
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from typing import Any

from . import imports

#: The answer of a node that cannot run the controller's bytecode, and was given no sources. It has done nothing.
WANTS_SOURCES = {"wants_sources": True}
#: The newest that Python 3.8 reads.
_MARSHAL_VERSION = 4

# This is also valid Python 2, so an old interpreter prints the version message and not a SyntaxError.
_SCRIPT = b"""\
import sys

if sys.version_info < (3, 8):
    sys.exit("nodemend needs Python 3.8 or later")
# Python looks first in the working directory, where a user's own `json.py` may lie.
sys.path[:] = filter(None, sys.path)
sys.dont_write_bytecode = True

import binascii, importlib.util, marshal, zlib

is_bytecode = importlib.util.MAGIC_NUMBER == %(magic)r and %(has_bytecode)r
packed = b"%(bytecode)s" if is_bytecode else b"%(sources)s"
if not packed:
    print(%(wants_sources)r)
    sys.exit()
files = marshal.loads(binascii.a2b_base64(packed))
del packed


class Importer:
    def file(self, name):
        stem = name.replace(%(package)r + ".", "").replace(".", "/")
        return stem + ".py" if stem + ".py" in files else stem + "/__init__.py"

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] == "ansible_collections":
            return importlib.util.spec_from_loader(name, self, is_package=self.file(name).endswith("/__init__.py"))

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        file = self.file(module.__name__)
        if file in files:
            data = zlib.decompress(files[file])
            exec(marshal.loads(data) if is_bytecode else compile(data, file, "exec"), vars(module))


sys.meta_path.insert(0, Importer())
importlib.import_module(%(package)r + ".module_utils.entry").bundled_request = %(request)r
importlib.import_module(%(package)r + ".modules." + %(module)r).main()
"""


def _packed(files: Mapping[str, bytes]) -> bytes:
    """Each file is compressed alone, so that a node unpacks only those that it comes to import."""
    compressed = {name: zlib.compress(data, 3) for name, data in files.items()}
    return base64.b64encode(marshal.dumps(compressed, _MARSHAL_VERSION))


def sources(module: str) -> bytes:
    return _packed({name: text.encode() for name, text in imports.needed_by(f"modules/{module}.py").items()})


def bytecode(module: str) -> bytes:
    """From the controller's __pycache__, where that is up to date."""
    names = imports.needed_by(f"modules/{module}.py")
    loaders = {name: SourceFileLoader(name, str(imports.PLUGINS / name)) for name in names}
    return _packed({name: marshal.dumps(loader.get_code(name)) for name, loader in loaders.items()})


def script(
    module: str,
    params: Mapping[str, Any],
    *,
    bytecode: bytes = b"",
    sources: bytes = b"",
    check_mode: bool = False,
    diff: bool = False,
) -> bytes:
    """`params` are the module's arguments, validated and with their defaults."""
    # A value from a vault gives its plain text to `str`.
    request = json.dumps({"params": params, "check_mode": check_mode, "diff": diff}, default=str)
    return _SCRIPT % {
        b"magic": MAGIC_NUMBER,
        b"has_bytecode": bool(bytecode),
        b"bytecode": bytecode,
        b"sources": sources,
        b"wants_sources": json.dumps(WANTS_SOURCES),
        b"package": imports.PACKAGE,
        b"module": str(module),
        b"request": request,
    }


def answer(printed: str) -> dict[str, Any] | None:
    """The script's result, among whatever else the login has printed."""
    for line in reversed(printed.split("\n")):
        try:
            # A greeting need not end its line.
            found = json.loads(line[line.index("{") :])
        except (ValueError, RecursionError):
            continue
        return dict(found)
    return None
