"""Turn persistence mode on, now and at every boot."""

from __future__ import annotations

from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats.dropin import HEADER
from ...system import nvidia, systemd
from . import persistence
from .persistence import DAEMON

#: `PartOf` sets the mode again when an upgrade restarts the daemon. A sick GPU must not hold up the boot for ever.
_UNIT = f"""\
[Unit]
Description=Keep the NVIDIA GPUs in persistence mode
Wants={DAEMON}.service
After={DAEMON}.service
PartOf={DAEMON}.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={{smi}} -pm 1
TimeoutStartSec=180

[Install]
WantedBy=multi-user.target
"""


def enable(writer: Writer) -> None:
    node = writer.node
    daemon, smi = systemd.service(node, DAEMON), node.which(nvidia.smi_command(node)[0])
    if nvidia.from_operator(node):
        raise RepairError("the GPU Operator runs a persistence daemon of its own")
    if daemon.masked or smi is None:
        raise RepairError(f"{DAEMON} is masked" if smi else "nvidia-smi is not installed")
    without = persistence.gpus_without(node)
    # These matter only at boot, when systemd reads them anyway. So no daemon-reload, which GPU containers may mind.
    if not persistence.daemon_sets_mode(node):
        writer.write(persistence.UNIT, HEADER + _UNIT.format(smi=smi), "turn persistence mode on at every boot")
        writer.link(persistence.UNIT_LINK, persistence.UNIT, "enable the unit that turns persistence mode on")
    elif persistence.daemon_needs_link(node):
        writer.link(persistence.DAEMON_LINK, daemon["FragmentPath"], f"start {DAEMON} at boot")
    # The daemon comes first: once it runs, nvidia-smi asks it to hold the GPUs.
    if daemon.installed and not daemon.running:
        unit = systemd.unit_name(DAEMON)
        writer.run(["systemctl", "start", unit], f"start {DAEMON}", undo=["systemctl", "stop", unit])
    if without:
        writer.run([smi, "-pm", "1"], "turn persistence mode on", undo=[smi, "-pm", "0", "-i", ",".join(without)])
