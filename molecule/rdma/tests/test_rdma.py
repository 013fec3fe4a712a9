import pytest

NOT_ON_A_STAND_IN = {
    f"rdma.{name}" for name in ("pcie", "firmware", "flaps", "errors", "heat", "efa_plugin", "perftest")
}


def test_a_user_sees_both_adapters_under_their_old_names(node):
    rows = node.output("ibv_devices", user="researcher").splitlines()[2:]
    assert sorted(row.split()[0] for row in rows) == ["mlx5_0", "mlx5_1"]


def test_rdma_core_is_installed_with_its_renaming_rule_masked(host):
    rule = "udev/rules.d/60-rdma-persistent-naming.rules"
    assert host.package("rdma-core").is_installed
    assert host.file(f"/lib/{rule}").contains("rdma_rename")
    # udev reads only the one in /etc.
    assert all(line.startswith("#") for line in host.file(f"/etc/{rule}").content_string.splitlines())


@pytest.mark.on("debian12")
def test_systemd_will_load_the_modules_at_boot(node):
    assert {"mlx5_ib", "ib_uverbs"} <= set(node.output("systemd-analyze cat-config modules-load.d").splitlines())


@pytest.mark.on("debian13")
def test_modules_that_were_loaded_are_left_alone(host):
    assert not host.file("/etc/modules-load.d/nodemend-rdma.conf").exists


def test_the_tools_of_the_fabric_test_are_installed_only_on_request(node):
    assert node.succeeds("command -v ib_write_bw && command -v smpquery") == (node.name == "debian13")


def test_check_agrees_and_reads_the_release_that_dpkg_installed(lab):
    result = lab.nodemend("check", "--only", "rdma", "--format", "json")
    for report in result.json()["nodes"]:
        # The two Debian releases differ in their rdma-core, which the comparison of nodes rightly notes.
        others = {each["id"]: each["status"] for each in report["findings"] if each["status"] != "ok"}
        others.pop("rdma.drift", None)
        assert set(others.values()) == {"skipped"}
        assert set(others) <= NOT_ON_A_STAND_IN
        version = lab[report["name"]].output("dpkg-query -W -f '${Version}' libibverbs1")
        assert version.startswith(report["facts"]["rdma_core"] + "-")
