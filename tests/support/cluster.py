"""Independent witnesses on lab nodes, and a fault whose remedy needs a drain."""

OVERRIDE = "/etc/systemd/system/slurmd.service.d/override.conf"


def live_limit(node):
    """slurmd's soft limit, in KiB."""
    return int(node.output("prlimit --pid $(pidof slurmd) --memlock --noheadings --raw --output SOFT")) // 1024


def slurm_state(controller, name):
    state, _, reason = controller.output(f"sinfo -hN -n {name} -o '%T|%E'").partition("|")
    return state.rstrip("*"), reason


def break_slurmd(node, needs_drain=True):
    """Also removes all that an earlier repair left."""
    node.run("rm -rf /etc/systemd/system/slurmd.service.d /var/lib/nodemend")
    node.put(OVERRIDE, "[Service]\nLimitMEMLOCK=64K\n" + "KillMode=control-group\n" * needs_drain)
    node.run("systemctl daemon-reload && systemctl reset-failed && systemctl restart slurmd")
    node.wait_for("scontrol show slurmd | grep -q 'Slurmd PID'")
