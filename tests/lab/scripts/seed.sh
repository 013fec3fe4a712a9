# Copy the files in /seed to the node whose root is "$root", and enable "$services" there.
cp -RP --no-preserve=mode /seed/. "$root/"
chmod 600 "$root/etc/ssh/lab_host_key"
if [ -n "$services" ]; then
    systemctl --quiet --root="$root/" enable $services
    # Slurm learnt to do without control groups in 23.11.
    case $(slurmd -V) in
        *" "1* | *" "2[012].* | *" "23.02.*) plugin=cgroup/v1 ;;
        *) plugin=disabled ;;
    esac
    echo "CgroupPlugin=$plugin" >"$root/etc/slurm/cgroup.conf"
fi
