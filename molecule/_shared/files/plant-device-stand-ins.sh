#!/bin/sh -e
# Stand-ins for what the script that makes the GPUs' device files needs of the kernel. The VM runs it on a real one.
# A container node may make no device, so this mknod writes its arguments into an ordinary file.
cat >/usr/local/sbin/mknod <<'END'
#!/bin/sh -e
echo "$4 $5 $6" >"$3"
chmod "$2" "$3"
END
chmod +x /usr/local/sbin/mknod
printf 'Character devices:\n195 nvidia\n508 nvidia-uvm\n' >/run/stand-in-devices
mount --bind /run/stand-in-devices /proc/devices
