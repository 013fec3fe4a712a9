import pytest

pytestmark = pytest.mark.on("debian12", "debian13")


def test_it_runs(host):
    assert host.service("nvidia-fabricmanager").is_running


def test_it_starts_at_boot(node):
    assert node.output("systemctl is-enabled nvidia-fabricmanager") == "enabled"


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
