"""`diagnose --job` on real Slurm. The nodes share no file system, so a job's output is on its first node alone."""

import importlib.metadata
import io
import json
import re
import shlex
import sys
import tarfile
from pathlib import Path

import pytest

from lab import Hardware, NodeSpec
from lab.node import execute

ROOT = Path(__file__).parents[2]
USER = "researcher"
LIMIT = ("-e", "memlock_limit=8192")
#: It fails as NCCL does if it may lock too little.
TRAIN = """#!/bin/bash
echo 'NCCL version 2.21.5+cuda12.4'
if [ "$(ulimit -l)" -lt 8192 ]; then
  echo "$(hostname):$$:$$ [0] misc/ibvwrap.cc:252 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory"
  exit 1
fi
"""
NO_SHM = "NCCL WARN Error while creating shared memory segment /dev/shm/nccl-x1 (size 9637888)"
ACCOUNTING = """
systemctl start mariadb
mysql -e "create database slurm_acct_db"
mysql -e "create user slurm@localhost identified by 'lab'; grant all on slurm_acct_db.* to slurm@localhost"
printf '%s\\n' DbdHost=localhost SlurmUser=slurm StorageType=accounting_storage/mysql StorageUser=slurm \\
  StoragePass=lab PidFile=/run/slurmdbd.pid | install -o slurm -m 600 /dev/stdin /etc/slurm/slurmdbd.conf
printf '%s\\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=gpu01 >>/etc/slurm/slurm.conf
systemctl restart slurmdbd
"""


@pytest.fixture(scope="module")
def lab(start_module_lab):
    hardware, settings = Hardware(gpus=2, adapters=1), {"PropagateResourceLimitsExcept": "MEMLOCK"}
    lab = start_module_lab(
        NodeSpec("gpu01", slurm=["controller", "compute"], slurm_conf=settings, hardware=hardware),
        NodeSpec("gpu02", slurm=["compute"], slurm_name="n2", hardware=hardware),
    )
    for node in lab:
        node.put("/opt/train", TRAIN, mode=0o755)
    return lab


def install_without_ansible(node):
    """The command and its libraries, for the node's own Python."""
    if node.output("python3 -c 'import sys; print(*sys.version_info[:2])'") != "{} {}".format(*sys.version_info):
        pytest.skip("the node's Python cannot load this one's compiled libraries")
    wanted = (re.match(r"[\w-]+", each)[0] for each in importlib.metadata.requires("nodemend") if "extra" not in each)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", dereference=True) as archive:
        for name in ("nodemend", "ansible_collections"):
            archive.add(ROOT / "src" / name, name)
        for name in set(wanted) - {"ansible-core"}:
            for file in importlib.metadata.files(name):
                if ".." not in file.parts and file.locate().exists():
                    archive.add(file.locate(), str(file))
    node.run("mkdir -p /opt/lib && tar -xC /opt/lib && chmod -R a+rX /opt/lib", stdin=packed.getvalue())
    node.put("/usr/local/bin/nodemend", '#!/bin/sh\nPYTHONPATH=/opt/lib exec python3 -m nodemend "$@"\n', mode=0o755)
    return node


@pytest.fixture(scope="module")
def login(lab):
    return install_without_ansible(lab["gpu01"])


def submit(node, *arguments, until="! squeue -h -j {} | grep -q ."):
    job = node.output(shlex.join(["sbatch", "--parsable", *arguments]), user=USER)
    node.wait_for(until.format(job))
    return job


def with_target(lab, job):
    done = lab.nodemend("diagnose", "--job", job, "--format", "json", *LIMIT)
    assert done.stdout, done.stderr
    return done.rc, done.json()


def on(node, job, user=USER):
    return node.run(f"nodemend diagnose --format json --job {job}", user=user, check=False)


def causes(document):
    return [(cause["area"], cause["live"], cause["hosts"]) for cause in document["causes"]]


def test_an_id_leads_to_a_confirmed_cause_and_the_command_that_ends_it(lab):
    gpu02 = lab["gpu02"]
    gpu02.put("/etc/systemd/system/slurmd.service.d/site.conf", "[Service]\nLimitMEMLOCK=64K\n")
    gpu02.run("systemctl daemon-reload && systemctl restart slurmd")
    job = submit(lab["gpu01"], "-N2", "-J", "{{ 7 * 7 }}", "-o", "%x-%j.log", "--wrap", "srun /opt/train")

    code, before = with_target(lab, job)
    assert (code, causes(before)) == (1, [("memlock", "confirmed", ["gpu02"])])
    assert before["suspects"][0]["host"] == "gpu02"
    assert before["job"]["files"] == [f"gpu01:/home/{USER}/{{{{ 7 * 7 }}}}-{job}.log"]
    repair = ["-l", "gpu02", *LIMIT, "--only", "memlock"]
    assert shlex.split(before["job"]["next"][0]) == ["nodemend", "repair", "-i", str(lab.inventory), *repair]

    assert lab.nodemend("repair", "--yes", *repair).rc == 0
    assert lab["gpu01"].succeeds("srun -N2 /opt/train", user=USER)
    code, after = with_target(lab, job)
    assert (code, causes(after)) == (0, [("memlock", "refuted", ["gpu02"])])


