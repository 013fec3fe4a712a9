"""Real slurmd with a running job: a restart is live only while the next start would load what the last one did."""

import json

import pytest

from lab import NodeSpec
from support.cluster import break_slurmd, live_limit

SCOPE = ("--only", "memlock.slurmd", "-e", "memlock_limit=8192", "--format", "json")
LIBRARIES = "/usr/lib/$(uname -m)-linux-gnu"
#: For each release of Slurm, changes that pile up, by a word of the reason that each must get.
CHANGES = {
    "old": {
        "/etc/default/slurmd": "cd /etc/default; echo SLURMD_OPTIONS=--bogus >slurmd; touch -r slurmctld slurmd",
        "acct_gather.conf": "echo Bogus=1 >/etc/slurm/acct_gather.conf",
        "libmunge": f"cd {LIBRARIES}; f=$(readlink libmunge.so.2); cp -p $f new; mv new $f",
    },
    "new": {
        "user.conf": "printf '[Service]\\nUser=nobody\\n' >/etc/systemd/system/slurmd.service.d/user.conf",
        "removed in /etc/slurm ": "rm /etc/slurm/cgroup.conf",
        "libnuma": f"cd {LIBRARIES}; cp libnuma.so.1 libnuma.so.1.9; ln -sf libnuma.so.1.9 libnuma.so.1",
    },
}


@pytest.fixture(scope="module")
def lab(start_module_lab):
    roles = ["controller", "compute"]
    lab = start_module_lab(NodeSpec("old", slurm=roles), NodeSpec("new", image="debian13", slurm=roles))
    for node in lab:
        node.run("sbatch -D /tmp -o /dev/null --wrap 'exec sleep 3600'", user="researcher")
        node.wait_for("pgrep -u researcher -x sleep")
    return lab


def has_its_job(node):
    return node.output("squeue -ho %T") == "RUNNING" and node.succeeds("pgrep -u researcher -x sleep")


def reports(result):
    return {node["name"]: node for node in result.json()["nodes"]}


def test_an_untouched_slurmd_is_repaired_and_undone_under_its_job(lab):
    for node in lab:
        break_slurmd(node, needs_drain=False)
        node.put("/etc/systemd/system/slurmd.service.d/files.conf", "[Service]\nLimitNOFILE=4096\n")
    # From 23.11 this gives slurmd a new process, with variables of its own.
    lab["new"].run("scontrol reconfigure")
    lab["new"].wait_for("grep -qz SLURMD_RECONF /proc/$(systemctl show --value -p MainPID slurmd)/environ")
    edit_too = ("--only", "memlock.slurmd,memlock.propagation", "-e", "memlock_manage_slurm_conf=true", *SCOPE[2:])

    repair = lab.nodemend("repair", "--yes", *edit_too)
    assert [(live_limit(node), has_its_job(node)) for node in lab] == [(8192, True)] * 2, repair.stdout
    assert repair.rc == 0, repair.stdout
    undo = lab.nodemend("undo", "--yes", *SCOPE[2:])
    assert [(live_limit(node), has_its_job(node)) for node in lab] == [(64, True)] * 2, undo.stdout


def test_a_plugin_that_is_required_and_not_installed_does_not_cost_the_job(lab):
    for node in lab:
        break_slurmd(node, needs_drain=False)
        node.put("/etc/slurm/plugstack.conf.d/site.conf", "required /usr/lib/not-installed.so\n")
    before = [node.output("pidof slurmd") for node in lab]
    try:
        found = reports(lab.nodemend("repair", "--yes", *SCOPE))
        assert [node.run("pidof slurmd", check=False).stdout.strip() for node in lab] == before
    finally:
        for node in lab:
            node.run("rm /etc/slurm/plugstack.conf.d/site.conf")
    for node in lab:
        assert (found[node.name]["outcome"], has_its_job(node)) == ("deferred", True)
        assert "plugstack.conf.d/site.conf changed" in json.dumps(found[node.name]["findings"])


def test_the_file_that_slurm_was_built_with_is_judged_and_not_a_leftover(lab):
    """The path in the real library is overwritten, as a build with another --sysconfdir would have it."""
    node, library = lab["old"], f"{LIBRARIES}/slurm-wlm/libslurmfull.so"
    node.run(f"cp -a /etc/slurm /srv/slurm; LC_ALL=C sed -i 's,/etc/slurm/slurm.conf,/srv/slurm/slurm.conf,' {library}")
    node.run("echo PropagateResourceLimitsExcept=MEMLOCK >>/etc/slurm/slurm.conf")
    try:
        break_slurmd(node, needs_drain=False)
        report = reports(lab.nodemend("check", "-l", "old", "--only", "memlock.propagation", "--format", "json"))["old"]
    finally:
        node.run(f"LC_ALL=C sed -i 's,/srv/slurm/slurm.conf,/etc/slurm/slurm.conf,' {library}")
        node.run("cp /srv/slurm/slurm.conf /etc/slurm")
    (finding,) = report["findings"]
    assert (finding["status"], finding["evidence"][0].split()[0]) == ("warn", "/srv/slurm/slurm.conf")


def test_each_kind_of_change_is_named(lab):
    for node in lab:
        break_slurmd(node, needs_drain=False)
        node.run("set -e; " + "; ".join(CHANGES[node.name].values()))
    for name, report in reports(lab.nodemend("check", *SCOPE)).items():
        (finding,) = report["findings"]
        assert finding["remedy"]["disruption"] == "drain"
        assert [word for word in CHANGES[name] if word not in " ".join(finding["evidence"])] == [], finding["evidence"]
