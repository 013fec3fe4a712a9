"""The note on a node that says: nodemend took this node out of service, and has not given it back."""

from __future__ import annotations

from typing import Any

from ..node import Node
from . import atomic, store

PATH = f"{store.DIRECTORY}/maintenance.json"


def load(node: Node) -> dict[str, Any] | None:
    return store.load(node, PATH, run=str, boot_id=str, task=str, ids=list, baseline=dict)


def save(node: Node, marker: dict[str, Any]) -> None:
    store.save(node, PATH, marker, mode=0o644)


def clear(node: Node) -> None:
    atomic.remove(node.locate(PATH))
