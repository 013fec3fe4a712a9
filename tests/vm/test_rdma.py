"""RDMA on a real kernel, with the real modprobe, devtmpfs, libibverbs and link counters."""

import json
from collections import Counter

QUIET = ("ok", "skipped")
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


def test_a_pulled_cable_and_a_flapping_one_are_named(vm):
    # Each adapter's cable is a veth pair, and taking the far end down takes the carrier away.
    vm.run(
        "modprobe -a rdma_rxe veth && for i in 1 2; do ip link add e$i type veth peer name far$i"
        " && ip link set e$i up && ip link set far$i up && rdma link add rail$i type rxe netdev e$i; done"
    )
    state = "/sys/class/infiniband/rail2/ports/1/state"
    vm.wait_for(f"grep -q ACTIVE {state}")
    rates = vm.output("cat /sys/class/infiniband/*/ports/1/rate").splitlines()
    ports = [{"rate": rate, "count": count} for rate, count in Counter(float(it.split()[0]) for it in rates).items()]
    stated = ("-e", json.dumps({"hardware_expected": {"rdma_ports": ports}}))

    def alarms():
        only = "rdma.link,rdma.flaps,hardware.expected"
        found = vm.lab.nodemend("check", "--only", only, "--format", "json", *stated).json()["nodes"][0]["findings"]
        return {each["id"]: (each["status"], each["summary"]) for each in found if each["status"] not in QUIET}

    vm.run("ip link set far2 down")
    vm.wait_for(f"grep -q DOWN {state}")
    pulled = alarms()
    assert pulled.pop("hardware.expected")[0] == "fault"
    assert pulled == {"rdma.link": ("warn", "the link of rail2 is down, so jobs go without it")}

    vm.run("ip link set far2 up && for i in 1 2 3 4 5 6; do ip link set far1 down; ip link set far1 up; done")
    vm.wait_for("! grep -q DOWN /sys/class/infiniband/*/ports/1/state")
    flapping = "the link of rail1 keeps going down, which ends the jobs on it"
    assert alarms() == {"rdma.flaps": ("warn", flapping)}
