"""Have Python keep the bytecode of our own code on the controller.

Ansible's loader for collections keeps none, and so would compile every check at the start of every run.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith((f"{__name__}.module_utils.", f"{__name__}.plugin_utils.")):
            return None
        spec = FileFinder(next(iter(path)), (SourceFileLoader, [".py"])).find_spec(name)
        return spec if spec and spec.loader else None


sys.meta_path.insert(0, _Finder())
