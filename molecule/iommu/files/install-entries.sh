#!/bin/sh -e
# An entry for systemd-boot, made as a kernel package makes it.
mkdir -p /boot/loader/entries /etc/kernel
echo layout=bls >/etc/kernel/install.conf
echo 'root=/dev/sda1 ro iommu.passthrough=0 quiet' >/etc/kernel/cmdline
echo 'stand-in kernel' >/root/vmlinuz
kernel-install add 6.1.0-28-amd64 /root/vmlinuz
