"""Load nvidia_uvm and make the device files: now, and at every boot before whatever hands out GPUs."""

from __future__ import annotations

from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats.dropin import HEADER
from ...system import gpu_devices

#: `Before` only orders. So slurmd starts even if this unit fails or times out, and its own unit stays as it is.
_UNIT = f"""\
[Unit]
Description=Load the NVIDIA modules and make the GPUs' device files
After=dkms.service akmods.service
Before=slurmd.service kubelet.service docker.service containerd.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={gpu_devices.SCRIPT}
TimeoutStartSec=120
TimeoutStopSec=5

[Install]
WantedBy=multi-user.target
"""
#: It does what nvidia-modprobe would, which not every distribution installs. Unlike nvidia-smi, it opens no GPU.
_COMMANDS = r"""
set -eu

parameter() {
    value=$(sed -n "s/^$1: //p" /proc/driver/nvidia/params 2>/dev/null) || true
    echo "${value:-$2}"
}

# NAME MAJOR MINOR MODE OWNER. A file that is right already keeps its mode and owner.
device() {
    if [ -c "/dev/$1" ] && [ "$(stat -c %t:%T "/dev/$1")" != "$(printf %x:%x "$2" "$3")" ]; then
        rm "/dev/$1"
    fi
    if [ ! -e "/dev/$1" ]; then
        # Another program may make it at the same moment.
        mknod -m "$4" "/dev/$1" c "$2" "$3" || [ -e "/dev/$1" ]
        chown "$5" "/dev/$1"
    fi
    # systemd knows a container's devices by these links.
    mkdir -p /dev/char
    ln -sfn "../$1" "/dev/char/$2:$3"
}

[ -d /sys/module/nvidia ] || modprobe nvidia
mode=$(printf %o "$(parameter DeviceFileMode 438)")
owner=$(parameter DeviceFileUID 0):$(parameter DeviceFileGID 0)
device nvidiactl 195 255 "$mode" "$owner"
for minor in $(sed -n 's/^Device Minor:[[:space:]]*//p' /proc/driver/nvidia/gpus/*/information); do
    device "nvidia$minor" 195 "$minor" "$mode" "$owner"
done

[ -d /sys/module/nvidia_uvm ] || modprobe nvidia_uvm
major=$(sed -n 's/^ *\([0-9]*\) nvidia-uvm$/\1/p' /proc/devices)
device nvidia-uvm "${major:?nvidia-uvm is not in /proc/devices}" 0 666 0:0
device nvidia-uvm-tools "$major" 1 666 0:0
"""
SCRIPT = f"#!/bin/sh\n{HEADER}{_COMMANDS}"


def provide(writer: Writer) -> None:
    node = writer.node
    obstacle = gpu_devices.obstacle(node)
    if obstacle:
        raise RepairError(obstacle)
    # The unit matters only at boot, when systemd reads it anyway. So no daemon-reload, which GPU containers may mind.
    writer.write(gpu_devices.SCRIPT, SCRIPT, "install the script that makes the GPUs' device files", mode=0o755)
    writer.write(gpu_devices.UNIT, HEADER + _UNIT, "make the GPUs' device files at every boot, before slurmd")
    writer.link(gpu_devices.UNIT_LINK, gpu_devices.UNIT, "enable the unit that makes the GPUs' device files")
    is_stale = len(set(gpu_devices.uvm_majors(node))) > 1
    if is_stale or not gpu_devices.uvm_is_loaded(node) or not all(map(node.exists, gpu_devices.needed(node))):
        # An undo leaves both: jobs may have come to use them, and they go with the next boot.
        writer.run([gpu_devices.SCRIPT], "load nvidia_uvm and make the device files", undo=[], timeout=120)
