# Turn a node image into one that boots from a disk.
echo '/dev/vda1 / ext4 defaults 0 0' >/etc/fstab
# QEMU caches translated code by address: without norandmaps it translates libc again for every process.
cat >/etc/default/grub <<CONF
GRUB_DEFAULT=0
GRUB_TIMEOUT=0
GRUB_DISTRIBUTOR=Debian
GRUB_TERMINAL=console
GRUB_CMDLINE_LINUX_DEFAULT="quiet init_on_alloc=0"
GRUB_CMDLINE_LINUX="console=ttyS0 net.ifnames=0 mitigations=off norandmaps cryptomgr.notests apparmor=0 intel_iommu=on"
CONF

cat >/etc/systemd/network/eth0.network <<CONF
[Match]
Name=eth0
[Network]
Address=10.0.2.15/24
Gateway=10.0.2.2
IPv6AcceptRA=no
CONF

cat >/etc/systemd/system/soft-roce.service <<CONF
[Unit]
Description=A real verbs device, rxe0, in software
Requires=sys-subsystem-net-devices-eth0.device
After=sys-subsystem-net-devices-eth0.device
Before=slurmd.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=modprobe rdma_rxe
ExecStart=rdma link add rxe0 type rxe netdev eth0
ExecStart=udevadm settle
[Install]
WantedBy=multi-user.target
CONF

# End SSH sessions while the network is still up, or their clients wait for a time-out at every reboot.
mkdir /etc/systemd/system/ssh.service.d
printf '[Service]\nKillMode=mixed\n' >/etc/systemd/system/ssh.service.d/lab.conf

# Slurm resolves no name, not even its own, until eth0 has an address, and gives up after ten seconds.
systemctl enable systemd-networkd.service systemd-networkd-wait-online.service
systemctl disable docker.service docker.socket containerd.service
systemctl mask serial-getty@.service modprobe@.service
