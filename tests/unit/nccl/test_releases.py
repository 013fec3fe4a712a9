import io
import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import nccl_release, repair
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl.bugs import BUGS
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import PolicyError
from support import nccl, packages

BUILDS = [f"2.21.5-1+cuda{cuda}" for cuda in ("11.0", "11.8", "12.2", "12.4", "12.5", "13.0")]
OFFERS = {name: ["2.18.1-1+cuda12.1", *BUILDS, "2.28.9-1+cuda13.0"] for name in ("libnccl2", "libnccl-dev")}


def driver(node, version):
    node.put("/sys/module/nvidia/version", f"{version}\n")


def facts(node, **variables):
    node.forget()
    return survey.survey(node, catalogue.policy_from({"nodemend_only": "nccl", **variables})).facts


def pin(node, version, **options):
    with node.writer(**options) as writer:
        repair.hold_at(writer, version)
    return [change["summary"] for change in writer.changes]


@pytest.mark.parametrize("family", ["debian", "rpm"])
def test_a_node_without_nccl_is_skipped_without_a_process(node, family):
    if family == "rpm":
        packages.rpms(node, bash="5.1.8-9.el9")
    assert {finding.status for finding in node.findings("nccl").values()} == {Status.SKIPPED}
    assert not [command for command in node.ran if not command.startswith("systemctl")]


@pytest.mark.parametrize("spelling", ["2.21.5", "v2.21.5-1", "2.21.5-1+cuda12.4", "2.21.5+cuda12.4"])
def test_each_spelling_of_the_pin_matches_the_package(node, spelling):
    nccl.healthy(node)
    assert node.finding("nccl.pin", nccl_version=spelling).status is Status.OK


def test_a_yaml_float_is_refused_by_the_policy_and_by_the_module(node):
    with pytest.raises(PolicyError, match="read it as a number"):
        node.finding("nccl.pin", nccl_version=2.20)
    with pytest.raises(RepairError, match="read it as a number"):
        pin(node, 2.20)


@pytest.mark.parametrize(
    ("runtime", "dev", "says"),
    [
        ((None,), (None,), "libnccl2 is not installed"),
        (("2.21.50-1+cuda12.4", True), (None,), "libnccl2 is at 2.21.50-1+cuda12.4"),
        (("2.21.5-1+cuda13.0", True), (None,), "which the driver cannot run"),
        (("2.21.5-1+cuda12.4", True), ("2.21.5-1+cuda12.2", True), "libnccl-dev is at 2.21.5-1+cuda12.2"),
        (("2.21.5-1+cuda12.4", True), ("2.21.5-1+cuda12.4", False), "not held"),
        (("2.21.5-1+cuda12.4", True, "half-configured"), (None,), "only half installed"),
    ],
)
def test_what_breaks_the_pin_is_a_fault_that_one_repair_mends(node, runtime, dev, says):
    driver(node, "550.90.07")
    packages.apt(node, OFFERS)
    packages.package(node, "libnccl2", *runtime)
    packages.package(node, "libnccl-dev", *dev)
    finding = node.finding("nccl.pin", nccl_version="2.21.5")
    assert (finding.status, finding.remedy.role) == (Status.FAULT, "nccl")
    assert says in finding.summary
    pin(node, "2.21.5")
    assert node.finding("nccl.pin", nccl_version="2.21.5").summary == "NCCL is held at 2.21.5-1+cuda12.4"


def test_a_hold_alone_installs_nothing(node):
    packages.apt(node, {})
    nccl.system_package(node, dev=False)
    assert not node.finding("nccl.pin", nccl_version="2.21.5").remedy.activation
    assert pin(node, "2.21.5") == ["hold libnccl2 2.21.5-1+cuda12.4"]
    assert not [command for command in node.ran if command.startswith("apt-get")]


def test_a_versionlock_holds_only_the_version_that_it_names(node):
    packages.rpms(node, libnccl="2.21.5-1+cuda12.4")
    node.put("/etc/dnf/plugins/versionlock.conf", "[main]\nenabled = 1\nlocklist = /etc/dnf/locks\n")
    for lock, status in (("2.21.5-1+cuda12.4", Status.OK), ("2.18.1-1+cuda12.1", Status.FAULT)):
        node.put("/etc/dnf/locks", f"libnccl-0:{lock}.*\n")
        assert node.finding("nccl.pin", nccl_version="2.21.5").status is status


