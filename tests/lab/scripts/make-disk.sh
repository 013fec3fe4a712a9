# Make /out/disk.raw from the seeded image at "$root", and put its kernel beside it for the first boot.
echo vm >"$root/etc/hostname"
printf '127.0.0.1 localhost vm\n' >"$root/etc/hosts"
echo 'nameserver 10.0.2.3' >"$root/etc/resolv.conf"
rm -rf "$root/run/"*
truncate --size=6G /out/disk.raw
echo 'start=2048, type=83, bootable' | sfdisk --quiet /out/disk.raw
mke2fs -q -F -t ext4 -d "$root" -E offset=1048576,lazy_itable_init=0 /out/disk.raw 6143M
cat "$root"/boot/vmlinuz-* >/out/kernel
cat "$root"/boot/initrd.img-* >/out/initrd
