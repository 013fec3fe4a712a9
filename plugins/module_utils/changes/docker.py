"""Set keys in daemon.json, and keep every other byte of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..formats import json_file
from ..formats.engine_secrets import without_settings
from ..node import Node
from ..system import docker
from . import edits
from .error import RepairError
from .writer import Writer


def _validate(node: Node, draft: str) -> None:
    result = node.execute(("dockerd", "--validate", f"--config-file={draft}"))
    # Docker 20.10 has no --validate.
    if node.which("dockerd") and not result.ok and "unknown flag" not in result.err:
        cause = without_settings(result.complaint.rpartition(f"{draft}: ")[2])
        raise RepairError(f"dockerd rejects the new {docker.config(node).path}, so the old one stays: {cause}")


def set_options(writer: Writer, options: Mapping[tuple[str, ...], object], why: str, activation: Sequence[str]) -> bool:
    """Set each value at its keys, such as `("default-ulimits", "memlock")`, and say whether that is a change."""
    config = docker.config(writer.node)
    if config.error:
        raise RepairError(f"{config.path} is not valid JSON and is left alone: {config.error}")
    text = config.text
    for keys, value in options.items():
        if config.is_flag(keys[0]):
            raise RepairError(f"{keys[0]} is a flag on docker.service, so dockerd would refuse it in {config.path}")
        text = json_file.with_value(text, keys, value)
    with edits.noted(writer, config.path):
        return text != config.text and writer.write(
            config.path, text, why, validate=lambda draft: _validate(writer.node, draft), activation=activation
        )