def test_an_inventory_may_have_other_names_than_slurm(lab, tmp_path):
    hosts = json.loads(lab.inventory.read_text())["all"]["hosts"]
    renamed = {f"box-{name}": {**variables, "ansible_host": name} for name, variables in hosts.items()}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": renamed}}))
    job = submit(lab["gpu01"], "-w", "n2", "--wrap", f"echo '{NO_SHM}'; exit 1")

    command = [sys.executable, "-m", "nodemend", "diagnose", "--job", job, "--format", "json"]
    found = execute([*command, "-i", str(tmp_path / "hosts.json")], check=False, timeout=300).json()
    assert found["job"]["files"] == [f"box-gpu02:/home/{USER}/slurm-{job}.out"]
    assert causes(found) == [("shm", "refuted", [])]


def test_a_link_to_a_file_of_root_reveals_nothing(lab, login):
    login.put("/root/private.log", f"gpu01:1:1 [0] {NO_SHM} the-secret\n", mode=0o600)
    forged = "x UserId=root(0) GroupId=root(0)\nUserId=root(0)|0|0|root|"
    job = submit(login, "-w", "gpu01", "-J", forged, "--comment", forged, "-o", "link.out", "--wrap", "exit 1")
    login.run("ln -sf /root/private.log link.out", user=USER)

    for done in (on(login, job, "root"), lab.nodemend("diagnose", "--job", job, "--format", "json")):
        assert (done.rc, done.json()["causes"], done.json()["job"]["user"]) == (3, [], USER)
        assert f"link.out: Permission denied (read as {USER})" in done.stderr
        assert "the-secret" not in done.stdout + done.stderr


def test_a_user_diagnoses_an_array_and_its_tasks(login):
    script = f'[ $SLURM_ARRAY_TASK_ID != 2 ] || {{ echo "{NO_SHM}" >&2; exit 1; }}'
    job = submit(login, "-w", "gpu01", "--array=1-3", "--wrap", script)

    for asked in (job, f"{job}_2"):
        done = on(login, asked)
        assert (done.rc, causes(done.json())) == (1, [("shm", None, [])])
        assert done.json()["job"]["files"] == [f"/home/{USER}/slurm-{job}_2.out"]
    assert on(login, f"{job}_3").rc == 0


@pytest.mark.parametrize("pattern", ["%j %J %A %a %x %u %N %n %t %s %% %6j %3x %q.out", "a\\%j\\\\b.out"])
def test_the_files_are_those_that_slurm_wrote(login, pattern):
    login.run("rm -rf names && mkdir names", user=USER)
    job = submit(
        login, "-w", "gpu01", "-D", "names", "-o", f"/home/{USER}/names/{pattern}", "-e", "%j.err", "--wrap", "ls / /no"
    )
    written = login.output(f"find /home/{USER}/names -type f").splitlines()
    assert len(written) == 2
    assert sorted(on(login, job).json()["job"]["files"]) == sorted(written)


def test_what_cannot_be_diagnosed_gets_its_reason(login):
    held = submit(login, "--hold", "--wrap", "true", until="true")
    removed = submit(login, "-w", "gpu01", "-o", "gone.out", "--wrap", "rm gone.out; exit 1")
    interactive = login.output("srun -w gpu01 printenv SLURM_JOB_ID", user=USER)
    for job, code, reason in [
        ("99999", 2, "this cluster keeps no accounting"),
        (held, 2, "has not run: it is PENDING (JobHeldUser)"),
        (removed, 3, "gone.out: No such file or directory"),
        (interactive, 3, "went to the terminal of srun"),
    ]:
        done = on(login, job)
        assert (done.rc, reason in done.stderr) == (code, True), done.stderr


