"""What a capture keeps of Fabric Manager."""

from __future__ import annotations

from ...formats.excerpt import safe, whole
from ...node import keep
from ...node.keep import Command
from .read import PROGRAM, UNIT

RULES: keep.Rules = (Command(f"{PROGRAM} --version", whole), Command(f"journalctl * -u {UNIT}.service", safe))
