"""Move NCCL's packages to the pin, and keep /etc/nccl.conf."""

from __future__ import annotations

from collections.abc import Mapping

from ...changes import package_manager, packages
from ...changes.error import RepairError
from ...changes.package_manager import Unresolvable
from ...changes.package_steps import with_fresh_lists
from ...changes.writer import Writer
from ...formats import nccl_conf, values
from ...node import Node
from ...system.packages import available
from . import exposure, nccl_release
from . import read as nccl
from .nccl_release import Build


def _why_none_fits(offered: list[str], pin: Build, driver: int | None) -> str:
    if nccl_release.choose(offered, pin, driver):
        return "has no build with code for GPUs as old as these"
    if nccl_release.choose(offered, pin, None):
        return f"has no build that driver branch {driver} can run"
    return "is not available"


def _selection(node: Node, pin: Build, spelt: str) -> list[str]:
    """NAME=VERSION for each package that must be at the pin."""
    runtime, dev, _ = nccl.names(node)
    present, driver, gpus = nccl.present(node), nccl.driver_branch(node), exposure.capabilities(node)
    now = present[runtime].version if runtime in present else ""
    if nccl_release.choose([now], pin, driver, gpus=gpus):
        return [f"{name}={now}" for name in present]
    offered, current = available(node, runtime), nccl_release.parse(now)
    version = nccl_release.choose(offered, pin, driver, current.cuda if current else (), gpus)
    if version is None:
        if not offered:
            raise Unresolvable(f"no configured repository has {runtime}; add NVIDIA's CUDA repository or a mirror")
        raise Unresolvable(
            f"NCCL {spelt} {_why_none_fits(offered, pin, driver)}; the repositories offer {', '.join(offered)}"
        )
    # A mirror may carry only the runtime, which is all that jobs need.
    arriving = [runtime, dev] if version in available(node, dev) else [runtime]
    return [f"{name}={version}" for name in dict.fromkeys([*arriving, *present])]


def hold_at(writer: Writer, version: object) -> None:
    try:
        spelt = values.nccl_version(version)
    except ValueError as error:
        raise RepairError(f"version is {version!r}: {error}") from None
    node, pin = writer.node, nccl_release.parse(spelt)
    if pin is None:
        raise RepairError(f"{spelt} is not a release of NCCL")
    package_manager.of(node)
    if not writer.check_mode:
        selection = with_fresh_lists(node, lambda: _selection(node, pin, spelt))
    else:
        try:
            selection = _selection(node, pin, spelt)
        except Unresolvable as error:
            packages.foresee(writer, f"install and hold NCCL {spelt}", error)
            return
    packages.install(writer, selection, hold=True)


def configure(writer: Writer, settings: Mapping[str, object]) -> None:
    try:
        wanted = values.nccl_settings(settings)
    except ValueError as error:
        raise RepairError(f"settings: {error}") from None
    text = writer.node.read(nccl_conf.PATH) or ""
    unmet = nccl_conf.unmet(text, wanted)
    if unmet:
        writer.write(nccl_conf.PATH, nccl_conf.edit(text, wanted), f"change {', '.join(unmet)} in {nccl_conf.PATH}")
