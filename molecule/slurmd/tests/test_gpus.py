"""Real Slurm's verdict on a node's GRES, beside nodemend's."""

import pytest

pytestmark = pytest.mark.on("early")
GRES_CONF = "/etc/slurm/gres.conf"
# These tests start slurmd more often than systemd allows.
RESTART = "systemctl reset-failed slurmd && systemctl restart slurmd"
SHOW = "scontrol show node early"


def findings(lab, *only):
    (report,) = lab.nodemend("check", "--only", ",".join(only), "-l", "early", "--format", "json").json()["nodes"]
    return {each["id"]: each for each in report["findings"]}


def runs_a_job_on_both_gpus(node):
    return node.output("srun --immediate=30 --gres=gpu:2 hostname", user="researcher") == "early"


@pytest.fixture
def gres_conf(node):
    """Puts the file back, and the node into service."""
    text = node.read(GRES_CONF)
    yield
    node.put(GRES_CONF, text)
    node.run(RESTART)
    node.wait_for(f"! {SHOW} | grep -q INVALID_REG")
    node.run("scontrol update NodeName=early State=UNDRAIN")


def test_the_slurmd_that_gave_up_serves_both_gpus(node):
    assert "can't stat gres.conf file /dev/nvidia0" in node.output("cat /var/log/slurm/slurmd.log")
    assert runs_a_job_on_both_gpus(node)


def test_at_boot_the_files_and_the_persistence_mode_come_by_themselves(node):
    node.run("systemctl stop slurmd nvidia-persistenced && rm /dev/nvidia[01] /run/stand-in-persistence")
    node.run(": >/var/log/slurm/slurmd.log && systemctl daemon-reload && systemctl start multi-user.target")
    assert "nodemend-gpu-devices.service" in node.output("systemctl show --property=After slurmd")
    assert runs_a_job_on_both_gpus(node)
    assert "Waiting for gres.conf file" not in node.output("cat /var/log/slurm/slurmd.log")
    assert node.output("cat /run/stand-in-persistence; systemctl is-active nvidia-persistenced") == "Enabledactive"


def test_slurmd_starts_even_if_the_unit_before_it_fails(node):
    node.run("systemctl stop slurmd nodemend-gpu-devices && mv /sys/module/nvidia_uvm /run")
    node.run("systemctl start multi-user.target; mv /run/nvidia_uvm /sys/module")
    assert node.succeeds("systemctl is-failed nodemend-gpu-devices")
    assert runs_a_job_on_both_gpus(node)


@pytest.mark.parametrize(
    ("line", "counted", "words"),
    [
        ("Name=gpu Type=h100 File=/dev/nvidia0", 1, "gres.conf lists 1"),
        ("Name=gpu File=/dev/nvidia[0-1]", 0, "of type h100, but gres.conf lists 0"),
        ("AutoDetect=nvml", 0, "no such plugin"),
    ],
)
def test_what_slurm_rejects_is_a_fault(lab, node, gres_conf, line, counted, words):
    node.put(GRES_CONF, f"{line}\n")
    node.run(RESTART)
    node.wait_for(f"{SHOW} | grep -q INVALID_REG")
    assert f"lower than configured ({counted} < 2)" in node.output(f"{SHOW}; tail -n 9 /var/log/slurm/slurmctld.log")
    finding = findings(lab, "slurmd.gres")["slurmd.gres"]
    assert (finding["status"], finding["remedy"]["role"], words in finding["summary"]) == ("fault", None, True)


def test_a_listed_file_that_no_gpu_has_is_a_fault_and_gets_no_start(lab, node, gres_conf):
    node.put(GRES_CONF, "Name=gpu Type=h100 File=/dev/nvidia[1-2]\n")
    node.run(RESTART, check=False)
    node.wait_for("systemctl is-failed slurmd")
    found = findings(lab, "slurmd.gres", "slurmd.service")
    assert "can't stat gres.conf file /dev/nvidia2" in " ".join(found["slurmd.service"]["evidence"])
    assert [(each["status"], each["remedy"]["role"]) for each in found.values()] == [("fault", None)] * 2
