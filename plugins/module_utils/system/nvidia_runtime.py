"""How nvidia-container-runtime hands out GPUs: through its hook, or as CDI devices that the engine knows of."""

from __future__ import annotations

import contextlib

from ..formats.package_version import dotted, order
from ..formats.syntax import ParseError
from ..formats.toml import Document
from ..node import Node
from . import packages, programs

PROGRAM, PACKAGE = "nvidia-container-runtime", "nvidia-container-toolkit-base"
CONFIG = "/etc/nvidia-container-runtime/config.toml"
AUTO, LEGACY = "auto", "legacy"
_CDI_BY_DEFAULT = (1, 18)


def configured_mode(node: Node) -> str:
    with contextlib.suppress(ParseError):
        return str(Document(node.read(CONFIG) or "").get(PROGRAM, "mode") or AUTO)
    return AUTO


def has_cdi_by_default(node: Node) -> bool:
    package = packages.installed(node, PACKAGE).get(PACKAGE)
    if package:
        return order(package.version) >= order(dotted(_CDI_BY_DEFAULT))
    return programs.release(node, "nvidia-ctk") >= _CDI_BY_DEFAULT


def uses_hook(node: Node) -> bool:
    """For containers that start now. In every other mode the runtime also takes out the hook that `--gpus` put in."""
    mode = configured_mode(node)
    return mode == LEGACY or (mode == AUTO and not has_cdi_by_default(node))