@pytest.mark.parametrize(
    ("branch", "present", "cuda"),
    [
        (470, (), "11.0"),
        (525, (), "11.8"),
        (525, (12, 1), "12.2"),
        (550, (), "12.4"),
        (550, (11, 4), "11.8"),
        (550, (13, 0), "12.4"),
        (580, (), "13.0"),
        (580, (12, 1), "12.5"),
        (None, (), "11.0"),
        (None, (12, 4), "12.2"),
    ],
)
def test_the_build_suits_the_driver_and_keeps_the_cuda_major(branch, present, cuda):
    assert nccl_release.choose(BUILDS, nccl_release.parse("2.21.5"), branch, present) == f"2.21.5-1+cuda{cuda}"


@pytest.mark.parametrize(
    ("version", "why"), [("2.19.3", "is not available"), ("2.28.9", "has no build that driver branch 550 can run")]
)
def test_a_pin_that_cannot_be_met_fails_before_any_change_and_lists_the_offers(node, version, why):
    driver(node, "550.90.07")
    packages.apt(node, OFFERS)
    assert why in pin(node, version, check_mode=True)[0]
    assert not [command for command in node.ran if command.startswith("apt-get")]
    with pytest.raises(RepairError, match=f"{why}; the repositories offer 2.28.9.*2.18.1"):
        pin(node, version)
    assert [command.split()[1] for command in node.ran if command.startswith("apt-get")] == ["update"]
    assert not node.exists("/var/lib/nodemend")


def test_a_suffix_that_the_driver_cannot_run_is_advice(node):
    driver(node, "550.90.07")
    assert node.finding("nccl.pin", nccl_version="2.28.9-1+cuda13.0").remedy.role is None


@pytest.mark.parametrize(
    ("release", "status"),
    [
        ("2.4.2", Status.FAULT),
        ("2.4.6", Status.OK),
        ("2.17.1", Status.OK),
        ("2.18.1", Status.FAULT),
        ("2.18.3", Status.OK),
        ("2.20.3", Status.FAULT),
        ("2.23.4", Status.OK),
        ("2.25.1", Status.WARN),
        ("2.26.2", Status.WARN),
        ("2.26.5", Status.OK),
        ("2.99.1", Status.OK),
    ],
)
def test_only_releases_inside_a_bounded_range_are_bad(node, release, status):
    nccl.system_package(node, f"{release}-1+cuda12.1")
    assert node.finding("nccl.known_bugs").status is status


def test_every_bug_is_bounded_and_sourced():
    assert all(bug.first < bug.fixed_in and bug.symptom and bug.source.startswith("https://") for bug in BUGS)


def test_without_a_sound_pin_the_role_picks_no_release(node):
    nccl.system_package(node, "2.18.1-1+cuda12.1")
    roles = [node.finding("nccl.known_bugs", nccl_version=it).remedy.role for it in (None, "2.20.3", "2.21.5")]
    assert roles == [None, None, "nccl"]


def test_a_workaround_counts_only_if_nccl_reads_it(node):
    nccl.system_package(node, "2.4.2-1+cuda10.1")
    for line, status in (("export NCCL_SHM_DISABLE=1", Status.FAULT), ("NCCL_SHM_DISABLE=1", Status.OK)):
        node.put("/etc/nccl.conf", line)
        assert node.finding("nccl.known_bugs").status is status


def test_a_build_for_a_newer_cuda_major_is_a_fault_unless_libcuda_is_newer_too(node):
    driver(node, "550.90.07")
    nccl.system_package(node, "2.28.9-1+cuda12.9")
    assert node.finding("nccl.cuda").status is Status.OK
    nccl.system_package(node, "2.28.9-1+cuda13.0")
    assert node.finding("nccl.cuda").status is Status.FAULT
    node.put("/usr/local/cuda/compat/libcuda.so.580.65.06")
    node.symlink("/usr/local/cuda/compat/libcuda.so.1", "libcuda.so.580.65.06")
    packages.ldconfig(node, "/usr/local/cuda/compat/libcuda.so.1")
    assert node.finding("nccl.cuda").status is Status.OK


def test_a_copy_ahead_of_the_package_is_out_of_the_pins_reach(node):
    nccl.healthy(node)
    node.put("/usr/local/lib/libnccl.so.2", nccl.library("2.18.1+cuda12.1"))
    packages.ldconfig(node, "/usr/local/lib/libnccl.so.2", f"{nccl.LIBRARIES}/libnccl.so.2")
    findings = node.findings("nccl", nccl_version="2.21.5")
    assert findings["nccl.copies"].summary == (
        "programs get NCCL 2.18.1 from /usr/local/lib/libnccl.so.2, which the pin to 2.21.5 does not reach"
    )
    assert [findings[f"nccl.{name}"].status for name in ("pin", "copies")] == [Status.OK, Status.FAULT]
    assert findings["nccl.known_bugs"].remedy.role is None
    assert (node.finding("nccl.copies").status, facts(node)["nccl"]) == (Status.WARN, "2.18.1")


