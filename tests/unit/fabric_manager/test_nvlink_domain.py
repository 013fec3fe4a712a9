"""A GB200 tray, whose switches are elsewhere in the rack, and IMEX."""

import os
import time

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from support import captures, driver, fabric_manager, packages, rdma, slurmd
from support.fabric_manager import CHANNEL, GB200_FIELDS, PEERS_FILE

VERSION, OTHER = "580.95.05", "580.65.06"
GPUS = ("0008:01:00.0", "0009:01:00.0")
NO_CLUSTER = {"fabric.clusterUuid": "00000000-0000-0000-0000-000000000000"}


@pytest.fixture(autouse=True)
def tray(node):
    node.arch = "aarch64"
    for address in GPUS:
        node.pci(address, 0x10DE, fabric_manager.GB200, 0x030200, "nvidia")
    driver.healthy(node, VERSION)
    fabric_manager.gb200_tray(node, VERSION)


def alarms(node):
    """Each as its status, or as `drain` for a fault that the health check drains for."""
    found = [each for each in node.findings("fabric_manager").values() if each.status > Status.OK]
    assert [each for each in found if each.remedy and each.remedy.role] == [], "all of this is advice"

    def drains(finding):
        return finding.status.broken and catalogue.breaks_most_jobs(finding.id) and not finding.spares_most_jobs

    return {each.id.partition(".")[2]: "drain" if drains(each) else str(each.status) for each in found}


def second_gpu(node, fields):
    driver.smi(node, {GPUS[1]: fields}, every=GB200_FIELDS)


def failed(node, version=VERSION, **properties):
    fabric_manager.imex(node, version, pid=0, **{"ActiveState": "failed", **properties})


def with_prolog(node):
    slurmd.client(node, "Prolog=/etc/slurm/prolog.d/*\n")


def test_a_healthy_tray_passes_though_its_fabric_manager_has_failed(node):
    statuses = [str(each.status) for each in node.findings("fabric_manager").values()]
    assert statuses == ["skipped"] * 3 + ["ok"] * 7


@pytest.mark.parametrize("waiting", [GPUS[:1], GPUS])
def test_a_gpu_outside_the_fabric_is_no_reason_to_start_fabric_manager(node, waiting):
    row = {"fabric.state": "In Progress", "fabric.health.summary": "Unhealthy", "fabric.cliqueId": "0", **NO_CLUSTER}
    driver.smi(node, dict.fromkeys(waiting, row), every=GB200_FIELDS)
    assert alarms(node) == {"fabric": "drain"}
    assert "switch trays" in node.finding("fabric_manager.fabric").remedy.text


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"fabric.health.summary": "Unhealthy"}, {"health": "drain"}),
        ({"fabric.health.summary": "Limited Capacity"}, {"health": "warn"}),
        ({"fabric.health.summary": "N/A"}, {}),
        ({"fabric.cliqueId": "7"}, {"clique": "fault"}),
        ({"fabric.clusterUuid": "0d9f3b64-1c7e-4a25-b8d0-6e4f2a91c753"}, {"clique": "fault"}),
    ],
)
def test_one_gpu_that_says_otherwise_of_the_fabric(node, fields, expected):
    second_gpu(node, fields)
    assert alarms(node) == expected


def test_an_unknown_model_is_in_a_domain_only_with_a_cluster(node):
    for address in GPUS:
        node.gpu(address)
    failed(node)
    assert alarms(node) == {"imex": "drain"}
    driver.smi(node, every={**GB200_FIELDS, **NO_CLUSTER})
    assert alarms(node) == {}


def test_imex_does_not_matter_on_a_board_with_its_own_switches(node):
    fabric_manager.switches(node)
    fabric_manager.installed(node, VERSION)
    failed(node, OTHER)
    assert alarms(node) == {}


@pytest.mark.parametrize("state", [{}, {"ActiveState": "activating", "SubState": "auto-restart"}])
def test_a_standing_daemon_that_has_failed_drains_the_node_unless_a_prolog_may_start_it(node, state):
    failed(node, **state)
    assert alarms(node) == {"imex": "drain"}
    with_prolog(node)
    assert alarms(node) == {"imex": "fault"}


@pytest.mark.parametrize(
    "plant",
    [
        lambda node: node.put(PEERS_FILE, ""),
        lambda node: rdma.delete(node, PEERS_FILE),
        lambda node: node.put(PEERS_FILE, "# Each job fills this in.\n0.0.0.0\n0.0.0.0\n"),
        lambda node: failed(node, UnitFileState="disabled"),
        lambda node: failed(node, UnitFileState="masked", LoadState="masked"),
        lambda node: node.put("/proc/5100/comm", "nvidia-imex\n"),
        lambda node: node.put("/etc/nccl.conf", "NCCL_MNNVL_ENABLE=0\n"),
    ],
    ids=["emptied", "never listed", "placeholders", "disabled", "masked", "in a pod", "not wanted"],
)
def test_a_daemon_that_is_not_meant_to_run_now_raises_no_alarm(node, plant):
    failed(node)
    rdma.delete(node, CHANNEL)
    plant(node)
    assert alarms(node) == {}


