"""Register NVIDIA's runtime with Docker or containerd.

`nvidia-ctk runtime configure` is not used: it rewrites the whole file, and its drop-in hides the CRI section of the
main file from containerd 1.
"""

from __future__ import annotations

from ...changes.docker import set_options
from ...changes.edits import noted
from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats import toml_edit
from ...node import Node
from ...system import containerd, docker
from . import read_toolkit as toolkit
from . import runtimes


def _why(engine: str, default: bool) -> str:
    return f"register the NVIDIA runtime with {engine}{', as its default' if default else ''}"


def _register_docker(writer: Writer, default: bool) -> None:
    edits = runtimes.docker_edits(writer.node, default)
    # A reload does not unset a default whose key is gone, so undoing one takes a restart.
    steps = ["restart:docker"] if ("default-runtime",) in edits else ["reload:docker"]
    set_options(writer, edits, _why(docker.UNIT, default), steps)


def _validate(node: Node, draft: str) -> None:
    result = node.execute(("containerd", "--config", draft, "config", "dump"))
    if node.which("containerd") and not result.ok:
        cause = result.err.strip().rpartition("\n")[2]  # Never its output, which is the configuration.
        raise RepairError(f"containerd rejects the new configuration, so the old one stays: {cause}")


def _register_containerd(writer: Writer, default: bool) -> None:
    node, config = writer.node, containerd.config(writer.node)
    if config.error:
        raise RepairError(f"a file that does not parse is left alone: {config.error}")
    try:
        text = toml_edit.with_values(config.documents[config.target].text, runtimes.containerd_edits(node, default))
    except ValueError as error:
        raise RepairError(f"{config.target} is left alone: {error}") from None
    why = _why(containerd.UNIT, default)
    with noted(writer, config.target):
        writer.write(
            config.target, text, why, validate=lambda draft: _validate(node, draft), activation=["restart:containerd"]
        )


def register(writer: Writer, engine: str) -> None:
    if runtimes.lacking(writer.node, engine) and not writer.check_mode:
        raise RepairError(f"{toolkit.RUNTIME} is not installed, so it was not registered with {engine}")
    edit = _register_docker if engine == docker.UNIT else _register_containerd
    edit(writer, writer.policy.container_runtime_default)
