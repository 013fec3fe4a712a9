"""Faults in the files of a lab node or of a tree on it, and the witnesses that they are gone once it has started."""

import json
import shlex
from pathlib import Path

from support import toolkit_mirror

NCCL = "2.21.5-1+cuda12.4"
AREAS = "memlock,rdma,nccl,container_runtime"
POLICY = {
    "memlock_limit": 8192,
    "nccl_version": "2.21.5",
    "nccl_settings": {"NCCL_DEBUG": "WARN"},
    "container_runtime_repo_url": "/srv/toolkit-mirror",
}
PLANTED = {
    *("memlock.pam", "memlock.slurmd", "memlock.docker", "rdma.library", "nccl.pin", "nccl.settings"),
    *("container_runtime.toolkit", "container_runtime.docker"),
}
#: A service that the stand-in NCCL package asks to have started leaves this file.
STARTED = "/var/tmp/started"
#: The name servers that its script had.
RESOLVER = "/var/tmp/resolver"
_SERVICE = f"""#!/bin/sh
touch {STARTED}
"""
_FAULTS = {
    "/etc/security/limits.d/site.conf": "* - memlock 64\n",
    "/etc/systemd/system/slurmd.service.d/override.conf": "[Service]\nLimitMEMLOCK=64K\n",
    "/etc/docker/daemon.json": '{"default-ulimits": {"memlock": {"Name": "memlock", "Soft": 65536, "Hard": 65536}}}\n',
    "/etc/nccl.conf": "NCCL_DEBUG=TRACE\n",
}


def offer_packages(node):
    """Stand-ins for NCCL and the toolkit, beside Debian's own repositories."""
    script = f"cat /etc/resolv.conf >{RESOLVER}; invoke-rc.d stand-in force-reload || true"
    stand_ins = [
        {"name": "libnccl2", "versions": [NCCL], "library": "libnccl.so.2", "script": script},
        {"name": "libnccl-dev", "versions": [NCCL], "depends": "libnccl2 (= @)"},
    ]
    node.put("/etc/init.d/stand-in", _SERVICE, mode=0o755)
    node.run("for runlevel in /etc/rc[2-5S].d; do ln -s ../init.d/stand-in $runlevel/S01stand-in; done")
    node.run("cp /etc/apt/sources.list /root/")
    builder = Path(__file__).with_name("stand_in_repository.py").read_text()
    node.run(f"python3 - apt {shlex.quote(json.dumps(stand_ins))}", stdin=builder)
    node.run("mv /etc/apt/sources.list /etc/apt/sources.list.d/stand-ins.list")
    toolkit_mirror.offer(node)
    node.run("mv /root/sources.list /etc/apt/")


def plant(node, root=""):
    for path, text in _FAULTS.items():
        node.put(root + path, text)


def assert_mended(node):
    """Ask the software itself, on a node with Slurm and Docker running."""
    assert node.output("ulimit -l", user="researcher") == "8192"
    assert node.output("srun --propagate=NONE bash -c 'ulimit -l'", user="researcher") == "8192"
    assert node.output("srun bash -c 'ulimit -l'", user="researcher") == "8192"
    assert node.output("dpkg-query -Wf '${Version} ${db:Status-Want}' libnccl2") == f"{NCCL} hold"
    assert node.output("grep NCCL_DEBUG /etc/nccl.conf") == "NCCL_DEBUG=WARN"
    assert "nvidia" in node.run("docker info --format '{{json .Runtimes}}'").json()
    assert node.succeeds("ldconfig -p | grep libibverbs.so.1")