def test_a_stuck_job_gets_the_rank_that_is_behind_and_the_fault_that_fits(lab):
    addresses = [lab[name].output("hostname -I").split()[0] for name in ("gpu01", "gpu02")]
    ranks = [[addresses[rank // 2], 40 if rank == 3 else 41, 0] for rank in range(4)]
    lab["gpu01"].put("/opt/ras.py", (ROOT / "tests/support/stand_in_ras.py").read_text())
    port = "/sys/class/infiniband/mlx5_0/ports/1/state"
    lab["gpu02"].put(port, "1: DOWN\n")
    command = f"python3 /opt/ras.py json '{json.dumps(ranks)}'"
    job = submit(lab["gpu01"], "-N2", "--wrap", command, until=f"grep -q ready /home/{USER}/slurm-{{}}.out")
    try:
        code, found = with_target(lab, job)
    finally:
        lab["gpu01"].run(f"scancel {job}")
        lab["gpu02"].put(port, "4: ACTIVE\n")
    assert (code, causes(found)) == (1, [("rdma", "confirmed", ["gpu02"])])
    assert [(each["host"], each["rank"], each["device"]) for each in found["suspects"]] == [("gpu02", 3, "GPU 3")]


@pytest.mark.full
@pytest.mark.parametrize("image", ["debian12", "debian13"], ids=["Slurm 22.05", "Slurm 24.11"])
def test_a_job_that_has_left_the_queue_comes_from_accounting(start_lab, image):
    lab = start_lab(
        NodeSpec("gpu01", image=image, slurm=["controller", "compute"], packages=["slurmdbd", "mariadb-server"]),
        NodeSpec("gpu02", image=image, slurm=["compute"]),
    )
    node = lab["gpu01"]

    def ask(job):
        return lab.nodemend("diagnose", "--job", job, "--format", "json", *LIMIT)

    node.run(ACCOUNTING)
    node.wait_for("sacctmgr -n list cluster")
    # Slurm 24.11 refuses to start with the id that it gave itself before it had accounting.
    node.run("systemctl stop slurmctld && rm /var/lib/slurm/slurmctld/clustername && systemctl start slurmctld")
    node.wait_for("test $(sinfo -hN -t idle | wc -l) = 2")
    fails = f"echo '{NO_SHM}'; exit 1"
    node.put("/opt/job.sh", f"#!/bin/sh\n#SBATCH --output='from script.%j'\n{fails}\n", mode=0o755)
    node.put("/opt/fails", f"#!/bin/sh\n{fails}\n", mode=0o755)
    here = ("-w", "gpu01")
    plain = submit(node, *here, "--wrap", fails)
    scripted = submit(node, *here, "/opt/job.sh")
    named = submit(node, *here, "-J", "a b", "-o", "%x.%4j", "--wrap", fails)
    array = submit(node, *here, "--array=1-2", "--wrap", f"[ $SLURM_ARRAY_TASK_ID = 2 ] || {{ {fails}; }}")
    step = submit(node, *here, "--wrap", "srun true; srun -o step.%J /opt/fails -o not-this")
    parts = submit(node, *here, ":", "-w", "gpu02", "--wrap", fails)
    requeued = submit(node, "-N2", "--wrap", "sleep 300", until="squeue -h -j {} -t running | grep -q .")
    node.run("scontrol update NodeName=gpu02 State=DOWN Reason=test")
    node.wait_for(f"sacct -nXD -j {requeued} -o State | grep -q NODE_FAIL")
    assert ask(requeued).json()["job"]["state"] == "NODE_FAIL"

    expected = [
        (plain, f"slurm-{plain}.out"),
        (scripted, f"from script.{scripted}"),
        (named, f"a b.{int(named):04}"),
        (array, f"slurm-{array}_1.out"),
        (f"{step}.1", f"step.{step}.1"),
        (f"{parts}+1", f"slurm-{parts}.out"),
    ]

    def each_is_found():
        for job, file in expected:
            found = ask(job).json()
            assert (found["causes"][0]["area"], found["job"]["files"][-1]) == ("shm", f"gpu01:/home/{USER}/{file}"), job

    each_is_found()
    # The controller forgets every job, and gpu02 stays down.
    node.run("systemctl stop slurmctld && rm /var/lib/slurm/slurmctld/job_state* && systemctl start slurmctld")
    node.wait_for(f"squeue -j {plain} 2>&1 | grep -q 'Invalid job id'")
    each_is_found()
    assert ask(parts).json()["job"]["nodes"] == ["gpu01", "gpu02"]
    assert "has no step 7" in ask(f"{step}.7").stderr
    assert "unknown to Slurm's controller and to accounting" in ask("99999").stderr

    lab["gpu02"].run("systemctl stop slurmd")
    code, found = with_target(lab, requeued)
    assert (code, causes(found), found["suspects"][0]["host"]) == (1, [("slurmd", "confirmed", ["gpu02"])], "gpu02")

    node.run("systemctl stop slurmctld")
    assert ask(plain).json()["causes"][0]["area"] == "shm"
    assert "Slurm's controller does not answer" in ask("99999").stderr
