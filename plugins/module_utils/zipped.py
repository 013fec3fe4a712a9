"""Halve the time that a node spends compiling our code. Importing this module does it.

Ansible ships a module as a zip of sources, and Python's zip importer compiles each one twice: the first time only to
learn its file name.
"""

from __future__ import annotations

import gc
import os
import sys
import zipimport


class _Importer(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        name = fullname.rpartition(".")[2]
        return os.path.join(
            self.archive, self.prefix, f"{name}/__init__.py" if self.is_package(fullname) else f"{name}.py"
        )


_loader = globals()["__loader__"]
if isinstance(_loader, zipimport.zipimporter):
    _archive = _loader.archive

    def _hook(path: str) -> _Importer:
        if not path.startswith(_archive):
            raise ImportError(path)
        return _Importer(path)

    # Importing makes many objects and no garbage.
    gc.set_threshold(100_000)
    sys.path_hooks.insert(0, _hook)
    for _path in [path for path in sys.path_importer_cache if path.startswith(_archive)]:
        del sys.path_importer_cache[_path]
