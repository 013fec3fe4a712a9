import base64
import json
from pathlib import Path

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_stub as cuda_stub
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import repair_toolkit as repair
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime import (
    repository as toolkit_repository,
)
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.container_runtime.read_toolkit import (
    CONFIG,
    PACKAGE,
    PACKAGES,
    package_versions,
)
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import packages
from support.container_runtime import containerd, docker, healthy, planned, toolkit

LISTS = "/etc/apt/sources.list.d"
NO_CGROUPS = "[nvidia-container-cli]\nno-cgroups = true\n"
KEY = b"\x99stand-in key"
STUBS, DRIVER = "/usr/local/cuda/lib64/stubs", "/usr/lib/x86_64-linux-gnu/libcuda.so.1"


@pytest.fixture
def node(node):
    node.gpu()
    node.put("/sys/module/nvidia/version", "570.86.10\n")
    return node


def finding(node, name, **variables):
    return node.finding(f"container_runtime.{name}", **variables)


def supply(node, names=(PACKAGE,), at_least=None, remove_old_lists=False, **options):
    with node.writer(container_runtime_repo_url="/srv/mirror", **options) as writer:
        repair.supply(writer, list(names), at_least, remove_old_lists)
    return writer.changes


def mirror(node):
    """apt offers the toolkit once its list is there."""
    offers = {}
    packages.apt(node, offers)
    node.answer("apt-get update", lambda _: offers.update({PACKAGE: ["1.18.1-1"]} if node.listdir(LISTS) else {}))
    armour = "-----{} PGP PUBLIC KEY BLOCK-----\n"
    node.put(
        "/srv/mirror/gpgkey", f"{armour.format('BEGIN')}\n{base64.b64encode(KEY).decode()}\n{armour.format('END')}"
    )


def spec(version):
    return f"kind: nvidia.com/gpu\nmounts:\n  - hostPath: /dev/nvidia0\n  - hostPath: /usr/lib/libcuda.so.{version}\n"


def podman(node):
    toolkit(node)
    node.answer("podman")
    node.mkdir("/var/lib/containers/storage")
    node.put("/usr/lib/libcuda.so.570.86.10")
    node.answer(
        "nvidia-ctk cdi generate", lambda argv: str(Path(argv[-1].partition("=")[2]).write_text(spec("570.86.10")))
    )


def test_a_node_without_gpus_is_skipped_and_asks_no_engine(node):
    node.file("/sys/bus/pci/devices/0000:17:00.0").unlink()
    docker(node)
    assert {each.status for each in node.findings("container_runtime").values()} == {Status.SKIPPED}
    assert not [command for command in node.ran if command.startswith("docker")]
    assert finding(node, "toolkit", container_runtime_engines=["docker"]).status == Status.FAULT


def test_a_node_without_an_engine_needs_no_toolkit(node):
    assert finding(node, "toolkit").status == Status.SKIPPED


def test_an_enroot_node_needs_only_the_cli(node):
    node.answer("enroot")
    assert finding(node, "toolkit").remedy.params["toolkit"] == ["libnvidia-container-tools"]
    node.answer("nvidia-container-cli", "cli-version: 1.19.1\n")
    assert {each.status for each in node.findings("container_runtime").values()} == {Status.OK, Status.SKIPPED}
    node.put("/etc/enroot/hooks.d/10-devices.sh")
    assert finding(node, "enroot").status == Status.FAULT


def test_the_release_is_a_fact(node):
    healthy(node)
    policy = catalogue.policy_from({"nodemend_only": ["container_runtime"]})
    assert survey.survey(node, policy).facts["toolkit"] == "1.19.1"


@pytest.mark.parametrize(("newest", "status"), [("1.18.0-1", Status.FAULT), ("1.17.10-1", Status.WARN)])
def test_packages_that_differ_are_brought_to_the_newest(node, newest, status):
    healthy(node)
    toolkit(node, "1.17.9-1")
    packages.package(node, "libnvidia-container1", newest)
    packages.apt(node, {name: ["1.17.9-1", newest, "1.19.0-1"] for name in PACKAGES})
    found = finding(node, "toolkit")
    assert found.status == status
    supply(node, found.remedy.params["toolkit"])
    assert set(package_versions(node).values()) == {newest}


