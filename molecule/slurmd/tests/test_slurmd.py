import pytest

DROP_INS = "/etc/systemd/system/slurmd.service.d"


def was_restarted(node):
    return node.output("systemctl show --value -p InvocationID slurmd") != node.output("cat /run/planted-invocation")


def has_its_job(node):
    listed = node.output(f"squeue --noheader --nodelist={node.name} --name=wrap --format=%T")
    return listed == "RUNNING" and node.succeeds("pgrep -u researcher -x sleep")


@pytest.mark.on("stale", "dead")
def test_a_job_runs_with_the_limit_of_the_unit(node):
    assert node.output(f"srun --nodelist={node.name} bash -c 'ulimit -l'", user="researcher") == "8192"


@pytest.mark.on("stale")
def test_slurmd_was_restarted_once_and_its_job_survived(node):
    # At boot, by the planting, and by the role.
    assert node.output("grep -c 'slurmd version .* started' /var/log/slurm/slurmd.log") == "3"
    assert has_its_job(node)


@pytest.mark.on("disabled", "masked")
def test_a_slurmd_that_an_admin_turned_off_stays_off(host, node):
    assert not host.service("slurmd").is_running
    assert host.run("systemctl is-enabled slurmd").stdout.strip() == node.name


@pytest.mark.on("killmode")
def test_a_restart_that_would_end_jobs_waits_for_a_drain(lab, node):
    assert not was_restarted(node)
    assert has_its_job(node)
    (report,) = lab.nodemend("check", "--only", "slurmd.limits", "-l", node.name, "--format", "json").json()["nodes"]
    (finding,) = report["findings"]
    assert (finding["status"], finding["remedy"]["disruption"]) == ("pending", "drain")
    assert "KillMode=control-group" in finding["evidence"][-1]


@pytest.mark.on("fragile")
def test_the_old_files_return_when_slurmd_does_not(host, lab, node):
    assert not was_restarted(node)
    result = lab.nodemend("repair", "--yes", "--only", "memlock,slurmd", "-l", node.name, "--format", "json")
    assert (result.rc, result.json()["nodes"][0]["outcome"]) == (1, "failed")
    assert was_restarted(node)
    assert host.file(DROP_INS).listdir() == ["override.conf"]
    assert node.output("srun bash -c 'ulimit -l'", user="researcher") == "64"
    assert has_its_job(node)
