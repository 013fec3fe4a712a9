"""Have Fabric Manager start at boot."""

from __future__ import annotations

from ...changes.error import RepairError
from ...changes.writer import Writer
from ...system import systemd
from . import read as fabric_manager


def enable(writer: Writer) -> None:
    unit = systemd.service(writer.node, fabric_manager.UNIT)
    if unit.masked or not unit["FragmentPath"]:
        raise RepairError(
            f"{unit.name} cannot be enabled, because it is {'masked' if unit.masked else 'not installed'}"
        )
    if not fabric_manager.starts_at_boot(writer.node):
        writer.link(fabric_manager.BOOT_LINK, unit["FragmentPath"], "start Fabric Manager at boot")
