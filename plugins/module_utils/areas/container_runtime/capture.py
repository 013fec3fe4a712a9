"""What a capture keeps of the container toolkit, CDI specs and the loader's path."""

from __future__ import annotations

import re

from ...formats.excerpt import lines, whole
from ...formats.excerpt_settings import toml_settings
from ...node import Node, keep
from ...node.keep import Command, File, Under
from ...system import cuda_stub
from . import cdi, engines
from . import read_toolkit as toolkit

_SETTINGS = toml_settings(
    *((toolkit.CLI, key) for key in ("no-cgroups", "ldconfig")),
    (toolkit.RUNTIME, "mode"),
    ("features", "allow-ldconfig-from-container"),
)
_LOADER_PATH = lines(r"^[^#]*")
_EXPORTED_PATH = lines(
    r"^[^#]*\bLD_LIBRARY_PATH=[^\s;#]*",
    lambda line: "; ".join(re.findall(r"(?:export )?LD_LIBRARY_PATH=[^\s;&|]*", line)),
)


def _spec(text: str) -> str:
    """A spec can also set variables in containers, so only its kind and its files are kept."""
    lines = (
        ", ".join(f"{key}: {value}" for key in ("kind", "hostPath") for _, value in cdi.values(line, key))
        for line in text.split("\n")
    )
    return "\n".join(lines)


def _loader_files(node: Node) -> list[keep.Rule]:
    return [File(keep.literal(path), _LOADER_PATH) for path in cuda_stub.loader_files(node)]


RULES: keep.Rules = (
    File(toolkit.CONFIG, _SETTINGS),
    *(Command(f"{program} --version", whole) for program in (toolkit.CTK, toolkit.CLI)),
    Command(f"stat --format=* {toolkit.CONFIG_DIRECTORY}", whole),
    *(File(f"{top}/*.{kind}", _spec) for top in (cdi.STATIC, cdi.DYNAMIC) for kind in ("json", "yaml")),
    _loader_files,
    *(File(pattern, _EXPORTED_PATH) for pattern in ("/etc/environment", "/etc/profile.d/*.sh")),
    Under({"container_runtime_engines": list(engines.NAMES), "container_runtime_default": True}),
)
