import importlib
import re

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import regex
from ansible_collections.nodemend.gpu.plugins.plugin_utils import imports


def test_it_compiles_once_at_its_first_use(monkeypatch):
    compiled, compile_now = [], re.compile
    monkeypatch.setattr(re, "compile", lambda *arguments: compiled.append(arguments) or compile_now(*arguments))
    pattern = regex.lazy("^gpu([0-9]+)", re.IGNORECASE)
    assert compiled == []
    assert ([pattern.match(name)[1] for name in ("GPU1", "gpu2")], len(compiled)) == (["1", "2"], 1)


def test_every_one_of_the_checks_compiles():
    names = (name.removesuffix(".py").removesuffix("/__init__") for name in imports.needed_by("modules/check.py"))
    modules = [importlib.import_module(f"{imports.PACKAGE}.{name.replace('/', '.')}") for name in names]
    patterns = [value for module in modules for value in vars(module).values() if isinstance(value, regex._Lazy)]
    assert len([pattern for pattern in patterns if pattern.groups >= 0]) > 50
