"""What a capture keeps of /dev/shm and logind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...formats.excerpt import WITHHELD, lines, safe, whole
from ...node import keep
from ...node.keep import Answer, Command, File, Under
from .read import NAMED_FILES


def _files(files: Sequence[Sequence[Any]]) -> list[list[Any]]:
    """Those that a finding names, and the rest of NCCL's segments by size alone."""
    named = [[safe(name), used, uid] for name, used, uid in files[:NAMED_FILES]]
    return named + [
        [f"nccl-{WITHHELD}", used, uid] for name, used, uid in files[NAMED_FILES:] if name.startswith("nccl-")
    ]


RULES: keep.Rules = (
    Answer("shm_files", _files),
    Command("busctl get-property * RemoveIPC", whole),
    File("/run/systemd/sessions/*", lines(r"^TYPE=\w+$"), always=False),
    Under({"shm_size": "1024T"}),
)
