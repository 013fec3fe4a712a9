"""Record the GPUs that the coming reboot is to reset."""

from __future__ import annotations

import json
from collections.abc import Sequence

from ...changes import store
from ...changes.writer import Writer
from ...formats.text import distinct
from ...system import host
from . import reset


def record_reset(writer: Writer, gpus: Sequence[str]) -> None:
    node = writer.node
    new = [address for address in dict.fromkeys(gpus) if not reset.is_arranged(node, address)]
    if not new:
        return
    if not writer.check_mode:
        store.make_directory(node)
    resets = reset.earlier(node)
    for address in new:
        resets[address] = {"boot_id": host.boot_id(node), "time": node.clock().wall}
    # No activation: an undo has no reset to take back, and so needs no reboot.
    text = json.dumps({"format": reset.FORMAT, "gpus": resets}, indent=1)
    writer.write(reset.RECORD, f"{text}\n", f"record the reset of {distinct(new)}")
