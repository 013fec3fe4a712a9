"""What a capture keeps of NCCL's settings and of the packages that bring it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...formats.excerpt import WITHHELD, lines, safe
from ...node import Node, keep
from ...node.keep import File
from ...system import nccl_env, packages
from . import read as nccl


def _setting(line: str) -> str:
    """NCCL sets any variable that its file names, so it may hold those of other programs."""
    name, equals, _ = line.partition("=")
    if re.match(r"[\ufeff\s]*(?:export\s+)?(?:NCCL|UCX|FI|OFI|CUDA)_", name):
        return safe(re.sub(r"(=.*?(?:#|\s\w+=)).+", rf"\1{WITHHELD}", line))
    return f"{name}={WITHHELD}" if equals and re.fullmatch(r"[\ufeff\w\s]+", name) else ""


def _files(node: Node) -> Iterator[keep.Rule]:
    yield from (File(keep.literal(path), lines(r"(?s).+", _setting)) for path in nccl_env.files(node))
    nccl.driver_branch(node)


RULES: keep.Rules = (
    _files,
    File("*/nvidia_nccl_cu*.dist-info/RECORD", lines(r".*libnccl\.so.*"), always=False),
    File(f"{packages.DPKG}/info/libnccl*list", lines(r".*libnccl\.so.*")),
)
