"""Install the NVIDIA Container Toolkit, and mend its settings and CDI specs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping, Sequence

from ...changes import package_manager
from ...changes.error import RepairError
from ...changes.packages import install
from ...changes.writer import Writer, must
from ...formats import toml_edit
from ...formats.syntax import ParseError
from ...node import Node, decode
from . import cdi, repository, toolkit_sources
from . import read_toolkit as toolkit
from . import repair_repository as toolkit_repository


def supply(writer: Writer, packages: Sequence[str], at_least: str | None, remove_old_lists: bool) -> None:
    """Install from the configured repositories. NVIDIA's, or its mirror, is added only if they will not do."""
    node = writer.node
    if remove_old_lists or (packages and toolkit_sources.conflict(node)):
        for path in toolkit_sources.leftovers(node):
            writer.remove(path, "remove a list that nvidia-docker left")
    if not packages or (at_least and toolkit.oldest_release(node) >= toolkit.release(at_least)):
        return
    manager, what = package_manager.of(node), f"{', '.join(packages)}{f' at {at_least} or newer' if at_least else ''}"
    if writer.check_mode and toolkit_sources.conflict(node):
        writer.record("packages", f"install {what}, once apt works again")
        return
    complaint = ""

    def after_refresh() -> list[str] | None:
        nonlocal complaint
        if not writer.check_mode:
            manager.wait()
            result = manager.refresh()
            complaint = "" if result.ok else f". Fetching the package lists failed: {result.complaint}"
        return repository.choice(node, packages, at_least)

    chosen = None if at_least and not writer.check_mode else repository.choice(node, packages, at_least)
    chosen = chosen or after_refresh()
    if not chosen and writer.policy.container_runtime_manage_repo:
        toolkit_repository.add(writer)
        chosen = after_refresh()
    if chosen:
        install(writer, chosen)
    elif writer.check_mode:
        writer.record("packages", f"install {what}, if fresh package lists have it")
    else:
        hint = "" if writer.policy.container_runtime_manage_repo else ", and container_runtime_manage_repo is false"
        raise RepairError(f"no repository has {what}{hint}{complaint}")


def configure(writer: Writer, settings: Mapping[str, object]) -> None:
    """Set keys of `[nvidia-container-cli]`. The toolkit reads its file at each container's start."""
    values: dict[tuple[str, ...], object] = {(toolkit.CLI, key): value for key, value in settings.items()}
    try:
        text = toml_edit.with_values(writer.node.read(toolkit.CONFIG) or "", values)
    except ParseError as error:
        raise RepairError(f"a file that does not parse is left alone: {error.at(toolkit.CONFIG)}") from None
    changes = " and ".join(f"{key} = {toml_edit.rendered(value)}" for key, value in settings.items())
    writer.write(toolkit.CONFIG, text, f"set {changes} for the toolkit")


def _generated(node: Node, path: str) -> bytes:
    """nvidia-ctk picks YAML or JSON by the name."""
    with tempfile.TemporaryDirectory() as directory:
        output = os.path.join(directory, os.path.basename(path))
        must(node, (toolkit.CTK, "cdi", "generate", f"--output={output}"))
        with open(output, "rb") as file:
            spec = file.read()
    if not cdi.is_for_gpus(decode(spec)):
        raise RepairError(f"nvidia-ctk wrote no spec of kind {cdi.KIND}, so {path} stays as it is")
    return spec


def generate_specs(writer: Writer) -> None:
    """Replace each stale CDI spec, or make one if there is none."""
    node = writer.node
    paths = [spec.path for spec in cdi.specs(node) if spec.stale] if cdi.specs(node) else [cdi.new_path(node)]
    for path in paths:
        if writer.check_mode and not node.which(toolkit.CTK):
            writer.record("file", f"generate the CDI spec {path}")
        else:
            writer.write(path, _generated(node, path), "generate the CDI spec for the loaded driver")