@pytest.mark.parametrize(
    ("version", "lacking"),
    [("1.16.1-1", 6), ("1.17.4-1", 2), ("1.17.8-1", 1), ("1.19.0-1", 1), ("1.19.1-1", 0), ("1.20.0-1", 0)],
)
def test_an_old_release_is_a_warning_that_lists_the_fixes_it_lacks(node, version, lacking):
    healthy(node)
    toolkit(node, version)
    found = finding(node, "security")
    assert (found.status, len(found.evidence)) == (Status.WARN if lacking else Status.OK, lacking)
    assert not lacking or found.remedy.params["at_least"] == "1.19.1"


def test_an_upgrade_takes_the_newest_release_that_all_packages_have(node):
    toolkit(node, "1.16.1-1")
    packages.apt(node, {**{name: ["1.17.8-1", "1.18.0-1"] for name in PACKAGES}, PACKAGE: ["1.18.0-1", "1.18.1-1"]})
    supply(node, PACKAGES, "1.17.8")
    assert set(package_versions(node).values()) == {"1.18.0-1"}
    assert node.listdir(LISTS) == []


def test_the_repository_is_added_with_its_key_when_no_other_has_the_toolkit(node):
    mirror(node)
    supply(node)
    assert node.read_bytes(toolkit_repository.APT_KEY) == KEY
    entry = f"deb [signed-by={toolkit_repository.APT_KEY}] file:///srv/mirror/stable/deb/$(ARCH) /\n"
    assert node.read(toolkit_repository.APT_LIST).endswith(entry)
    assert package_versions(node) == {PACKAGE: "1.18.1-1"}


@pytest.mark.parametrize(
    ("arrange", "variables", "role"),
    [
        (lambda node: None, {}, None),
        (lambda node: packages.apt(node, {PACKAGE: ["1.18.1-1"]}), {}, "container_runtime"),
        (lambda node: node.put(toolkit_repository.APT_LIST, "# Managed by Puppet\n"), {}, "container_runtime"),
        (lambda node: None, {"container_runtime_manage_repo": False}, "container_runtime"),
    ],
)
def test_protected_lists_stop_the_role_only_if_it_may_add_the_repository(node, arrange, variables, role):
    docker(node)
    mirror(node)
    arrange(node)
    assert finding(node, "toolkit", nodemend_protected_paths=[LISTS], **variables).remedy.role == role


def test_a_dry_run_shows_the_list_and_fetches_nothing(node):
    mirror(node)
    node.file("/srv/mirror/gpgkey").unlink()
    assert "+deb [signed-by=" in json.dumps(supply(node, check_mode=True))
    assert not node.exists(LISTS)
    assert not [command for command in node.ran if command.startswith("apt-get")]


@pytest.mark.parametrize(
    ("arrange", "variables", "message"),
    [
        (lambda node: None, {"container_runtime_manage_repo": False}, "container_runtime_manage_repo is false"),
        (lambda node: None, {"container_runtime_repo_key": "/srv/none"}, "key from /srv/none: there is no such file"),
        (lambda node: node.put("/srv/mirror/gpgkey", "<html>"), {}, "not an OpenPGP public key"),
        (lambda node: node.answer("apt-get update", Result(100, err="E: not signed")), {}, "E: not signed"),
    ],
)
def test_a_failed_installation_names_its_cause_and_leaves_nothing(node, arrange, variables, message):
    mirror(node)
    arrange(node)
    with pytest.raises(RepairError, match=message):
        supply(node, **variables)
    assert node.listdir(LISTS) == []
    assert not node.exists(toolkit_repository.APT_KEY)


def test_someone_elses_list_is_not_overwritten(node):
    packages.apt(node, {})
    node.put(toolkit_repository.APT_LIST, "# switched off\n")
    with pytest.raises(RepairError, match="correct or remove it"):
        supply(node)


