import pytest

ROOT_PORTS = ("0000:00:01.0", "0000:00:02.0", "0000:00:03.0")


def menu_arguments(node):
    """What follows `root=... ro` in each entry that is not for recovery."""
    lines = node.output("grep -E '^\\s*linux\\s' /boot/grub/grub.cfg | grep -v ' single '").splitlines()
    return [" ".join(line.split()[4:]) for line in lines]


def acs_registers(node):
    return [node.output(f"setpci -s {port} ECAP_ACS+0x6.w") for port in ROOT_PORTS]


@pytest.mark.on("debian12")
def test_passthrough_wins_over_the_cloud_drop_in_and_keeps_the_rest(node):
    assert menu_arguments(node) == ["intel_iommu=on,sm_on pci=realloc=off iommu=pt console=ttyS0,115200"] * 3


@pytest.mark.on("debian13")
def test_off_takes_only_the_conflicting_option_out_of_a_list(node):
    expected = "intel_iommu=sm_on pci=realloc=off intel_iommu=off console=ttyS0,115200 iommu=nopt"
    assert menu_arguments(node) == [expected] * 3


@pytest.mark.on("sdboot")
def test_present_and_future_kernels_get_passthrough(node):
    node.run("kernel-install add 6.1.0-29-amd64 /root/vmlinuz")

    lines = node.output("grep -h ^options /boot/loader/entries/*.conf").splitlines()

    arguments = [[word for word in line.split()[1:] if not word.startswith("systemd.machine_id=")] for line in lines]
    assert arguments == [["root=/dev/sda1", "ro", "quiet", "iommu=pt"]] * 2


@pytest.mark.on("debian12", "debian13")
def test_acs_is_clear_and_the_boot_unit_clears_it_again(node):
    assert acs_registers(node) == ["0000"] * 3
    assert node.output("systemctl is-enabled nodemend-acs") == "enabled"

    node.run(f"for port in {' '.join(ROOT_PORTS)}; do setpci -s $port ECAP_ACS+0x6.w=001d; done")
    assert acs_registers(node) == ["001d"] * 3
    node.run("systemctl start nodemend-acs")

    assert acs_registers(node) == ["0000"] * 3


def test_every_node_waits_for_its_reboot(lab):
    result = lab.nodemend("check", "--only", "iommu.mode", "--format", "json")

    assert result.rc == 1
    assert [node["status"] for node in result.json()["nodes"]] == ["pending"] * 3
