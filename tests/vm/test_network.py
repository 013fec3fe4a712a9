"""GIDs and ARP on a real kernel: two soft-RoCE ports in one subnet, and a peer behind a bridge."""

import pytest

from support import arp_peer

PORTS, ADDRESSES = ["rdma0", "rdma1"], ["198.51.100.1", "198.51.100.2"]
SETTINGS = "grep . /proc/sys/net/ipv4/conf/rdma?/{arp_ignore,arp_announce,rp_filter}"
# The second port once had another address, so its GID has moved. The empty file stands in for a release of NCCL.
PLANT = """
set -e
modprobe -a rdma_rxe veth bridge
ip netns add peer
ip -n peer link add switch type bridge
ip -n peer address add 198.51.100.100/24 dev switch
ip -n peer link set switch up
for n in 0 1; do
    ip link add rdma$n type veth peer name port$n netns peer
    ip -n peer link set port$n master switch up
    ip link set rdma$n up
    rdma link add rxe$n type rxe netdev rdma$n
done
udevadm settle
sysctl -q net.ipv4.conf.rdma{0,1}.rp_filter=1
ip address add 198.51.100.1/24 dev rdma0
ip address add 203.0.113.2/24 dev rdma1
ip address add 198.51.100.2/24 dev rdma1
until grep -q c633:6402 /sys/class/infiniband/rxe1/ports/1/gids/2; do sleep 1; done
ip address del 203.0.113.2/24 dev rdma1
while grep -q ffff /sys/class/infiniband/rxe1/ports/1/gids/1; do sleep 1; done
echo NCCL_IB_GID_INDEX=1 >/etc/nccl.conf
touch /usr/lib/x86_64-linux-gnu/libnccl.so.2.21.5
ln -s libnccl.so.2.21.5 /usr/lib/x86_64-linux-gnu/libnccl.so.2
"""


@pytest.fixture(scope="module", autouse=True)
def _two_ports(vm, _pristine_vm):
    vm.run(PLANT)


pytestmark = pytest.mark.full


def test_a_moved_gid_and_arp_flux_are_found_repaired_and_taken_back(vm):
    first, second = arp_peer.mac_addresses(vm, PORTS)
    before = vm.output(SETTINGS)
    assert arp_peer.learns(vm, ADDRESSES) == [first, first]
    (report,) = vm.lab.nodemend("check", "--only", "network", "--format", "json").json()["nodes"]
    said = {finding["id"]: finding["summary"] for finding in report["findings"] if finding["status"] == "warn"}
    assert "an empty GID on rxe1," in said["network.gid_index"]
    assert "dropped on rdma1" in said["network.arp"]
    assert "1024 bytes" in said["network.roce_mtu"]
    assert "active_mtu:\t\t1024" in vm.output("ibv_devinfo -d rxe1")

    result = vm.lab.nodemend(
        *("repair", "--yes", "--only", "network.gid_index,network.arp", "--allow", "drain"),
        *("-e", "network_manage_arp=true"),
    )

    assert result.rc == 0, result.stdout + result.stderr
    assert vm.read("/etc/nccl.conf") == ""
    assert arp_peer.learns(vm, ADDRESSES) == [first, second]
    # At boot it is udev that applies sysctl.d, as each interface appears.
    repaired = vm.output(SETTINGS)
    vm.run("sysctl -q net.ipv4.conf.rdma{0,1}.{arp_ignore=0,arp_announce=0,rp_filter=1}")
    vm.run("udevadm trigger --settle --action=add /sys/class/net/rdma?")
    assert vm.output(SETTINGS) == repaired

    result = vm.lab.nodemend("undo", "--yes")

    assert result.rc == 0, result.stdout + result.stderr
    assert (vm.output(SETTINGS), vm.read("/etc/nccl.conf")) == (before, "NCCL_IB_GID_INDEX=1\n")


def test_arp_ignore_alone_would_have_cut_the_second_port_off(vm):
    vm.run("sysctl -q net.ipv4.conf.rdma{0,1}.{arp_ignore=1,arp_announce=2,rp_filter=1}")
    first, second = arp_peer.mac_addresses(vm, PORTS)
    assert arp_peer.learns(vm, ADDRESSES) == [first, None]

    vm.run("ip route add 198.51.100.0/24 dev rdma1 table 101 && ip rule add from 198.51.100.2 lookup 101")

    assert arp_peer.learns(vm, ADDRESSES) == [first, second]
    (report,) = vm.lab.nodemend("check", "--only", "network.arp", "--format", "json").json()["nodes"]
    assert [finding["status"] for finding in report["findings"]] == ["ok"]
