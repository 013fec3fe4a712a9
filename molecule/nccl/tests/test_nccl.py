import pytest

from lab.manifests import differences

# The CUDA 12 nodes stay with CUDA 12. The one that had no NCCL gets the build for its driver.
PINNED = {"debian12": "2.16.5-1+cuda12.0", "debian13": "2.28.9-1+cuda13.0", "dnf": "2.16.5-1+cuda12.0"}
LOAD = "python3 -c \"import ctypes; ctypes.CDLL('libnccl.so.2'); print(open('/proc/self/maps').read())\""


def versions(node):
    if node.name == "dnf":
        return node.output(r"rpm -q --qf '%{EVR}\n' libnccl libnccl-devel").split()
    return node.output(r"dpkg-query -Wf '${Version}\n' libnccl2 libnccl-dev").split()


def test_both_packages_are_at_the_pin_and_stay_there_through_an_upgrade(node):
    assert versions(node) == [PINNED[node.name]] * 2
    node.run("dnf upgrade --assumeyes" if node.name == "dnf" else "apt-get upgrade --yes && apt-get dist-upgrade --yes")
    assert versions(node) == [PINNED[node.name]] * 2


@pytest.mark.on("debian12", "debian13")
def test_apt_holds_both_packages(node):
    assert node.output("apt-mark showhold").split() == ["libnccl-dev", "libnccl2"]


@pytest.mark.on("dnf")
def test_versionlock_has_one_lock_for_each_package(node):
    locks = node.output("dnf --quiet versionlock list").split()
    assert locks == ["libnccl-0:2.16.5-1+cuda12.0.*", "libnccl-devel-0:2.16.5-1+cuda12.0.*"]


def test_a_program_loads_the_pinned_library(node):
    assert f"/libnccl.so.{PINNED[node.name].partition('-')[0]}\n" in node.output(LOAD, user="researcher")


@pytest.mark.on("debian12", "dnf")
def test_settings_are_mended_in_place_and_the_others_survive(node):
    expected = "# Site settings\nNCCL_DEBUG=WARN\nNCCL_IB_TIMEOUT=22\nNCCL_SOCKET_IFNAME==eth0\n"
    assert node.run("cat /etc/nccl.conf", user="researcher").stdout == expected


def test_check_finds_only_that_one_node_differs(lab):
    nodes = lab.nodemend("check", "--only", "nccl", "--format", "json").json()["nodes"]
    releases = {name: version.partition("-")[0] for name, version in PINNED.items()}
    assert {node["name"]: node["facts"]["nccl"] for node in nodes} == releases
    left = [(node["name"], each["id"]) for node in nodes for each in node["findings"] if each["status"] != "ok"]
    assert left == [("debian13", "nccl.drift")]


def test_a_release_that_is_not_available_changes_nothing_and_lists_the_others(lab):
    before = {node.name: node.manifest(["/etc", "/var/lib/nodemend/journal"]) for node in lab}
    for name in ("debian12", "dnf"):
        result = lab.nodemend(
            *("repair", "--yes", "--only", "nccl", "-l", name, "--format", "json"),
            *("-e", "nccl_version=2.21.5", "-e", '{"nccl_settings": {"NCCL_DEBUG": "INFO"}}'),
        )
        assert result.rc == 1
        assert "NCCL 2.21.5 is not available; the repositories offer 2.28.9-1+cuda13.0, " in result.stdout
        assert versions(lab[name]) == [PINNED[name]] * 2
        assert not differences(before[name], lab[name].manifest(["/etc", "/var/lib/nodemend/journal"]))
