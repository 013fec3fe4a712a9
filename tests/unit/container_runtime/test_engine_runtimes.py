import json
import time
import tomllib
from pathlib import Path

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_runtimes as runtimes
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import cri
from support.container_runtime import (
    CONFIG_TOML,
    DAEMON_JSON,
    DOCKER_PID,
    REGISTERED,
    container,
    containerd,
    docker,
    google_a3,
    healthy,
    kubelet,
    planned,
    toolkit,
)

DOCKER, CONTAINERD = "container_runtime.docker", "container_runtime.containerd"
CAPTURES = Path(__file__).parent / "captures"  # Written by nvidia-ctk 1.20.
V2, V3 = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime"
BINARY = "/usr/bin/nvidia-container-runtime"
HOOK, SETTINGS = f"{BINARY}-hook", "/etc/nvidia-container-runtime/config.toml"


@pytest.fixture
def node(node):
    node.gpu()
    toolkit(node)
    return node


@pytest.fixture
def live(monkeypatch):
    """What a stand-in for the CRI plugin reports."""
    settings = {"defaultRuntimeName": "runc", "runtimes": {"runc": {"options": None}}}
    monkeypatch.setattr(cri, "live_config", lambda *_: {"containerd": settings})
    return settings


def register(node, engine, **options):
    with node.writer(**options) as writer:
        runtimes.register(writer, engine)
    return writer.changes


def test_a_healthy_node_has_nothing_to_report(node):
    healthy(node)
    assert {each.status for each in node.findings("container_runtime").values()} == {Status.OK, Status.SKIPPED}


def test_docker_goes_from_fault_through_pending_to_ok_with_the_result_of_nvidia_ctk(node):
    docker(node, (CAPTURES / "docker-before.json").read_text(), containers=[container()])
    fault = node.finding(DOCKER, container_runtime_default=True)
    assert (fault.status, fault.remedy.activation) == (Status.FAULT, ["reload:docker"])
    assert fault.remedy.disruption == Disruption.RESTART
    register(node, "docker", container_runtime_default=True)
    assert json.loads(node.read(DAEMON_JSON)) == json.loads((CAPTURES / "docker-after.json").read_text())
    assert node.finding(DOCKER).status == Status.PENDING
    docker(node, Runtimes=REGISTERED, DefaultRuntime="nvidia")
    assert node.finding(DOCKER, container_runtime_default=True).status == Status.OK
    assert register(node, "docker", container_runtime_default=True) == []


@pytest.mark.parametrize("path", ["runc", "/opt/gone/nvidia-container-runtime"])
def test_the_name_nvidia_is_no_proof_and_only_the_path_is_corrected(node, path):
    entry = {"nvidia": {"path": path, "runtimeArgs": ["--debug"]}}
    docker(node, {"runtimes": entry}, Runtimes=entry)
    assert node.finding(DOCKER).status == Status.FAULT
    register(node, "docker")
    expected = {"runtimes": {"nvidia": {"path": "nvidia-container-runtime", "runtimeArgs": ["--debug"]}}}
    assert json.loads(node.read(DAEMON_JSON)) == expected


def test_docker_with_only_the_gpus_flag_is_left_alone_unless_named(node):
    google_a3(node)
    finding = node.finding(DOCKER)
    assert (finding.status, planned(node, "container_runtime")) == (Status.WARN, [])
    assert "`--gpus` works" in finding.summary
    assert planned(node, DOCKER) == [DOCKER]


@pytest.mark.parametrize(
    ("arrange", "variables"),
    [
        (lambda node: None, {"container_runtime_default": True}),
        (lambda node: None, {"container_runtime_engines": ["docker"]}),
        (lambda node: docker(node, {"default-runtime": "nvidia"}), {}),
        (lambda node: docker(node, containers=[container(Runtime="nvidia")]), {}),
        (lambda node: kubelet(node, flags="--container-runtime-endpoint=unix:///run/cri-dockerd.sock"), {}),
        (lambda node: node.file(HOOK).unlink(), {}),
        (lambda node: node.put(SETTINGS, '[nvidia-container-runtime]\nmode = "cdi"\n'), {}),
    ],
)
def test_docker_needs_the_runtime_if_something_refers_to_it_or_nothing_else_works(node, arrange, variables):
    google_a3(node)
    arrange(node)
    assert node.finding(DOCKER, **variables).status == Status.FAULT


