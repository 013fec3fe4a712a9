"""The script that makes the GPUs' device files, on a real devtmpfs. The driver's pages in /proc are stand-ins."""

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver import repair_devices

PLANT = r"""
for directory in /proc/driver /sys/module; do mount -t tmpfs none $directory; done
mkdir -p /sys/module/nvidia /sys/module/nvidia_uvm /proc/driver/nvidia/gpus/a /proc/driver/nvidia/gpus/b
printf 'Device Minor: \t 0\n' >/proc/driver/nvidia/gpus/a/information
printf 'Device Minor: \t 12\n' >/proc/driver/nvidia/gpus/b/information
printf 'DeviceFileUID: 0\nDeviceFileGID: 44\nDeviceFileMode: 432\n' >/proc/driver/nvidia/params
printf 'Character devices:\n195 nvidia\n508 nvidia-uvm\n' >/run/devices && mount --bind /run/devices /proc/devices
mknod -m 600 /dev/nvidia0 c 195 0
mknod /dev/nvidia-uvm c 235 0
"""


def test_missing_and_stale_files_are_made_with_the_drivers_numbers_and_mode(vm):
    vm.put("/run/gpu-devices", repair_devices.SCRIPT, mode=0o755)
    vm.run("unshare --mount sh -e", stdin=f"{PLANT}sh /run/gpu-devices\n")
    assert set(vm.output("stat -c '%n %A %g %Hr:%Lr' /dev/nvidia*").splitlines()) == {
        "/dev/nvidiactl crw-rw---- 44 195:255",
        "/dev/nvidia0 crw------- 0 195:0",
        "/dev/nvidia12 crw-rw---- 44 195:12",
        "/dev/nvidia-uvm crw-rw-rw- 0 508:0",
        "/dev/nvidia-uvm-tools crw-rw-rw- 0 508:1",
    }
    assert vm.output("realpath /dev/char/195:12") == "/dev/nvidia12"