def test_the_list_of_nodes_is_the_one_that_the_configuration_names(node):
    failed(node)
    node.put(PEERS_FILE, "")
    node.put("/etc/nvidia-imex/config.cfg", "IMEX_NODE_CONFIG_FILE=/etc/rack.cfg\n")
    node.put("/etc/rack.cfg", "tray01\ntray02\n")
    assert alarms(node) == {"imex": "drain"}


def test_a_stopped_daemon_is_a_warning_only_where_nothing_would_start_it(node):
    fabric_manager.imex(node, VERSION, pid=0)
    assert alarms(node) == {"imex": "warn"}
    with_prolog(node)
    assert alarms(node) == {}


def test_another_version_is_one_fault_once_the_daemon_is_down(node):
    node.answer("nvidia-imex --version", f"IMEX version is: {OTHER}\n")
    assert alarms(node) == {"imex_version": "warn"}
    failed(node, OTHER)
    assert alarms(node) == {"imex_version": "drain"}


@pytest.mark.parametrize("name", ["nvidia-imex", "nvidia-imex-580"])
def test_the_package_tells_the_version_without_a_process(node, name):
    packages.package(node, name, f"{OTHER}-1")
    assert (alarms(node), "nvidia-imex --version" in node.ran) == ({"imex_version": "warn"}, False)


def test_a_sick_peer_is_named_and_drains_nobody(node):
    odd = {3: {"status": "UNAVAILABLE", "version": ""}, 5: {"version": OTHER}}
    fabric_manager.imex_domain(node, "DEGRADED", VERSION, odd)
    assert alarms(node) == {"imex_domain": "warn"}
    assert node.finding("fabric_manager.imex_domain").evidence == (
        "node 3 (192.0.2.14) is UNAVAILABLE",
        f"node 5 (192.0.2.16) has IMEX {OTHER}",
    )


@pytest.mark.parametrize(
    ("plant", "expected"),
    [
        (lambda node: None, {"imex_domain": "fault"}),
        (lambda node: node.answer("nvidia-imex-ctl -N -j", "Nodes:\nDomain State: DOWN\n"), {"imex_domain": "fault"}),
        (lambda node: node.answer("nvidia-imex-ctl -N -j", Result(1, "[]")), {"imex_domain": "unknown"}),
        (lambda node: node.put("/etc/nvidia-imex/config.cfg", "IMEX_CMD_ENABLED=0\n"), {}),
        (lambda node: node.service("nvidia-imex", 2200, UnitFileState="disabled"), {}),
        (
            lambda node: node.service("nvidia-imex", 2200, ExecMainStartTimestampMonotonic=int(time.monotonic() * 1e6)),
            {"imex_domain": "warn"},
        ),
    ],
    ids=["down", "in words", "nonsense", "cannot be asked", "left by the last job", "just started"],
)
def test_a_domain_that_is_down(node, plant, expected):
    fabric_manager.imex_domain(node, "DOWN", VERSION)
    plant(node)
    assert alarms(node) == expected


@pytest.mark.parametrize(
    ("plant", "expected"),
    [
        (lambda node: None, {"imex_channel": "fault"}),
        (lambda node: slurmd.client(node, "SwitchType=switch/nvidia_imex\n"), {}),
        (lambda node: node.service("kubelet", 600), {}),
        (with_prolog, {}),
    ],
    ids=["nobody", "Slurm", "Kubernetes", "a prolog"],
)
def test_a_missing_channel_is_a_fault_unless_someone_makes_one_for_each_job(node, plant, expected):
    rdma.delete(node, CHANNEL)
    plant(node)
    assert alarms(node) == expected


def test_a_prolog_does_not_excuse_a_missing_channel_during_a_job(node):
    rdma.delete(node, CHANNEL)
    with_prolog(node)
    node.put("/sys/module/nvidia_uvm/refcnt", "4\n")
    assert alarms(node) == {"imex_channel": "fault"}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_channel_must_be_open_to_some_user(node):
    node.put(CHANNEL, mode=0o644)
    assert alarms(node) == {"imex_channel": "warn"}
    os.chown(node.file(CHANNEL), 1000, 1000)
    assert alarms(node) == {}


def test_a_capture_names_no_other_node_of_the_domain(node):
    node.put(PEERS_FILE, "tray-alpha.example.org\ntray-beta.example.org\n")
    fabric_manager.imex_domain(node, "DEGRADED", VERSION, {1: {"status": "UNAVAILABLE", "hostName": "tray-beta"}})
    assert "tray-" not in captures.text_of(node)
    assert captures.findings(captures.of(node))["fabric_manager.imex_domain"].status == Status.WARN


def test_a_version_that_cannot_be_read_does_not_hide_a_failed_daemon(node):
    failed(node)
    node.answer("nvidia-imex --version", CannotLook("timed out"))
    assert alarms(node) == {"imex": "drain", "imex_version": "unknown"}
