"""Runs on a node, as Python starts: keep the bytecode of the modules that arrive as sources.

Python compiles Ansible's zip files anew for every task, and nodemend's bundles too if it is not the controller's
release. The key here is the source itself, so a module runs the same code with the cache as without.
"""

import _imp
import builtins
import contextlib
import marshal
import os
import sys
import zipimport
from types import CodeType

DIRECTORY = f"/var/cache/lab-bytecode/{sys.implementation.cache_tag}-{sys.flags.optimize}"
compile_anew = builtins.compile


def cached(path: str, source: bytes) -> CodeType:
    entry = f"{DIRECTORY}/{_imp.source_hash(0, source).hex()}"
    code: CodeType
    try:
        with open(entry, "rb") as file:
            code = marshal.loads(file.read())
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    except OSError:
        code = compile_anew(source, path, "exec", dont_inherit=True)
        with contextlib.suppress(OSError):  # Only root may write.
            os.makedirs(DIRECTORY, exist_ok=True)
            with open(f"{entry}.{os.getpid()}", "wb") as partial:
                marshal.dump(code, partial)
            os.replace(partial.name, entry)
    return code


def compile_bundled(source: object, filename: object, *more: object, **options: object) -> object:
    if isinstance(source, bytes) and str(filename).startswith(("module_utils/", "modules/")):
        return cached(str(filename), source)
    return compile_anew(source, filename, *more, **options)  # type: ignore[call-overload]


zipimport._compile_source = cached  # type: ignore[attr-defined]
builtins.compile = compile_bundled  # type: ignore[assignment]
