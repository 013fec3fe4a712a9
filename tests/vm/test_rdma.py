"""RDMA repairs on a real kernel, with the real modprobe, devtmpfs and libibverbs."""

SPARE = "/sys/bus/pci/devices/0000:02:00.0"


def test_a_missing_ib_uverbs_is_loaded_now_and_by_systemd(vm):
    # Soft-RoCE cannot exist without ib_uverbs, so a spare device stands in for an adapter.
    vm.run(
        "cd /run && echo 0x15b3 >vendor && echo 0x020700 >class"
        f" && mount --bind vendor {SPARE}/vendor && mount --bind class {SPARE}/class"
    )
    assert not vm.succeeds("grep ^ib_uverbs /proc/modules")

    result = vm.lab.nodemend("repair", "--yes", "--only", "rdma.modules")
    vm.run(f"umount {SPARE}/vendor {SPARE}/class")

    assert result.rc == 0, result.stdout + result.stderr
    vm.run("rmmod ib_uverbs && systemctl restart systemd-modules-load")
    assert vm.succeeds("grep ^ib_uverbs /proc/modules")


def test_a_user_gets_the_adapter_back_in_one_repair(vm):
    vm.run("systemctl start soft-roce && dpkg --remove ibverbs-providers && rm -r /dev/infiniband/uverbs0")
    assert "rxe0" not in vm.output("ibv_devices", user="researcher")

    result = vm.lab.nodemend("repair", "--yes", "--only", "rdma")

    assert result.rc == 0, result.stdout + result.stderr
    assert "rxe0" in vm.output("ibv_devices", user="researcher")
    # This one opens the device.
    assert "PORT_ACTIVE" in vm.output("ibv_devinfo -d rxe0", user="researcher")
