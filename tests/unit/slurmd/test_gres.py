"""Gres= against gres.conf and the GPUs, and slurmd's start against their device files."""

import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver import repair_devices
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import hostlist
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import health_drain
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.system import hardware, slurm_gres
from support import driver, rdma, slurmd

BOTH = "Name=gpu File=/dev/nvidia[0-1]"
MIG = "/proc/driver/nvidia/capabilities"
REJECTED = (
    "NodeName=gpu01\n   State=IDLE+DRAIN+INVALID_REG\n   Reason=gres/gpu count reported lower than configured (0 < 2)\n"
)
RESUME = "scontrol update NodeName=gpu01 State=RESUME"


@pytest.fixture
def two_gpus(node):
    driver.healthy(node)
    driver.describe_gpus(node)
    return node


def raised(node, **variables):
    found = node.findings("slurmd", **variables)
    return {name: str(each.status) for name, each in found.items() if each.status > Status.OK}


def drained_for(node):
    """What the health check would drain the node for."""
    node.forget()
    policy = catalogue.policy_from({"nodemend_only": ["slurmd"], "nodemend_skip": ["slurmd.state"]})
    return health_drain.fault(survey(node, policy))


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gpu[08-10,3],head", ["gpu08", "gpu09", "gpu10", "gpu3", "head"]),
        ("r[1-2]n[1-2]-ib", ["r1n1-ib", "r1n2-ib", "r2n1-ib", "r2n2-ib"]),
        ("gpu[1-", ["gpu[1-"]),
        ("", []),
    ],
)
def test_ranges_are_written_out(text, names):
    assert hostlist.expand(text) == names


def test_an_absurd_range_comes_to_an_end():
    assert not hostlist.contains("gpu[0-999999999999][0-999999999999]", "gpu")


@pytest.mark.parametrize(
    ("lines", "gpus"),
    [
        ("NodeName=gpu[01-04] Gres=gpu:4\nNodeName=gpu[05-08] Gres=gpu:8", {"": 4}),
        ("NodeName=gpu[1-4] Gres=gpu:4", {}),
        ("NodeName=DEFAULT Gres=gpu:8\nNodeName=DEFAULT CPUs=4\nNodeName=gpu01\nNodeName=DEFAULT Gres=gpu:1", {"": 8}),
        ("NodeName=DEFAULT Gres=gpu:8\nnodename=gpu01 gres=gpu", {"": 1}),
        ('NodeName=gpu01 CPUs=4 \\\n  Gres="gpu:A100:2,gpu:t4:no_consume:1,shard:64,mps:200"', {"a100": 2, "t4": 1}),
        ("NodeName=n[1-2] NodeHostname=gpu[00-01] Gres=gpu:2\nNodeName=gpu01 NodeHostname=x Gres=gpu:4", {"": 2}),
        ("NodeName=localhost Gres=gpu:1g.10gb:7", {"1g.10gb": 7}),
        ("NodeName=DEFAULT Gres=gpu:3\nInclude nodes.conf", {"": 3}),
        ("NodeName=gpu01 # Gres=gpu:8", {}),
    ],
)
def test_the_nodes_own_gres_is_found(node, lines, gpus):
    slurmd.healthy(node)
    node.put(slurmd.CONF, f"{lines}\n")
    node.put("/etc/slurm/nodes.conf", "NodeName=gpu01\n")
    assert slurm_gres.expected(node).gpus == gpus
    assert node.finding("slurmd.gres").status == (Status.FAULT if gpus else Status.SKIPPED)


@pytest.mark.parametrize("arguments", [("-N", "other"), ("-Z", "--conf", "CPUs=4 Gres=gpu:8")])
def test_slurmds_options_can_name_the_node_or_its_gres(two_gpus, arguments):
    slurmd.healthy(two_gpus)
    two_gpus.put(slurmd.CONF, "NodeName=other Gres=gpu:8\n")
    slurmd.daemon(two_gpus, *arguments)
    assert "expects 8 GPUs" in two_gpus.finding("slurmd.gres").summary


@pytest.mark.parametrize(
    ("gres", "conf"),
    [
        ("gpu:2", BOTH),
        ("gpu:1", BOTH),
        ("gpu:2", "AutoDetect=nvml"),
        ("gpu:2", None),
        ("gpu:2", "Name=gpu Type=h200 File=/dev/nvidia0\nName=gpu Type=h200 File=/dev/nvidia1"),
        ("gpu:H200:2", f"{BOTH} Type=h200"),
        ("gpu:2", f"NodeName=gpu[01-04] {BOTH}\nNodeName=gpu[05-08] Name=gpu File=/dev/nvidia[0-7]"),
        ("gpu:2,shard:64,mps:200", f"{BOTH}\nName=shard Count=32 File=/dev/nvidia0\nName=mps Count=200"),
        ("gpu:8", "Name=gpu Count=8 Flags=CountOnly"),
    ],
)
def test_a_sound_configuration_raises_nothing(two_gpus, gres, conf):
    slurmd.with_gres(two_gpus, gres, conf)
    assert raised(two_gpus) == {}


