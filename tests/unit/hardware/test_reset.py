"""The reset of a GPU, through the maintenance steps: a drain and a reboot, once."""

import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.hardware import repair, reset
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import driver, iommu
from support.steps import Steps

FIRST, SECOND = "0000:17:00.0", "0000:b3:00.0"
PENDING = {"remapped_rows.pending": "Yes"}


@pytest.fixture(autouse=True)
def remap_pending(node):
    driver.healthy(node)
    iommu.grub(node)
    for module in ("nvidia.ko", "nvidia-uvm.ko"):
        node.put(f"/lib/modules/{node.kernel}/updates/dkms/{module}")
    driver.smi(node, {SECOND: PENDING})


def up_to_the_reboot(node, run="r1"):
    """The role's steps, with apply.yml in its place."""
    step = Steps(node, run=run, nodemend_only=["hardware"], nodemend_allow="reboot", nodemend_settle_timeout=0)
    todo = step("begin")["plan"]["todo"]
    assert step("drain")["occupants"] == []
    with node.writer(run) as writer:
        repair.record_reset(writer, [gpu for params in todo.values() for gpu in params.get("reset", ())])
    return step, step("activate")["reboot"]


def reboot(node, still_pending, boot="second-boot"):
    node.put("/proc/sys/kernel/random/boot_id", f"{boot}\n")
    driver.smi(node, dict.fromkeys(still_pending, PENDING))


@pytest.mark.parametrize("allow", [None, "drain"])
def test_without_leave_to_reboot_nothing_is_written_and_the_reset_is_not_used_up(node, allow):
    plan = Steps(node, nodemend_only=["hardware"], nodemend_allow=allow)("begin")["plan"]
    assert (plan["work"], [item["held"] for item in plan["items"]]) == (
        False,
        ["it needs --allow reboot (nodemend_allow)"],
    )
    assert not node.exists("/var/lib/nodemend")


def test_a_gpu_that_the_reboot_mends_returns_to_service(node):
    step, reboots = up_to_the_reboot(node)
    assert reboots
    reboot(node, [])
    assert "error" not in step("verify")
    assert step("release")["node"]["status"] == "ok"


def test_a_gpu_that_fails_again_keeps_its_node_out_and_gets_no_second_reboot(node):
    step, _ = up_to_the_reboot(node)
    reboot(node, [SECOND])
    failure = step("verify")["error"]
    assert "is not rebooted again" in failure
    step("release", failure=failure)
    again = Steps(node, run="r2", nodemend_only=["hardware"], nodemend_allow="reboot")("begin")
    assert again["plan"]["items"] == []
    assert "does not do so again" in node.finding("hardware.memory").remedy.text


@pytest.mark.parametrize(
    ("gpu", "days", "role"), [(SECOND, 29, None), (SECOND, 31, "hardware"), (FIRST, 1, "hardware")]
)
def test_the_one_reset_is_for_each_gpu_and_is_renewed_after_a_month(node, gpu, days, role):
    step, _ = up_to_the_reboot(node)
    reboot(node, [])
    step("verify")
    step("release")
    record = json.loads(node.read(reset.RECORD))
    record["gpus"][SECOND]["time"] -= days * 24 * 3600
    node.put(reset.RECORD, json.dumps(record))
    reboot(node, [gpu])
    assert node.finding("hardware.memory").remedy.role == role


def test_a_run_that_dies_before_the_reboot_leaves_it_owed(node):
    up_to_the_reboot(node)
    finding = node.finding("hardware.memory")
    assert (finding.status, list(finding.remedy.activation)) == (Status.PENDING, ["reboot"])


@pytest.mark.parametrize(
    ("plant", "why"),
    [
        (lambda node: driver.smi(node, {SECOND: PENDING, FIRST: {"remapped_rows.failure": "Yes"}}), "no reset mends"),
        (lambda node: driver.smi(node, {SECOND: PENDING, FIRST: None}), "the driver lacks it"),
        (lambda node: driver.kernel_log(node, "NVRM: Xid (PCI:0000:17:00): 79, pid=1, fallen off"), "Xid 79"),
        (lambda node: node.put(reset.RECORD, '{"format": 1, "gpus": ['), "is damaged"),
        (lambda node: node.put(reset.RECORD, '{"format": 2}'), "newer nodemend"),
    ],
)
def test_a_node_is_not_rebooted_where_that_may_be_in_vain(node, plant, why, monkeypatch):
    monkeypatch.delenv("NODEMEND_REPLAY", raising=False)
    plant(node)
    findings = node.findings("hardware")
    assert [name for name, each in findings.items() if each.remedy and each.remedy.role] == []
    assert why in findings["hardware.memory"].remedy.text
