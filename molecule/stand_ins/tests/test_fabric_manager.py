import pytest

on_hgx = pytest.mark.on("debian12", "debian13")


@on_hgx
def test_it_runs(host):
    assert host.service("nvidia-fabricmanager").is_running


@on_hgx
def test_it_starts_at_boot(node):
    assert node.output("systemctl is-enabled nvidia-fabricmanager") == "enabled"


@pytest.mark.on("debian13")
def test_a_b200_has_ib_umad_now_and_at_boot_before_the_unit(node):
    assert node.succeeds("test -d /sys/module/ib_umad")
    assert "ib_umad" in node.output("systemd-analyze cat-config modules-load.d").splitlines()
    assert "sysinit.target" in node.output("systemctl show --value -p After nvidia-fabricmanager").split()


@pytest.mark.on("debian12")
def test_a_board_with_switches_on_the_bus_gets_no_module(host):
    assert not host.file("/etc/modules-load.d/nodemend-fabric-manager.conf").exists


def test_a_driver_of_another_version_is_a_fault_left_to_a_person(lab):
    node = lab["debian12"]
    node.run("systemctl stop nvidia-fabricmanager && sed -i s/550.90.07/550.90.12/ /proc/driver/nvidia/version")
    try:
        result = lab.nodemend("check", "--limit", node.name, "--only", "fabric_manager", "--format", "json")
    finally:
        node.run("sed -i s/550.90.12/550.90.07/ /proc/driver/nvidia/version && systemctl start nvidia-fabricmanager")
    faults = [each for each in result.json()["nodes"][0]["findings"] if each["status"] == "fault"]
    assert [(each["id"], each["remedy"]["role"]) for each in faults] == [("fabric_manager.version", None)], (
        result.stdout
    )