@pytest.mark.parametrize(
    ("info", "runtime", "gpus"),
    [
        ({"ServerVersion": "29.2.0", "CDISpecDirs": ["/etc/cdi"]}, Status.WARN, Status.OK),
        ({"ServerVersion": "28.5.2", "CDISpecDirs": ["/etc/cdi"]}, Status.WARN, Status.WARN),
        ({"ServerVersion": "29.2.0", "CDISpecDirs": []}, Status.FAULT, Status.WARN),
    ],
)
def test_a_cdi_spec_stands_in_for_the_hook_as_far_as_docker_reads_it(node, info, runtime, gpus):
    docker(node, **info)
    node.file(HOOK).unlink()
    node.put("/var/run/cdi/nvidia.yaml", "kind: nvidia.com/gpu\n")
    assert (node.finding(DOCKER).status, node.finding("container_runtime.docker_gpus").status) == (runtime, gpus)


def test_a_runtime_that_the_engine_knows_by_its_path_need_not_be_on_path(node):
    entry = {"nvidia": {"path": "/opt/site/bin/nvidia-container-runtime"}}
    docker(node, {"runtimes": entry}, Runtimes=entry)
    node.file(BINARY).unlink()
    assert node.finding("container_runtime.toolkit").status == Status.FAULT
    node.put(entry["nvidia"]["path"], mode=0o755)
    assert node.finding("container_runtime.toolkit").status == node.finding(DOCKER).status == Status.OK


def test_runtimes_may_be_both_flags_and_in_the_file_but_then_docker_is_not_reloaded(node):
    site = {"runtimes": {"kata": {"path": "/usr/bin/kata"}}}
    docker(node, site, flags=f"--add-runtime nvidia={BINARY}", Runtimes=REGISTERED)
    assert node.finding(DOCKER).status == Status.OK
    assert node.finding(DOCKER, container_runtime_default=True).remedy.activation == ["restart:docker"]
    assert node.finding("shm.docker").remedy.role is None


def test_a_missing_runtime_beside_flags_and_a_key_is_not_blamed_on_the_file(node):
    docker(node, {"runtimes": {"kata": {"path": "/usr/bin/kata"}}}, flags="--add-runtime runsc=/usr/bin/runsc")
    finding = node.finding(DOCKER, container_runtime_engines=["docker"])
    assert finding.summary.startswith("docker has no NVIDIA runtime, so ")
    assert f"Pass --add-runtime nvidia={BINARY}" in finding.remedy.text
    assert register(node, "docker") == []


def test_a_runtime_that_is_live_but_not_on_disk_is_a_warning(node):
    docker(node, {}, Runtimes=REGISTERED)
    assert node.finding(DOCKER).status == Status.WARN


def test_a_stopped_docker_is_configured_but_not_started(node):
    docker(node)
    node.service("docker")
    assert node.finding(DOCKER).remedy.activation == []
    register(node, "docker")
    assert node.finding(DOCKER).status == Status.OK


def test_a_runtime_given_as_a_flag_is_not_repeated_in_the_file(node):
    docker(node, flags=f"--add-runtime nvidia={BINARY}", Runtimes=REGISTERED)
    assert node.finding(DOCKER).status == Status.OK
    register(node, "docker", container_runtime_default=True)
    assert json.loads(node.read(DAEMON_JSON)) == {"default-runtime": "nvidia"}


