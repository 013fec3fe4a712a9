"""What a capture answers, and that what it lacks is never held against the node."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import LinkLoop, NotRecorded
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from lab.manifests import differences
from support import captures, driver, machines, memlock, slurmd

BARE = {"capture": 1, "name": "gpu01", "arch": "x86_64", "kernel": "6.1.0"}


def replaying(**parts):
    return CapturedNode(document.load(json.dumps({**BARE, **parts}).encode()))


def test_a_path_that_is_not_listed_is_absent_only_if_the_capture_says_so():
    assert replaying(complete=True).read("/etc/fstab") is None
    assert replaying(absent=["/etc"]).read("/etc/fstab") is None
    assert replaying(files={"/etc/hosts": ""}, listed={"/etc": ["f*"]}).read("/etc/fstab") is None
    with pytest.raises(NotRecorded, match="/etc/fstab"):
        replaying(files={"/etc/hosts": ""}, listed={"/etc": ["h*"]}).read("/etc/fstab")


def test_a_file_whose_content_was_withheld_is_there_and_is_not_empty():
    node = replaying(files={"/etc/shadow": ""}, unread=["/etc/shadow"])
    assert node.exists("/etc/shadow")
    with pytest.raises(NotRecorded):
        node.read("/etc/shadow")


def test_links_are_followed_inside_the_capture_alone():
    links = {"/etc/out": "../../../../etc/passwd", "/lib": "usr/lib", "/etc/loop": "/etc/loop"}
    node = replaying(complete=True, links=links, files={"/usr/lib/os-release": "ID=debian\n"})
    assert (node.read("/lib/os-release"), node.read("/etc/out")) == ("ID=debian\n", None)
    with pytest.raises(LinkLoop):
        node.read("/etc/loop")


def test_the_longest_recorded_command_answers():
    commands = [{"argv": ["scontrol"], "rc": 1}, {"argv": ["scontrol", "show"], "rc": 0, "out": "shown"}]
    node = replaying(complete=True, commands=commands, files={"/usr/bin/dmesg": ""}, modes={"/usr/bin/dmesg": "0755"})
    assert (node.run("/usr/bin/scontrol", "show", "config").out, node.run("scontrol", "ping").rc) == ("shown", 1)
    assert node.run("docker", "info").rc == 127
    with pytest.raises(NotRecorded, match="dmesg"):
        node.run("dmesg")


def test_a_capture_of_nothing_passes_no_check_and_fails_none():
    assert {each.status for each in captures.findings(BARE).values()} <= {Status.UNKNOWN, Status.SKIPPED}


def parts_of(captured):
    """Each thing that a capture taken by another release, or without root, might lack."""
    yield from (("key", key) for key in ("clock", "verbs", "interfaces", "gpus", "filesystems", "absent", "listed"))
    yield from (("answers", topic) for topic in captured["answers"])
    yield from (("units", name) for name in captured["units"])
    yield from (("commands", each["argv"][0]) for each in captured["commands"])
    yield from (("content", path) for path in captured["files"] if path not in captured["unread"])


def without(text, parts):
    captured = json.loads(text)
    for kind, name in parts:
        if kind == "key":
            captured.pop(name, None)
        elif kind == "commands":
            captured[kind] = [each for each in captured[kind] if each["argv"][0] != name]
        elif kind == "content":
            captured["unread"].append(name)
        else:
            captured[kind].pop(name, None)
    return captured


def alarms(captured):
    found = captures.findings(captured).values()
    return [each for each in found if each.status not in (Status.OK, Status.SKIPPED, Status.UNKNOWN)] + [
        each for each in found if "crashed" in each.summary
    ]


def test_a_healthy_node_stays_free_of_alarms_without_any_one_answer(hgx_capture):
    parts = {part for part in parts_of(json.loads(hgx_capture)) if part[0] != "content"}
    found = {part: alarms(without(hgx_capture, [part])) for part in sorted(parts)}
    assert {part: raised for part, raised in found.items() if raised} == {}


@settings(max_examples=40)
@given(data=st.data())
def test_it_stays_so_without_several(hgx_capture, data):
    parts = [part for part in parts_of(json.loads(hgx_capture)) if "/sys/devices/" not in part[1]]
    assert alarms(without(hgx_capture, data.draw(st.lists(st.sampled_from(parts), min_size=2, max_size=12)))) == []


@pytest.mark.parametrize(
    "variables",
    [
        {"memlock_limit": "64G", "memlock_manage_slurm_conf": True},
        {"iommu_mode": "off", "iommu_acs": "disable"},
        {"shm_size": "4T"},
        {"nccl_settings": {"NCCL_DEBUG": "WARN"}},
        {"container_runtime_default": True, "container_runtime_engines": ["docker", "containerd"]},
        {"nodemend_ignore": {"memlock.pam": "no logins"}, "nodemend_only": ["memlock"]},
    ],
)
def test_a_capture_taken_under_the_defaults_is_judged_by_another_policy_as_the_node_is(node, variables):
    machines.hgx_host(node)
    memlock.limits(node, "* - memlock 64")
    captured, policy = captures.of(node), catalogue.policy_from(variables)
    node.forget()
    assert not captures.differences(survey(node, policy).to_json(), survey(CapturedNode(captured), policy).to_json())


def test_a_capture_is_of_the_whole_node_whatever_the_run_selects(node):
    slurmd.healthy(node)
    driver.healthy(node)
    captured = captures.of(node, nodemend_only=["shm"], nodemend_ignore={"driver.loaded": "known"})
    assert [captures.findings(captured)[name].status for name in ("driver.loaded", "memlock.slurmd")] == [Status.OK] * 2


def test_the_gpus_are_recorded_with_each_field_that_the_driver_knows(hgx_capture):
    captured = json.loads(hgx_capture)
    assert len({gpu["uuid"] for gpu in captured["gpus"]}) == 8
    # No check has asked this, in this order.
    asked = CapturedNode(captured).run("nvidia-smi", "--query-gpu=pci.bus_id,power.limit", "--format=csv,noheader")
    assert asked.out.splitlines()[0] == "00000000:18:00.0, [N/A]"
    assert "is not a valid field" not in hgx_capture


def test_a_field_is_found_under_its_other_name(hgx_capture):
    captured = json.loads(hgx_capture)
    captured["gpus"][0].pop("retired_pages.dbe", None)
    captured["gpus"][0]["retired_pages.double_bit.count"] = "64"
    assert captures.findings(captured)["hardware.memory"].status == Status.FAULT


def test_a_proof_is_not_run_on_a_capture(hgx_capture):
    found = captures.findings(json.loads(hgx_capture), nodemend_prove=True)
    assert {each.status for name, each in found.items() if name.endswith(".proof")} == {Status.UNKNOWN}


def test_taking_a_capture_writes_nothing(node):
    def state():
        return {str(path): f"{path.lstat().st_mtime_ns} {path.lstat().st_mode}" for path in node.file("/").rglob("*")}

    machines.hgx_host(node)
    before = state()
    captures.of(node)
    assert not list(differences(before, state()))


def test_a_large_and_sick_host_fits_in_two_megabytes(node):
    machines.hgx_host(node)
    flood = (f"NVRM: Xid (PCI:0000:18:00): 13, pid={pid}, Graphics Exception: {'x' * 80}" for pid in range(30_000))
    driver.kernel_log(node, "NVRM: Xid (PCI:0000:30:00): 79, GPU has fallen off the bus.", *flood)
    stanza = "Package: lib{}\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1.0-1\nDescription: {}\n\n"
    installed = node.read("/var/lib/dpkg/status") + "\n" + "".join(stanza.format(n, "x" * 900) for n in range(4000))
    node.put("/var/lib/dpkg/status", installed)
    node.put("/proc/cpuinfo", f"{node.read('/proc/cpuinfo').strip()} {'flag ' * 300}\n\n" * 384)
    for number in range(250):
        node.pci(f"0001:{number:02x}:00.0", 0x8086, 0x09A2, 0x088000)
    for adapter in range(10):
        for counter in range(70):
            node.put(f"/sys/class/infiniband/mlx5_{adapter}/ports/1/hw_counters/counter_number_{counter}", "0\n")

    text = captures.text_of(node)

    assert len(text) < 2_000_000
    assert "Xid 79" in captures.findings(json.loads(text))["hardware.xid"].summary
