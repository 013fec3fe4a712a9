"""The probe where it is meant to run: on old and new Pythons, in real containers, and under a real srun."""

import json
import re
import subprocess
import sys

import pytest

from lab import Hardware, NodeSpec, hardware, host, images
from lab.testing import require_lab
from support import pythons

NODEMEND = (sys.executable, "-m", "nodemend")
VERBS = ("libibverbs1", "ibverbs-providers")
# Containers in the lab cannot lock more.
CEILING = ("-e", "memlock_limit=8192")


@pytest.fixture(scope="module")
def probe():
    return subprocess.run([*NODEMEND, "probe"], capture_output=True, text=True, check=True).stdout


def by_id(output):
    (report,) = json.loads(output)["nodes"]
    return {finding["id"]: finding for finding in report["findings"]}


def having(findings, *statuses):
    return {name for name, finding in findings.items() if finding["status"] in statuses}


@pytest.mark.parametrize("python", [pythons.oldest, pythons.newest])
def test_a_bare_python_agrees_with_the_command(probe, python, tmp_path):
    options = ("--format", "json", "-e", "rdma_required=true")
    # -S leaves out site-packages, so nothing that is installed can help.
    ran = subprocess.run([python(), "-S", "-", *options], input=probe, capture_output=True, text=True, cwd=tmp_path)
    checked = subprocess.run([*NODEMEND, "check", *options], capture_output=True, text=True)

    assert (ran.returncode, ran.stderr) == (checked.returncode, "")
    ours, theirs = by_id(ran.stdout), by_id(checked.stdout)
    assert [(name, it["status"]) for name, it in ours.items()] == [(name, it["status"]) for name, it in theirs.items()]
    assert "crashed" not in ran.stdout


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """Stand-in sysfs and device files of a host with two GPUs and an adapter."""
    require_lab(host.CONTAINER_TOOLS)
    root = tmp_path_factory.mktemp("machine")
    hardware.Tree(root, Hardware(gpus=2, adapters=1)).build()
    return root


def in_container(probe, machine, image, *flags):
    """Python is the container's first and only process."""
    sysfs = [f"--volume={machine}/sys/{name}:/sys/{name}:ro" for name in ("bus", "class", "devices", "module")]
    run = ("run", "--rm", "--interactive", "--timeout=120", "--network=none", "--security-opt=label=disable")
    python = ("python3", "-", "--format=json", "--skip=network", *CEILING)
    argv = [*host.PODMAN, *run, *images.ulimits(), *sysfs, *flags, image, *python]
    ran = subprocess.run(argv, input=probe, capture_output=True, text=True)
    assert ran.stdout, ran.stderr
    return ran.returncode, by_id(ran.stdout)


def test_a_bare_container_is_told_what_it_lacks_and_passes_once_it_has_it(probe, machine):
    code, found = in_container(probe, machine, images.node_image(), "--shm-size=64m", "--ulimit=memlock=65536:65536")

    assert code == 1
    assert having(found, "fault") == {"memlock.job", "rdma.job_devices", "rdma.job_library", "shm.job"}
    assert having(found, "warn", "unknown", "pending") == {"container_runtime.job"}
    assert "64 MiB" in found["shm.job"]["summary"]
    assert "only the host" in found["memlock.pam"]["summary"]
    assert " ".join(VERBS) in found["rdma.job_library"]["remedy"]["text"]
    assert "`--device=/dev/infiniband` to `podman run`" in found["rdma.job_devices"]["remedy"]["text"]

    # The flags come from the remedies. The stand-in device files are plain files, which --device refuses.
    advised = [re.search("`(--.*?)`", found[name]["remedy"]["text"])[1] for name in ("memlock.job", "shm.job")]
    flags = [*" ".join(advised).split(), f"--volume={machine}/dev/infiniband:/dev/infiniband"]
    code, found = in_container(probe, machine, images.node_image(packages=VERBS), *flags)

    assert code == 0
    assert having(found, "ok") >= {"memlock.job", "rdma.job_devices", "rdma.job_library", "shm.job"}
    assert found["rdma.job_library"]["summary"] == "libibverbs lists mlx5_0"


def test_libibverbs_without_its_provider_is_a_fault(probe, machine):
    devices = f"--volume={machine}/dev/infiniband:/dev/infiniband"
    _, found = in_container(probe, machine, images.node_image(packages=VERBS[:1]), devices)
    assert found["rdma.job_library"]["status"] == "fault"
    assert "the mlx5 provider is not installed" in found["rdma.job_library"]["summary"]


@pytest.fixture(scope="module")
def node(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"]))["gpu01"]


def test_under_srun_the_limit_that_slurm_propagated_is_judged(node, probe):
    command = f"srun python3 - --format json --only memlock {' '.join(CEILING)}"
    low = node.run(f"ulimit -Sl 64; {command}", user="researcher", stdin=probe, check=False)
    high = node.run(command, user="researcher", stdin=probe, check=False)

    assert node.output("ulimit -Sl 64; srun bash -c 'ulimit -l'", user="researcher") == "64"
    assert (low.rc, high.rc) == (1, 0)
    finding = by_id(low.stdout)["memlock.job"]
    assert "only 64 KiB" in finding["summary"]
    assert "PropagateResourceLimitsExcept=MEMLOCK" in finding["remedy"]["text"]
    assert having(by_id(high.stdout), "ok") == {"memlock.job"}


def test_a_batch_script_is_a_job_and_a_login_is_not(node, probe):
    node.put("/opt/probe.py", probe)
    command = "python3 /opt/probe.py --format json"
    batch = node.output(f"sbatch --quiet --wait -o out --wrap '{command}' >/dev/null; cat out", user="researcher")
    assert "memlock.job" in by_id(batch)
    assert not having(by_id(batch), "unknown")
    assert "memlock.job" not in by_id(node.run(f"salloc --quiet {command}", user="researcher", check=False).stdout)