@pytest.mark.parametrize("conf", ["Name=gpu File=/dev/nvidia[0-3]", BOTH, "AutoDetect=nvml", None])
@pytest.mark.parametrize("gpus", [0, 2])
def test_too_few_gpus_drain_the_node_without_a_word_to_slurmctld(node, conf, gpus):
    if gpus:
        driver.healthy(node)
    slurmd.with_gres(node, "gpu:4", conf)
    assert f"slurmd.gres: Slurm's Gres expects 4 GPUs, but the node has {gpus} GPUs" in drained_for(node)
    assert [command for command in node.ran if command.startswith("scontrol")] == []
    assert (raised(node), node.finding("slurmd.gres").remedy.role) == ({"slurmd.gres": "fault"}, None)


@pytest.mark.parametrize(
    ("gres", "conf", "words"),
    [
        ("gpu:2", "Name=gpu File=/dev/nvidia0", "gres.conf lists 1"),
        ("gpu:2", "Name=gpu File=/dev/nvidia0\nName=shard File=/dev/nvidia1 Count=4", "gres.conf lists 1"),
        ("gpu:2", f"NodeName=gpu[02-08] {BOTH}", "gres.conf lists 0"),
        ("gpu:2", "NodeName=gpu01 AutoDetect=off\nAutoDetect=nvml", "gres.conf lists 0"),
        ("gpu:2", "Include gpus.conf", "gres.conf lists 1"),
        ("gpu:h200:2", f"{BOTH} Type=h100", "2 GPUs of type h200, but gres.conf lists 0"),
        ("gpu:2", "Name=gpu File=/dev/nvidia[1-2]", "lists /dev/nvidia2, which the node does not have"),
        ("gpu:2,nic:1", f"{BOTH}\nName=nic File=/dev/infiniband/uverbs9", "lists /dev/infiniband/uverbs9"),
    ],
)
def test_a_wrong_gres_conf_is_a_fault_that_spares_the_running_slurmd(two_gpus, gres, conf, words):
    slurmd.with_gres(two_gpus, gres, conf)
    two_gpus.put("/etc/slurm/gpus.conf", "Name=gpu File=/dev/nvidia0\n")
    finding = two_gpus.finding("slurmd.gres")
    assert words in finding.summary
    assert RESUME in finding.remedy.text
    assert (raised(two_gpus), finding.remedy.role, drained_for(two_gpus)) == ({"slurmd.gres": "fault"}, None, None)


def test_a_configless_node_is_judged_by_its_copy_and_corrected_on_the_controller(two_gpus):
    slurmd.healthy(two_gpus)
    slurmd.daemon(two_gpus, "--conf-server", "head")
    two_gpus.put("/run/slurm/conf/slurm.conf", "NodeName=gpu01 Gres=gpu:2\n")
    two_gpus.put("/run/slurm/conf/gres.conf", "Name=gpu File=/dev/nvidia0\n")
    assert "on the controller" in two_gpus.finding("slurmd.gres").remedy.text


@pytest.mark.parametrize("conf", ["AutoDetect=rsmi", "Name=gpu File=/dev/dri/renderD[128-129]", None])
def test_another_vendors_gpus_are_not_missed(node, conf):
    for index in (0, 1):
        node.pci(f"0000:0{index}:00.0", 0x1002, 0x74A1, 0x120000, "amdgpu")
        node.put(f"/dev/dri/renderD{128 + index}")
    slurmd.with_gres(node, "gpu:2", conf)
    assert raised(node) == {}


@pytest.mark.parametrize(("slices", "wanted"), [(3, {}), (2, {"slurmd.gres": "fault"}), (0, {"slurmd.gres": "fault"})])
def test_mig_slices_count_as_gpus(two_gpus, slices, wanted):
    slurmd.with_gres(two_gpus, "gpu:h200:1,gpu:2g.35gb:3", "AutoDetect=nvml")
    two_gpus.mkdir(f"{MIG}/gpu1/mig")
    for instance in range(slices):
        two_gpus.put(f"{MIG}/gpu0/mig/gi{instance}/ci0/access")
    remedy = two_gpus.finding("slurmd.gres").remedy
    assert (raised(two_gpus), bool(remedy) and "nvidia-smi mig" in remedy.text) == (wanted, bool(wanted))


def test_mig_slices_that_cannot_be_counted_are_no_fault(two_gpus):
    slurmd.with_gres(two_gpus, "gpu:14", "AutoDetect=nvml")
    driver.smi(two_gpus, {gpu.address: {"mig.mode.current": "Enabled"} for gpu in hardware.gpus(two_gpus)})
    assert raised(two_gpus) == {}