def test_old_lists_are_a_fault_only_when_they_block_the_installation(node):
    docker(node)
    node.put(f"{LISTS}/nvidia-container-runtime.list", "#deb file:/srv/old/$(ARCH) /\n")
    node.put(f"{LISTS}/libnvidia-container.list", "deb file:/srv/stable/deb/$(ARCH) /\n")
    assert finding(node, "apt_lists").status == Status.OK
    node.put(f"{LISTS}/nvidia-docker.list", "deb file:/srv/old/$(ARCH) /\n")
    assert finding(node, "apt_lists").status == Status.WARN
    complaint = "E: Conflicting values set for option Signed-By regarding source file:/srv/{}/amd64/ /: a != "
    node.answer("apt-get indextargets", Result(100, err=complaint.format("unrelated")))
    assert finding(node, "apt_lists").status == Status.WARN
    node.answer("apt-get indextargets", Result(100, err=complaint.format("old")))
    assert finding(node, "apt_lists").status == Status.FAULT
    supply(node, [], remove_old_lists=True)
    assert "nvidia-docker.list" not in node.listdir(LISTS)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("no_cgroups", "no-cgroups = true", "no-cgroups = false"),
        ("ldconfig", "ldconfig = '/sbin/ldconfig'", 'ldconfig = "@/sbin/ldconfig"'),
    ],
)
def test_a_setting_that_breaks_containers_is_corrected_in_place(node, name, old, new):
    healthy(node)
    text = "# site\n[nvidia-container-cli]\n#no-cgroups = true\n{} # why\nload-kmods = true\n"
    node.put(CONFIG, text.format(old))
    found = finding(node, name)
    assert found.status == Status.FAULT
    assert found.evidence[0].startswith(f"{CONFIG}:4 ")
    with node.writer() as writer:
        repair.configure(writer, found.remedy.params["settings"])
    assert node.read(CONFIG) == text.format(new)
    assert finding(node, name).status == Status.OK


@pytest.mark.parametrize("sign", ["/run/user/1000/docker.sock", "/etc/containers/oci/hooks.d/oci-nvidia-hook.json"])
def test_no_cgroups_is_left_to_rootless_engines(node, sign):
    podman(node)
    node.put(CONFIG, "[nvidia-container-cli]\nno-cgroups = true\n")
    assert finding(node, "no_cgroups").status == Status.SKIPPED
    docker(node)
    assert finding(node, "no_cgroups").status == Status.FAULT
    node.put(sign)
    found = finding(node, "no_cgroups")
    assert (found.status, found.remedy.role) == (Status.WARN, None)


@pytest.mark.parametrize(
    ("sign", "status"),
    [
        ("/home/researcher/.config/systemd/user/docker.service", Status.WARN),
        ("/usr/bin/dockerd-rootless.sh", Status.WARN),
        ("/usr/local/bin/containerd-rootless.sh", Status.WARN),
        ("/home/researcher/.bashrc", Status.FAULT),
    ],
)
def test_no_cgroups_is_never_switched_off_unasked_under_a_user_who_is_logged_out(node, sign, status):
    healthy(node)
    node.put(CONFIG, NO_CGROUPS)
    node.put(sign, mode=0o755)
    found = node.findings("container_runtime")["container_runtime.no_cgroups"]
    assert found.status == status
    assert "no-cgroups = false" in found.remedy.text
    assert planned(node, "container_runtime") == []
    assert planned(node, "container_runtime.no_cgroups") == ["container_runtime.no_cgroups"]


@pytest.mark.parametrize(
    ("version", "mode", "status"),
    [
        ("1.17.8-1", "auto", Status.FAULT),
        ("1.18.0-1", "auto", Status.OK),
        ("1.19.1-1", "legacy", Status.FAULT),
        ("1.17.8-1", "cdi", Status.OK),
        ("1.17.8-1", "jit-cdi", Status.OK),
    ],
)
def test_no_cgroups_matters_to_pods_only_while_the_runtime_calls_the_hook(node, version, mode, status):
    toolkit(node, version)
    containerd(node)
    node.put(CONFIG, f'{NO_CGROUPS}[nvidia-container-runtime]\nmode = "{mode}"\n')
    assert finding(node, "no_cgroups").status == status


@pytest.mark.parametrize(("version", "status"), [("29.1.5", Status.FAULT), ("29.2.0", Status.OK)])
def test_no_cgroups_does_not_matter_to_a_docker_that_serves_gpus_from_a_spec(node, version, status):
    toolkit(node)
    docker(node, ServerVersion=version, CDISpecDirs=["/etc/cdi"])
    node.put("/etc/cdi/nvidia.yaml", spec("570.86.10"))
    node.put(CONFIG, NO_CGROUPS)
    assert finding(node, "no_cgroups").status == status


