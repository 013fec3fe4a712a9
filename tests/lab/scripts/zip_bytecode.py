"""Runs on a node, as Python starts: keep the bytecode of what is imported from a zip file.

Ansible sends each module as a zip of sources, which Python compiles anew for every task. The key here is the source
itself, so a module runs the same code with the cache as without.
"""

import _imp
import contextlib
import marshal
import os
import sys
import zipimport
from collections.abc import Callable
from types import CodeType

DIRECTORY = f"/var/cache/lab-bytecode/{sys.implementation.cache_tag}-{sys.flags.optimize}"
compile_source: Callable[[str, bytes], CodeType] = zipimport._compile_source  # type: ignore[attr-defined]


def cached(path: str, source: bytes) -> CodeType:
    entry = f"{DIRECTORY}/{_imp.source_hash(0, source).hex()}"
    code: CodeType
    try:
        with open(entry, "rb") as file:
            code = marshal.loads(file.read())
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    except OSError:
        code = compile_source(path, source)
        with contextlib.suppress(OSError):  # Only root may write.
            os.makedirs(DIRECTORY, exist_ok=True)
            with open(f"{entry}.{os.getpid()}", "wb") as partial:
                marshal.dump(code, partial)
            os.replace(partial.name, entry)
    return code


zipimport._compile_source = cached  # type: ignore[attr-defined]
