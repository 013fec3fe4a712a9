import pytest

on_nouveau = pytest.mark.on("nouveau12", "nouveau13")


@on_nouveau
def test_modprobe_reads_the_blacklist(node):
    configuration = node.output("modprobe --showconfig").splitlines()
    assert {"blacklist nouveau", "blacklist nova_core", "options nouveau modeset=0"} <= set(configuration)


@on_nouveau
def test_the_initramfs_has_it_too(node):
    assert "blacklist nouveau" in node.output("tar -xOf /boot/initrd.img-$(uname -r)")


def test_the_reboot_waits_for_permission(lab):
    result = lab.nodemend("check", "--limit", "nouveau", "--only", "driver.nouveau", "--format", "json")
    findings = [finding for node in result.json()["nodes"] for finding in node["findings"]]
    assert [(each["status"], each["remedy"]["disruption"]) for each in findings] == [("pending", "reboot")] * 2
    assert result.rc == 1


@pytest.mark.on("debian12", "debian13")
def test_uvm_and_the_device_files_are_there_and_systemd_brings_them_back(node):
    numbers = ["c 195 1", "c 508 0"]
    assert node.output("cat /dev/nvidia1 /dev/nvidia-uvm").splitlines() == numbers
    node.run("rm -r /sys/module/nvidia_uvm /dev/nvidia-uvm /dev/nvidia1 && systemctl restart nodemend-gpu-devices")
    assert node.output("cat /dev/nvidia1 /dev/nvidia-uvm").splitlines() == numbers
    assert node.succeeds("test -d /sys/module/nvidia_uvm && systemctl is-enabled nodemend-gpu-devices")