def test_a_podman_that_came_along_gets_a_spec_only_on_request(node):
    podman(node)
    node.file("/var/lib/containers/storage").rmdir()
    found = finding(node, "podman")
    assert found.status == Status.WARN
    assert "after each driver upgrade" in found.remedy.text
    assert planned(node, "container_runtime") == []
    assert planned(node, "container_runtime", container_runtime_engines=["podman"]) == ["container_runtime.podman"]


@pytest.mark.parametrize(("refreshed", "path"), [(False, "/etc/cdi/nvidia.yaml"), (True, "/var/run/cdi/nvidia.yaml")])
def test_podman_gets_a_spec_where_it_will_stay_fresh(node, refreshed, path):
    podman(node)
    node.put("/etc/cdi/other.yaml", "kind: management.nvidia.com/gpu\n")
    if refreshed:
        node.put("/etc/systemd/system/multi-user.target.wants/nvidia-cdi-refresh.service")
    assert finding(node, "podman").status == Status.FAULT
    with node.writer() as writer:
        repair.generate_specs(writer)
    assert node.read(path) == spec("570.86.10")
    assert finding(node, "podman").status == finding(node, "cdi").status == Status.OK


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.yaml", spec("550.90.07")), ("a.json", '{"kind":"nvidia.com/gpu","mounts":[{"hostPath":"/usr/lib/gone.so"}]}')],
)
def test_a_stale_spec_is_generated_again(node, name, text):
    podman(node)
    node.put("/usr/lib/libcuda.so.550.90.07")
    node.put(f"/etc/cdi/{name}", text)
    assert finding(node, "cdi").status == Status.FAULT
    node.put("/var/run/cdi/nvidia.yaml", spec("570.86.10"))
    assert finding(node, "cdi").status == Status.WARN
    with node.writer() as writer:
        repair.generate_specs(writer)
    assert finding(node, "cdi").status == Status.OK


def stubs(node, *names):
    node.put(DRIVER, "the driver")
    node.put(f"{STUBS}/libcuda.so")
    node.symlink(f"{STUBS}/libcuda.so.1", "libcuda.so")
    node.put("/etc/ld.so.conf", "include ld.so.conf.d/*.conf\n")
    node.put("/etc/ld.so.conf.d/cuda.conf", f"/usr/local/cuda/lib64\r\n{STUBS}/ # link\n")
    packages.ldconfig(node, *names)


def test_a_stub_in_the_loaders_cache_is_taken_out_of_its_configuration(node):
    stubs(node, f"{STUBS}/libcuda.so.1", DRIVER)
    node.answer("ldconfig", lambda _: packages.ldconfig(node, DRIVER))
    found = finding(node, "cuda_stub")
    assert (found.status, found.remedy.paths) == (Status.FAULT, ["/etc/ld.so.conf.d/cuda.conf"])
    with node.writer() as writer:
        cuda_stub.unlist(writer)
    assert node.read("/etc/ld.so.conf.d/cuda.conf").startswith("/usr/local/cuda/lib64\r\n#")
    assert finding(node, "cuda_stub").status == Status.OK


@pytest.mark.parametrize(
    ("cache", "status"),
    [([DRIVER, f"{STUBS}/libcuda.so.1"], Status.OK), ([DRIVER, f"{STUBS}/libcuda.so"], Status.WARN)],
)
def test_a_stub_behind_the_driver_is_no_fault(node, cache, status):
    stubs(node, *cache)
    assert finding(node, "cuda_stub").status == status


def test_a_stub_on_the_library_path_gets_advice_in_a_job_and_on_the_host(node):
    stubs(node, DRIVER)
    node.put("/etc/profile.d/cuda.sh", f'export LD_LIBRARY_PATH="{STUBS}:$LD_LIBRARY_PATH"\n')
    assert finding(node, "cuda_stub").evidence[0].startswith("/etc/profile.d/cuda.sh:1 ")
    node.environ = {"SLURM_STEP_ID": "0", "LD_LIBRARY_PATH": STUBS}
    found = finding(node, "cuda_stub")
    assert (found.status, found.remedy.role) == (Status.FAULT, None)
    assert f"Take {STUBS} out of LD_LIBRARY_PATH" in found.remedy.text
