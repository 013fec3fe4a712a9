"""Write a file of Slurm's configuration, if Slurm's own parser accepts the result."""

from __future__ import annotations

from collections.abc import Sequence

from ..system import slurm
from . import edits
from .error import RepairError
from .writer import Writer


def write(writer: Writer, path: str, text: str, why: str, activation: Sequence[str], cause: str) -> None:
    """`cause` is the id of the finding being repaired. Its check can then tell that the edit is not yet live."""
    config = slurm.config(writer.node)

    def validate(draft: str) -> None:
        # An included file cannot be loaded alone, so the whole is checked as it stands.
        errors = slurm.config_errors(writer.node, config.files[0] if config and path != config.path else draft)
        if errors:
            raise RepairError(f"Slurm cannot parse its configuration, so {path} is left alone: {'; '.join(errors)}")

    with edits.noted(writer, path, cause):
        writer.write(path, text, why, validate=validate, activation=activation)