def test_a_flag_from_an_environment_file_turns_the_remedy_into_advice(node):
    docker(node)
    unit = "[Service]\nEnvironmentFile=-/etc/default/docker\nExecStart=\nExecStart=/usr/bin/dockerd $OPTS\n"
    node.put("/etc/systemd/system/docker.service.d/site.conf", unit)
    node.put("/etc/default/docker", '#OPTS=""\nOPTS="--debug \\\n --add-runtime=kata=/usr/bin/kata"\n')
    remedy = node.finding(DOCKER).remedy
    assert remedy.role is None
    assert f"--add-runtime nvidia={BINARY}" in remedy.text
    assert register(node, "docker") == []


def test_a_key_that_is_already_in_both_places_is_reported(node):
    docker(node, {"hosts": ["unix:///run/d.sock"]})
    finding = node.finding(DOCKER)
    assert finding.remedy.role is None
    assert "sets hosts, which is also a flag" in finding.evidence[0]


def test_the_file_that_the_unit_names_is_edited(node):
    docker(node, flags="--config-file /srv/docker.json")
    register(node, "docker")
    assert "nvidia" in json.loads(node.read("/srv/docker.json"))["runtimes"]
    assert not node.exists(DAEMON_JSON)


def test_a_file_that_does_not_parse_is_left_alone(node, live):
    docker(node, '{\n  "a": 1\n  "b": 2\n}')
    containerd(node, "version = 2\n[plugins\n")
    for engine, where in (("docker", f"{DAEMON_JSON}:3 "), ("containerd", f"{CONFIG_TOML}:2 ")):
        finding = node.finding(f"container_runtime.{engine}")
        assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
        assert finding.evidence[0].startswith(where)
        with pytest.raises(RepairError, match=where):
            register(node, engine)


def test_a_draft_that_the_engine_rejects_is_not_installed(node):
    docker(node, "{}")
    containerd(node)
    node.answer("dockerd --validate", Result(1, err="no"))
    node.answer("containerd --config", Result(1, out="password = 'x'", err="no"))
    for engine in ("docker", "containerd"):
        with pytest.raises(RepairError, match=r"rejects the new .*: no$"):
            register(node, engine)
    assert (node.read(DAEMON_JSON), node.read(CONFIG_TOML)) == ("{}", "version = 2\n")


def test_a_runtime_is_never_registered_without_its_program(node):
    docker(node, containers=[container(DeviceRequests=[{}])])
    node.file(BINARY).unlink()
    remedy = node.finding(DOCKER).remedy
    assert (remedy.params["toolkit"], remedy.applying) == (["nvidia-container-toolkit"], Disruption.DRAIN)
    with pytest.raises(RepairError, match="is not installed"):
        register(node, "docker")
    assert "nvidia" in register(node, "docker", check_mode=True)[0]["diff"]


@pytest.mark.parametrize(
    ("born", "running", "step", "gpus"),
    [(-30, 0, "restart", Status.WARN), (-30, 1, "reload", Status.WARN), (-9000, 0, "reload", Status.OK)],
)
def test_docker_is_restarted_only_if_it_predates_the_toolkit_and_that_is_harmless(node, born, running, step, gpus):
    docker(node, containers=[container()] * running)
    node.service("docker", DOCKER_PID, ExecMainStartTimestampMonotonic=int((time.monotonic() - 3000) * 1e6))
    node.answer("stat", f"{time.time() + born:.3f}\n")
    assert node.finding(DOCKER).remedy.activation == [f"{step}:docker"]
    assert node.finding("container_runtime.docker_gpus").status == gpus


def test_no_secret_reaches_a_finding_or_a_diff(node, live):
    docker(node, '{"log-opts": {"loki-batch": "hunter2"}}')
    containerd(node, f'version = 2\n[plugins."{V2}".registry.configs.a.headers]\nx-site = "hunter2"\n')
    findings = [each.to_json() for each in node.findings("container_runtime").values()]
    changes = register(node, "docker") + register(node, "containerd")
    assert all("nvidia-container-runtime" in change["diff"] for change in changes)
    assert "hunter2" not in json.dumps([findings, changes])