def test_a_file_beside_the_packages_own_is_not_the_package(node):
    nccl.healthy(node)
    node.put(
        "/var/lib/dpkg/info/libnccl2:amd64.list", f"{nccl.LIBRARIES}/libnccl.so.2.21.5\n{nccl.LIBRARIES}/libnccl.so.2\n"
    )
    assert node.finding("nccl.copies").status is Status.OK
    node.put(f"{nccl.LIBRARIES}/libnccl.so.2.27.3", b"\0")
    node.symlink(f"{nccl.LIBRARIES}/libnccl.so.2", "libnccl.so.2.27.3")
    assert "programs get NCCL 2.27.3" in node.finding("nccl.copies").summary


def test_environments_are_listed_with_version_and_origin(node):
    nccl.healthy(node)
    nccl.wheel(node, "/opt/envs/a[1]", "2.28.9.post1", cuda=13)
    node.put("/opt/envs/conda/lib/libnccl.so.2", b"\0")
    node.put("/opt/envs/conda/conda-meta/nccl-2.27.7.1-h49b9d9a_0.json")
    node.put("/opt/envs/static/lib/python3.8/site-packages/torch/lib/libtorch_cuda.so")
    policy = {"nccl_environments": ["/opt/envs/*"]}
    assert node.finding("nccl.copies", **policy).status is Status.OK
    finding = node.finding("nccl.copies", nccl_version="2.21.5", **policy)
    assert (
        finding.summary == "jobs in some environments get NCCL 2.27.7, 2.28.9, which the pin to 2.21.5 does not reach"
    )
    for line, part in zip(
        finding.evidence, ("package libnccl2", "wheel nvidia-nccl-cu13", "conda", "PyTorch"), strict=True
    ):
        assert part in line
    assert (facts(node, **policy)["nccl"], facts(node, **policy)["nccl_environments"]) == ("2.21.5", "2.27.7, 2.28.9")


def test_the_wheel_that_wrote_the_file_last_names_its_version(node):
    nccl.wheel(node, "/env", "2.18.1", cuda=11)
    path = nccl.wheel(node, "/env", "2.21.5", cuda=12, content=b"another size")
    assert facts(node, nccl_environments="/env")["nccl"] == "2.21.5"
    node.put(path, nccl.library("2.20.3+cuda12.2"))
    assert facts(node, nccl_environments="/env")["nccl"] == "2.20.3"


def test_a_copy_that_does_not_tell_its_version_is_unknown(node):
    node.put("/env/lib/libnccl.so.2", b"NCCL version 2.\0")
    assert node.finding("nccl.known_bugs", nccl_environments="/env").status is Status.UNKNOWN


def test_a_pipe_named_like_the_library_is_not_opened(node):
    node.mkdir("/env/lib")
    os.mkfifo(node.file("/env/lib/libnccl.so.2"))
    node.environ = {"LD_LIBRARY_PATH": "/env/lib"}
    assert node.finding("nccl.copies", nccl_environments="/env").status is Status.SKIPPED


def test_a_mistyped_environment_is_reported(node):
    assert "/opt/evns/*" in node.finding("nccl.copies", nccl_environments="/opt/evns/*").summary


def test_a_job_is_judged_by_its_own_environment(node):
    nccl.wheel(node, "/home/researcher/venv", "2.18.1")
    node.environ = {"SLURM_STEP_ID": "0", "VIRTUAL_ENV": "/home/researcher/venv"}
    assert node.finding("nccl.known_bugs").status is Status.FAULT
    node.environ["NCCL_PROTO"] = "^LL128"
    assert node.finding("nccl.known_bugs").status is Status.WARN


@pytest.mark.parametrize(("prefix", "environment"), [("/opt/conda", "/opt/conda"), ("/usr", "/usr/local")])
def test_a_job_that_activates_nothing_is_judged_by_its_python(node, prefix, environment):
    nccl.wheel(node, environment, "2.18.1")
    node.environ = {"SLURM_STEP_ID": "0"}
    node.python_prefix = prefix
    assert node.finding("nccl.known_bugs").status is Status.FAULT


@pytest.mark.parametrize("before_the_border", range(0, 32, 3))
def test_a_banner_is_read_whole_across_a_chunk_border(before_the_border):
    data = bytes((1 << 20) - before_the_border) + b"NCCL version 2.12.12+cuda11.6"
    assert str(nccl_release.banner(io.BytesIO(data))) == "2.12.12+cuda11.6"
