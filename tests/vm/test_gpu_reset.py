"""The reset of a GPU, through real Slurm, a real kernel log and a real reboot. The GPU is a stand-in in sysfs."""

import json

import pytest

pytestmark = pytest.mark.full

GPU = "0000:b3:00.0"
# sysfs takes no new entries, so the list of PCI devices is covered with a copy that has one more.
STAND_IN = f"""\
#!/bin/sh -e
mkdir -p /run/stand-in-pci/{GPU}
cd /run/stand-in-pci
for device in /sys/bus/pci/devices/*; do ln -s "$(realpath "$device")" .; done
echo 0x10de >{GPU}/vendor; echo 0x2330 >{GPU}/device; echo 0x030200 >{GPU}/class
ln -s /sys/bus/pci/drivers/nvidia {GPU}/driver
mount --bind . /sys/bus/pci/devices
"""
UNIT = """\
[Unit]
Before=ssh.service
[Service]
Type=oneshot
ExecStart=/usr/local/sbin/stand-in-gpu
[Install]
WantedBy=multi-user.target
"""
BOOT = "/proc/sys/kernel/random/boot_id"


def fail_and_repair(vm):
    """Whether the node was rebooted, the exit code, and the finding afterwards."""
    boot = vm.output(f"echo 'NVRM: Xid (PCI:{GPU[:-2]}): 95, pid=7062, Uncontained: LTC TAG' >/dev/kmsg; cat {BOOT}")
    done = vm.lab.nodemend("repair", "--yes", "--allow", "reboot", "--only", "hardware.xid", "--format", "json")
    assert done.stdout, done.stderr
    (finding,) = done.json()["nodes"][0]["findings"]
    return vm.output(f"cat {BOOT}") != boot, done.rc, finding


def test_a_gpu_is_reset_by_one_reboot_and_not_by_a_second(vm):
    vm.put("/usr/local/sbin/stand-in-gpu", STAND_IN, mode=0o755)
    vm.put("/etc/systemd/system/stand-in-gpu.service", UNIT)
    vm.run("systemctl enable --now stand-in-gpu")

    rebooted, code, finding = fail_and_repair(vm)
    assert (rebooted, code, finding["status"]) == (True, 0, "ok")
    assert "reason set to: nodemend" in vm.read("/var/log/slurm/slurmctld.log")
    assert vm.output("sinfo -h -o %T") == "idle"
    assert list(json.loads(vm.read("/var/lib/nodemend/gpu-resets.json"))["gpus"]) == [GPU]

    rebooted, code, finding = fail_and_repair(vm)
    assert (rebooted, code, finding["remedy"]["role"]) == (False, 1, None)
    assert "does not do so again" in finding["remedy"]["text"]