@pytest.mark.parametrize(
    ("config", "plugin"),
    [
        (None, V2),
        ("# empty\n", V2),
        ("root = '/x'\n", "cri"),
        ("version = 2\n", V2),
        ("version = 3\n", V3),
        ("version = 4", V3),
    ],
)
def test_containerd_gets_the_runtime_under_its_versions_plugin_and_keeps_runc(node, live, config, plugin):
    containerd(node, config)
    assert node.finding(CONTAINERD).remedy.activation == ["restart:containerd"]
    register(node, "containerd")
    runc = {"runtime_type": "io.containerd.runc.v2"}
    runtimes = {"runc": runc, "nvidia": {**runc, "options": {"BinaryName": BINARY}}}
    assert tomllib.loads(node.read(CONFIG_TOML))["plugins"] == {plugin: {"containerd": {"runtimes": runtimes}}}
    assert (config or "") in node.read(CONFIG_TOML)
    assert node.finding(CONTAINERD).status == Status.PENDING
    live["runtimes"]["nvidia"] = {"options": {"BinaryName": BINARY}}
    assert node.finding(CONTAINERD).status == Status.OK
    assert node.finding(CONTAINERD, container_runtime_default=True).status == Status.FAULT


@pytest.mark.parametrize("version", ["v2", "v3"])
def test_the_drop_in_of_nvidia_ctk_is_recognised(node, version):
    containerd(node, (CAPTURES / f"containerd-{version}-after.toml").read_text())
    node.put("/etc/containerd/conf.d/99.toml", (CAPTURES / f"containerd-{version}-after-99-nvidia.toml").read_text())
    node.service("containerd")
    assert node.finding(CONTAINERD, container_runtime_default=True).status == Status.OK


@pytest.mark.parametrize(("version", "status"), [("1.7.24", Status.FAULT), ("v2.1.4", Status.OK)])
def test_an_import_hides_the_main_files_runtimes_only_from_containerd_1(node, version, status):
    entry = f'[plugins."{V2}".containerd.runtimes.nvidia.options]\nBinaryName = "{BINARY}"\n'
    containerd(node, f'version = 2\nimports = ["cni.toml", "config.toml"]\n{entry}', version)
    node.put("/etc/containerd/cni.toml", f'[plugins."{V2}".cni]\nbin_dir = "/x"\n')
    node.service("containerd")
    assert node.finding(CONTAINERD).status == status
    changed = [change["path"] for change in register(node, "containerd")]
    assert changed == (["/etc/containerd/cni.toml"] if status == Status.FAULT else [])
    assert node.finding(CONTAINERD).status == Status.OK


def test_a_cri_plugin_that_does_not_answer_is_not_called_ok(node):
    containerd(node)
    register(node, "containerd")
    assert node.finding(CONTAINERD).status == Status.UNKNOWN


@pytest.mark.parametrize(
    ("arrange", "why"),
    [
        (lambda node: node.put(CONFIG_TOML, 'disabled_plugins = ["cri"]\n'), "disabled"),
        (lambda node: (docker(node), node.units.pop("kubelet.service")), "serves no kubelet"),
        (lambda node: node.put("/usr/local/nvidia/toolkit/nvidia-ctk"), "GPU Operator"),
        (lambda node: node.service("rke2-agent", 5), "RKE2"),
        (lambda node: node.service("containerd", UnitFileState="disabled"), "neither running nor enabled"),
    ],
)
def test_a_containerd_that_needs_no_entry_from_us_is_skipped(node, live, arrange, why):
    containerd(node)
    arrange(node)
    finding = node.finding(CONTAINERD)
    assert finding.status == Status.SKIPPED
    assert why in finding.summary


def test_the_gpu_operators_runtime_is_skipped_even_when_asked_for(node):
    node.file(BINARY).unlink()
    docker(node, {"runtimes": {"nvidia": {"path": "/usr/local/nvidia/toolkit/nvidia-container-runtime"}}})
    findings = node.findings("container_runtime", container_runtime_engines=["docker"])
    assert [each.id for each in findings.values() if each.status != Status.SKIPPED] == ["container_runtime.reload"]


def test_an_engine_that_the_policy_names_must_be_installed(node):
    finding = node.finding(DOCKER, container_runtime_engines=["docker"])
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
