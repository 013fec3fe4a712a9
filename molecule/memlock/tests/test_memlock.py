import json

import pytest

on_slurm = pytest.mark.on("debian12", "debian13")


@on_slurm
def test_a_login_gets_the_raised_limit(node):
    assert node.output("ulimit -Sl; ulimit -Hl", user="researcher").split() == ["8192", "8192"]


@on_slurm
def test_a_job_gets_the_raised_limit_even_from_a_shell_with_a_low_one(node):
    assert node.output("ulimit -l 64; srun bash -c 'ulimit -l'", user="researcher") == "8192"


@on_slurm
def test_the_job_that_was_running_still_is(host):
    assert host.check_output("squeue --noheader --name=earlier --format=%T") == "RUNNING"
    assert host.run("pgrep -u researcher -x sleep").succeeded


@pytest.mark.on("debian12")
def test_the_controller_has_the_sites_list_with_memlock_added(host):
    assert "PropagateResourceLimitsExcept = NOFILE,MEMLOCK\n" in host.check_output("scontrol show config")


@on_slurm
def test_the_sites_own_files_are_as_they_were(host):
    assert host.file("/etc/security/limits.d/10-site.conf").content == b"@researcher\t-\tmemlock\t64\r\n"
    assert host.file("/etc/systemd/system/slurmd.service.d/override.conf").contains("LimitMEMLOCK=64K")


@pytest.mark.on("engines")
def test_containerd_runs_with_the_raised_limit(host):
    pid = host.check_output("systemctl show --value --property=MainPID containerd")
    assert host.check_output(f"prlimit --pid {pid} --memlock --noheadings --output=SOFT").strip() == str(8192 * 1024)


@pytest.mark.on("engines")
def test_docker_gives_a_new_container_the_raised_limit(host):
    host.check_output("tar -c --files-from=/dev/null | docker import - empty")
    container = host.check_output("docker create empty /none")
    ulimits = json.loads(host.check_output(f"docker inspect {container}"))[0]["HostConfig"]["Ulimits"]
    assert ulimits == [{"Name": "memlock", "Soft": 8192 * 1024, "Hard": 8192 * 1024}]
    assert "site=lab" in host.check_output("docker info")


def test_a_limit_above_the_ceiling_is_named_and_restarts_nothing(lab):
    show = "systemctl show --property=InvocationID slurmd"
    before = lab["debian12"].output(show)
    result = lab.nodemend("repair", "--yes", "--only=memlock", "-ldebian12", "-ememlock_limit=-1", "--format=json")
    (node,) = result.json()["nodes"]
    summaries = {finding["id"]: finding["summary"] for finding in node["findings"]}
    assert "a ceiling of 8 MiB" in summaries["memlock.slurmd"]
    assert (result.rc, node["changed"], lab["debian12"].output(show)) == (1, False, before)
