"""Real perftest on four soft-RoCE ports. They are veths to a bridge in another namespace, which is the switch."""

import pytest

from support.fabric_lab import QUICK, trouble

# The rules send packets for the other ports to the switch, although those ports are this machine's own.
PLANT = """
set -e
modprobe -a rdma_rxe veth bridge sch_tbf
ip netns add switch
ip -n switch link add core type bridge
ip -n switch link set core up
ip rule add pref 1000 lookup local
ip rule del pref 0
for n in 1 2 3 4; do
    ip link add rdma$n mtu 4200 type veth peer name port$n mtu 4200 netns switch
    ip -n switch link set port$n master core up
    sysctl -q net.ipv4.conf.rdma$n.{accept_local=1,arp_ignore=1,arp_announce=2,rp_filter=0}
    ip address add 192.0.2.$n/24 dev rdma$n
    ip link set rdma$n up
    ip route add 192.0.2.0/24 dev rdma$n table 10$n
    ip rule add pref 10 from 192.0.2.$n to 192.0.2.$n lookup local
    ip rule add pref 20 from 192.0.2.$n iif lo lookup 10$n
    rdma link add rxe$n type rxe netdev rdma$n
done
udevadm settle
"""
# Behind one more hop. A veth tells its sender of a drop, as no switch does, and soft-RoCE in Linux 6.1 then hangs.
SMALL_MTU = """
ip -n switch -batch - <<END
link add panel type bridge
link add near mtu 1500 type veth peer name far mtu 1500
link set port3 master panel
link set near master panel up
link set far master core up
link set panel up
END
"""


@pytest.fixture(scope="module", autouse=True)
def _four_ports(vm, _pristine_vm):
    vm.run("apt-get install -qq --no-install-recommends perftest")
    vm.run("ip route del default")  # No packet of the test can leave the VM.
    vm.run(PLANT)


def run(vm):
    return vm.lab.nodemend("fabric", "--yes", "--format", "json", *QUICK, timeout=1800)


def statuses(result):
    return [port["status"] for port in result.json()["nodes"][0]["fabric"]]


@pytest.mark.full
def test_four_sound_ports_pass(vm):
    result = run(vm)
    assert (result.rc, statuses(result)) == (0, ["ok"] * 4)
    assert [each["id"] for each in result.json()["nodes"][0]["findings"]] == ["fabric.port", "fabric.adapter"]


def test_a_slow_link_and_a_pulled_cable_are_named_as_such(vm):
    vm.run(
        "tc -n switch qdisc add dev port2 root tbf rate 4mbit burst 16k latency 2s; ip -n switch link set port4 down"
    )
    try:
        result = run(vm)
    finally:
        vm.run("tc -n switch qdisc del dev port2 root; ip -n switch link set port4 up")
    assert (result.rc, statuses(result)) == (1, ["ok", "fault", "ok", "fault"])
    assert "rxe2 is slow: it receives at" in trouble(result)["vm"]
    assert "rxe4 has no link (DOWN, Polling): its cable is out" in trouble(result)["vm"]
    assert 0 < result.json()["nodes"][0]["fabric"][1]["received_gbps"] < 0.006


@pytest.mark.full
def test_a_small_switch_mtu_is_named_as_such(vm):
    vm.run(SMALL_MTU)
    vm.wait_for("grep -q ACTIVE /sys/class/infiniband/rxe4/ports/1/state")
    result = run(vm)
    assert (result.rc, statuses(result)) == (1, ["ok", "ok", "fault", "ok"])
    assert trouble(result) == {"vm": "fabric.port fault on rxe3 small messages pass and large ones hang"}
    assert not vm.succeeds("pgrep ib_write_bw")