@pytest.mark.parametrize(
    ("kind", "wanted"), [("a100-sxm4", {}), ("nvidia_a100", {}), ("h100", {"slurmd.gres": "warn"})]
)
def test_under_autodetect_a_type_is_a_part_of_the_gpus_name(two_gpus, kind, wanted):
    slurmd.with_gres(two_gpus, f"gpu:{kind}:2", "AutoDetect=nvml")
    driver.smi(two_gpus, {gpu.address: {"name": "NVIDIA A100-SXM4-80GB"} for gpu in hardware.gpus(two_gpus)})
    assert raised(two_gpus) == wanted


@pytest.mark.parametrize(("plugin", "wanted"), [("gpu_nvml", {}), ("gpu_generic", {"slurmd.gres": "fault"})])
def test_autodetect_needs_its_plugin(two_gpus, plugin, wanted):
    slurmd.with_gres(two_gpus, "gpu:2", "AutoDetect=nvml")
    two_gpus.put(f"/proc/{slurmd.PID}/maps", "7f00-7f01 r-xp 0 08:01 7  /usr/lib/slurm/auth_munge.so\n")
    two_gpus.put(f"/usr/lib/slurm/{plugin}.so")
    assert raised(two_gpus) == wanted


def fail_for_want_of(node, path):
    node.service("slurmd", ActiveState="failed")
    rdma.delete(node, f"/proc/{slurmd.PID}")
    node.answer("journalctl", f"fatal: can't stat gres.conf file {path}: No such file or directory\n")


def install_the_unit(node):
    driver.device_script(node)
    with node.writer() as writer:
        repair_devices.provide(writer)


@pytest.mark.parametrize("still_missing", [True, False])
def test_a_slurmd_that_gave_up_is_ordered_and_then_started(two_gpus, still_missing):
    slurmd.with_gres(two_gpus, "gpu:2", BOTH)
    fail_for_want_of(two_gpus, "/dev/nvidia0")
    if still_missing:
        rdma.delete(two_gpus, "/dev/nvidia0")
    assert raised(two_gpus) == {"slurmd.service": "fault", "slurmd.order": "fault"}
    install_the_unit(two_gpus)
    finding = two_gpus.finding("slurmd.order")
    assert (finding.status, list(finding.remedy.activation)) == (Status.PENDING, ["start:slurmd"])


def test_no_start_is_offered_while_a_listed_gpu_is_gone(two_gpus):
    slurmd.with_gres(two_gpus, "gpu:3", "Name=gpu File=/dev/nvidia[0-2]")
    fail_for_want_of(two_gpus, "/dev/nvidia2")
    assert raised(two_gpus) == {"slurmd.service": "fault", "slurmd.gres": "fault"}
    assert [each.id for each in two_gpus.findings("slurmd").values() if each.remedy and each.remedy.role] == []


def test_without_a_driver_the_missing_files_are_the_drivers_fault(node):
    node.gpu(driver=None)
    slurmd.with_gres(node, "gpu:1", "Name=gpu File=/dev/nvidia0")
    assert raised(node) == {}


def start_before_the_files(node):
    slurmd.daemon(node, age=60)
    driver.touch(node, "/dev/nvidia1", time.time())


def test_a_slurmd_that_had_to_wait_is_ordered_without_a_restart(two_gpus):
    slurmd.with_gres(two_gpus, "gpu:2", BOTH)
    start_before_the_files(two_gpus)
    finding = two_gpus.finding("slurmd.order")
    assert (finding.status, finding.remedy.disruption) == (Status.WARN, Disruption.NONE)
    install_the_unit(two_gpus)
    assert raised(two_gpus) == {}


def test_files_that_came_by_chance_are_a_warning_unless_the_site_has_ordered_slurmd(two_gpus):
    slurmd.with_gres(two_gpus, "gpu:2", BOTH)
    driver.touch(two_gpus, "/dev/nvidia1", driver.BOOTED + 86400)
    assert raised(two_gpus) == {"slurmd.order": "warn"}
    slurmd.drop_in(two_gpus, "ExecStartPre=-/usr/bin/nvidia-smi")
    assert raised(two_gpus) == {}


def test_under_autodetect_only_slurms_rejection_shows_that_slurmd_came_too_early(two_gpus):
    slurmd.with_gres(two_gpus, "gpu:2", "AutoDetect=nvml")
    start_before_the_files(two_gpus)
    assert raised(two_gpus) == {}
    two_gpus.answer("scontrol --all show node", REJECTED)
    finding = two_gpus.finding("slurmd.order")
    assert (finding.status, list(finding.remedy.activation)) == (Status.FAULT, ["restart:slurmd"])
    assert RESUME in finding.remedy.text
    two_gpus.ran.clear()
    assert drained_for(two_gpus) is None
    assert [command for command in two_gpus.ran if "show node" in command] == []
