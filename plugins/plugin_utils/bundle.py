"""One of our modules, packed for the standard input of a node's Python. It runs from memory, without Ansible's code.

Compiling is most of a check's cost on a node, so a bundle holds the controller's bytecode, the sources, or both.
"""

from __future__ import annotations

import json
import marshal
import zlib
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from typing import Any

from . import imports

#: Before its answer, a node says whether its Python can run the controller's bytecode.
SAME_PYTHON, OTHER_PYTHON = "nodemend-bundle=same", "nodemend-bundle=other"
#: The newest that Python 3.8 reads.
_MARSHAL_VERSION = 4

# This is also valid Python 2, so an old interpreter prints the version message and not a SyntaxError.
_LOADER = b"""\
packed = stdin.read()
if sys.version_info < (3, 8):
    sys.exit("nodemend needs Python 3.8 or later")
# Python looks first in the working directory, where a user's own `json.py` may lie.
sys.path[:] = filter(None, sys.path)
sys.dont_write_bytecode = True

import importlib.util, marshal, zlib

bundle = marshal.loads(packed)
is_same = bundle["magic"] == importlib.util.MAGIC_NUMBER
print("nodemend-bundle=same" if is_same else "nodemend-bundle=other")
sys.stdout.flush()
is_bytecode = is_same and bundle["bytecode"]
if not (is_bytecode or bundle["sources"]):
    sys.exit()
files, package = marshal.loads(bundle["bytecode" if is_bytecode else "sources"]), bundle["package"]


class Importer:
    def file(self, name):
        stem = name.replace(package, "").replace(".", "/")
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
launch = importlib.import_module(package + "module_utils.launch")
launch.from_bundle(bundle["module"], bundle["request"])
"""
#: For the node's Python. A bundle starts with its loader, which reads the rest.
ARGUMENTS = ("-c", f'import sys; stdin = getattr(sys.stdin, "buffer", sys.stdin); exec(stdin.read({len(_LOADER)}))')


def _packed(files: Mapping[str, bytes]) -> bytes:
    """Each file is compressed alone, so that a node unpacks only those that it comes to import."""
    return marshal.dumps({name: zlib.compress(data) for name, data in files.items()}, _MARSHAL_VERSION)


def sources(module: str) -> bytes:
    return _packed({name: text.encode() for name, text in _files(module).items()})


def bytecode(module: str) -> bytes:
    """From the controller's __pycache__, where that is up to date."""
    loaders = {name: SourceFileLoader(name, str(imports.PLUGINS / name)) for name in _files(module)}
    return _packed({name: marshal.dumps(loader.get_code(name)) for name, loader in loaders.items()})


FORMS = {"bytecode": bytecode, "sources": sources}


def _files(module: str) -> dict[str, str]:
    return imports.needed_by(f"modules/{module}.py")


def build(
    module: str,
    params: Mapping[str, Any],
    code: Mapping[str, bytes],
    check_mode: bool = False,
    diff: bool = False,
) -> bytes:
    """`params` are the module's arguments, validated and with their defaults. `code` is by the keys of `FORMS`."""
    contents = {
        "package": f"{imports.PACKAGE}.",
        "module": f"{imports.PACKAGE}.modules.{module}",
        # A value from a vault gives its plain text to `str`.
        "request": json.dumps({"params": params, "check_mode": check_mode, "diff": diff}, default=str),
        "magic": MAGIC_NUMBER,
        **{form: code.get(form, b"") for form in FORMS},
    }
    return _LOADER + marshal.dumps(contents, _MARSHAL_VERSION)


def has_started(printed: str) -> bool:
    return SAME_PYTHON in printed or OTHER_PYTHON in printed


def other_output(printed: str) -> str:
    """For an error message."""
    return printed.replace(SAME_PYTHON, "").replace(OTHER_PYTHON, "").strip()


def answer(printed: str) -> dict[str, Any] | None:
    """The module's result, among whatever else the login has printed."""
    for line in reversed(printed.split("\n")):
        try:
            # A greeting need not end its line.
            return dict(json.loads(line[line.index("{") :]))
        except (ValueError, RecursionError):
            continue
    return None
