#!/bin/sh -e
drop_in() {
    mkdir -p /etc/systemd/system/slurmd.service.d
    printf '%s\n' '[Service]' "$@" >/etc/systemd/system/slurmd.service.d/override.conf
}
restart() {
    systemctl daemon-reload
    systemctl restart slurmd
}
start_job() {
    cd /tmp
    runuser -u researcher -- sbatch --nodelist="$1" --output=/dev/null --wrap 'touch /tmp/begun; exec sleep 3600'
    timeout 60 sh -c 'until [ -e /tmp/begun ]; do sleep 0.1; done'
}

case $1 in
stale)
    drop_in LimitMEMLOCK=64K
    restart
    start_job stale
    drop_in LimitMEMLOCK=8M
    ;;
killmode)
    drop_in KillMode=control-group LimitMEMLOCK=64K
    restart
    start_job killmode
    drop_in KillMode=control-group LimitMEMLOCK=8M
    ;;
fragile)
    # This slurmd starts only while its limit is low.
    drop_in LimitMEMLOCK=64K "ExecStartPre=/bin/grep -q 'locked memory *65536' /proc/self/limits"
    restart
    start_job fragile
    ;;
early)
    # The daemon as Ubuntu starts it.
    printf '%s\n' '[Service]' "ExecStart=/bin/sh -c 'sleep infinity' --no-persistence-mode" \
        >/etc/systemd/system/nvidia-persistenced.service
    systemctl daemon-reload
    sed -i 's/^NodeName=.*/& Gres=gpu:h100:2/; 1i GresTypes=gpu' /etc/slurm/slurm.conf
    echo 'Name=gpu Type=h100 File=/dev/nvidia[0-1]' >/etc/slurm/gres.conf
    systemctl stop slurmd
    systemctl restart slurmctld
    rm /dev/nvidia[01]
    systemctl start slurmd || true
    timeout 60 sh -c 'until systemctl --quiet is-failed slurmd; do sleep 1; done'
    ;;
dead) systemctl stop slurmd munge ;;
disabled) systemctl disable --now slurmd ;;
masked) systemctl mask --now slurmd ;;
esac
systemctl show --value --property=InvocationID slurmd >/run/planted-invocation
