import pytest

pytestmark = pytest.mark.on("nouveau12", "nouveau13")


def test_modprobe_reads_the_blacklist(node):
    configuration = node.output("modprobe --showconfig").splitlines()
    assert {"blacklist nouveau", "blacklist nova_core", "options nouveau modeset=0"} <= set(configuration)


def test_the_initramfs_has_it_too(node):
    assert "blacklist nouveau" in node.output("tar -xOf /boot/initrd.img-$(uname -r)")


def test_the_reboot_waits_for_permission(lab):
    result = lab.nodemend("check", "--limit", "nouveau", "--only", "driver.nouveau", "--format", "json")
    findings = [finding for node in result.json()["nodes"] for finding in node["findings"]]
    assert [(each["status"], each["remedy"]["disruption"]) for each in findings] == [("pending", "reboot")] * 2
    assert result.rc == 1
