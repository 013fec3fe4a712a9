"""Captures of a node with real Slurm, munge, dockerd, containerd and apt, on which secrets have been planted."""

import json
import socket
import subprocess
import sys

import pytest

from lab import Hardware, NodeSpec, slurm
from support import captures, lab_captures

NODEMEND = (sys.executable, "-m", "nodemend")
#: It looks like no secret, so that only the allow-list can keep it out.
SECRET = "marmalade"
PLANTED = {
    "/etc/docker/daemon.json": json.dumps(
        {
            "registry-mirrors": [f"https://{SECRET}.example.com"],
            "log-opts": {"tag": SECRET},
            "labels": [f"site={SECRET}"],
            "runtimes": {"other": {"path": "/usr/sbin/runc", "runtimeArgs": [f"--{SECRET}"]}},
        }
    ),
    "/etc/containerd/config.toml": f"""version = 2
# {SECRET}
[plugins."io.containerd.grpc.v1.cri".registry.configs."registry.example.com".auth]
username = "{SECRET}"
password = "{SECRET}"
""",
    "/etc/systemd/system/slurmd.service.d/site.conf": f"[Service]\nEnvironment=SITE={SECRET}\nLimitMEMLOCK=64K\n",
    "/etc/default/slurmd": f"SLURM_SITE={SECRET}\nLICENCE={SECRET}\n",
    "/etc/apt/sources.list.d/site.list": f"deb https://apt:{SECRET}@example.com/{SECRET}/libnvidia-container /\n",
}
POLICY = {"memlock_limit": 8192, "container_runtime_engines": ["docker", "containerd"]}


@pytest.fixture(scope="module")
def lab(start_module_lab):
    hardware, roles = Hardware(gpus=2, adapters=1), ["controller", "compute"]
    lab = start_module_lab(NodeSpec("gpu01", variant="docker", privileged=True, slurm=roles, hardware=hardware))
    for path, text in PLANTED.items():
        lab["gpu01"].put(path, text)
    lab["gpu01"].run("systemctl daemon-reload && systemctl restart containerd docker slurmd")
    for command in ("systemctl show --property=Environment slurmd", "docker info", "containerd config dump"):
        assert SECRET in lab["gpu01"].output(command)
    return lab


def probe(*options):
    return subprocess.run([*NODEMEND, "probe", *options], capture_output=True, text=True, check=True).stdout


def checked(text, *options):
    argv = [*NODEMEND, "check", "--from", "-", "--format", "json", *options]
    return json.loads(subprocess.run(argv, input=text, capture_output=True, text=True).stdout)["nodes"][0]


def test_it_gives_the_live_findings_and_none_of_the_secrets(lab, tmp_path):
    mirror = f"https://mirror:{SECRET}@example.com/{SECRET}"

    live, (plain, anonymised) = lab_captures.assert_replays(lab, tmp_path, container_runtime_repo_url=mirror, **POLICY)

    faults = {each["id"] for each in live["gpu01"]["findings"] if each["status"] == "fault"}
    assert faults >= {"memlock.slurmd", "container_runtime.toolkit"}
    # Of the list of sources only a verdict is kept.
    assert PLANTED.keys() - json.loads(plain)["files"].keys() == {"/etc/apt/sources.list.d/site.list"}
    assert [word for word in (SECRET, "MUNGE:") if word in plain + anonymised] == []
    assert [word for word in ("gpu01", *lab["gpu01"].output("hostname -I").split()) if word in anonymised] == []


@pytest.mark.parametrize("launcher", ["", "srun"])
def test_an_ordinary_user_captures_what_that_user_sees(lab, launcher):
    command = f"SITE={SECRET} {launcher} python3 - -e memlock_limit=8192"
    run = {"user": "researcher", "stdin": probe(), "check": False}
    slurm.wait_until_idle(lab["gpu01"], lab.specs)
    (live,) = lab["gpu01"].run(f"{command} --format json", **run).json()["nodes"]

    taken = lab["gpu01"].run(f"{command} --capture", **run)

    assert (taken.rc, SECRET in taken.stdout) == (0, False)
    assert "without root" in taken.stderr
    assert captures.verdicts(checked(taken.stdout, "-e", "memlock_limit=8192")) == captures.verdicts(live)
    assert ("memlock.job" in captures.verdicts(live)) == bool(launcher)


def test_the_playbook_saves_a_file_and_a_host_that_is_away_costs_no_other(lab, tmp_path):
    lab.playbook("nodemend.gpu.capture", "-e", f"nodemend_capture_dir={tmp_path}/playbook")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (tmp_path / "away.ini").write_text(f"away ansible_host=127.0.0.1 ansible_port={closed.getsockname()[1]}\n")
        done = lab.nodemend("capture", "-o", f"{tmp_path}/command", "-i", f"{tmp_path}/away.ini")

    assert checked((tmp_path / "playbook/gpu01.json").read_text())["name"] == "gpu01"
    assert (done.rc, [path.name for path in (tmp_path / "command").iterdir()]) == (3, ["gpu01.json"])
    assert "away was not captured" in done.stderr


def test_a_baseline_from_the_node_is_met_until_a_gpu_leaves_the_bus(lab, tmp_path):
    taken = lab.nodemend("baseline")
    assert taken.rc == 0, taken.stderr
    (tmp_path / "hardware.yml").write_text(taken.stdout)

    def expected():
        options = ("--only", "hardware.expected", "-e", f"@{tmp_path}/hardware.yml", "--format", "json")
        (finding,) = lab.nodemend("check", *options).json()["nodes"][0]["findings"]
        return finding["status"], finding["summary"]

    assert expected()[0] == "ok"
    lab["gpu01"].run("mv /sys/bus/pci/devices/0000:02:00.0 /tmp")
    try:
        assert expected() == ("fault", "the node has 1 GPU, expected 2")
    finally:
        lab["gpu01"].run("mv /tmp/0000:02:00.0 /sys/bus/pci/devices")
