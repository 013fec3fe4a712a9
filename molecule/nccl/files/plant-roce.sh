#!/bin/bash
# Two real interfaces in one subnet, with a peer behind a bridge. The adapters and their GID tables are stand-ins.
set -eu
ip netns add peer
ip -n peer link add switch type bridge
ip -n peer address add 198.51.100.100/24 dev switch
ip -n peer link set switch up
for n in 0 1; do
    ip link add "rdma$n" mtu 9000 type veth peer name "port$n" mtu 9000 netns peer
    ip -n peer link set "port$n" master switch up
    ip address add "198.51.100.$((n + 1))/24" dev "rdma$n"
    ip link set "rdma$n" up
    sysctl -q "net.ipv4.conf.rdma$n.rp_filter=1"

    cd "/sys/class/infiniband/mlx5_$n/ports/1"
    echo Ethernet >link_layer
    mkdir -p gids gid_attrs/types gid_attrs/ndevs
    # The second port's address has moved from slot 3 to slot 5.
    slot=$((3 + 2 * n))
    echo 0000:0000:0000:0000:0000:0000:0000:0000 >gids/3
    echo "0000:0000:0000:0000:0000:ffff:c633:640$((n + 1))" >"gids/$slot"
    echo 'RoCE v2' >"gid_attrs/types/$slot"
    echo "rdma$n" >"gid_attrs/ndevs/$slot"
done
printf '%s\n' NCCL_IB_GID_INDEX=3 NCCL_IB_TC=106 >/etc/nccl.conf
