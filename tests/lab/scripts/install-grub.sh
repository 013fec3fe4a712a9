# The only process of the VM's first boot, which spares it the start of systemd. If it fails, the kernel ends QEMU.
export PATH=/usr/sbin:/usr/bin
grub-install /dev/vda
update-grub
sync
mount -o remount,ro /
echo 'lab: GRUB is installed'
busybox poweroff -f
