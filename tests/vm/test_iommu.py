"""One node's way from translation to passthrough and back, through real GRUB, real Slurm and real reboots.

The steps build on each other, so each is a fixture. The VM has no GPU: the network card under soft-RoCE is judged.
"""

import re

import pytest

CARD = "/sys/bus/pci/devices/0000:01:00.0"
POLICY = ("--only", "iommu", "-e", "iommu_mode=passthrough", "-e", "iommu_acs=disable", "--format", "json")


def statuses(result):
    assert result.stdout, result.stderr
    return {finding["id"]: finding["status"] for finding in result.json()["nodes"][0]["findings"]}


def observe(vm):
    """The machine's own account, in one round trip."""
    questions = {
        "boot": "cat /proc/sys/kernel/random/boot_id",
        "boots": "grep -c 'slurmctld version .* started' /var/log/slurm/slurmctld.log",
        "cmdline": "cat /proc/cmdline",
        "domain": f"cat {CARD}/iommu_group/type",
        "acs": f"setpci -s $(basename $(realpath {CARD}/..)) ECAP_ACS+0x6.w",
        "other_acs": "setpci -s $(basename $(realpath /sys/bus/pci/devices/0000:02:00.0/..)) ECAP_ACS+0x6.w",
        "slurm": "sinfo -h -o %T",
    }
    answers = vm.output("; ".join(f'echo "$({command})"' for command in questions.values()))
    return dict(zip(questions, answers.splitlines(), strict=True))


@pytest.fixture(scope="module")
def at_first(vm):
    vm.run("systemctl enable --now soft-roce")
    return observe(vm), vm.lab.nodemend("check", *POLICY)


@pytest.fixture(scope="module")
def without_permission(vm, at_first):
    repair = vm.lab.nodemend("repair", "--yes", *POLICY)
    return observe(vm), repair, vm.lab.nodemend("check", *POLICY)


@pytest.fixture(scope="module")
def with_permission(vm, without_permission):
    repair = vm.lab.nodemend("repair", "--yes", "--allow", "reboot", *POLICY)
    return observe(vm), repair


def test_translation_and_acs_are_faults(at_first):
    seen, check = at_first

    assert (seen["domain"], seen["acs"]) == ("DMA-FQ", "001d")
    assert (statuses(check)["iommu.mode"], statuses(check)["iommu.acs"], check.rc) == ("fault", "fault", 1)


def test_without_permission_the_node_stays_up_and_pending(at_first, without_permission):
    seen, repair, later_check = without_permission

    assert seen == {**at_first[0], "acs": "0000"}
    for result in (repair, later_check):
        assert (statuses(result)["iommu.mode"], statuses(result)["iommu.acs"], result.rc) == ("pending", "ok", 1)


def test_one_reboot_gives_passthrough_and_keeps_the_other_arguments(at_first, with_permission):
    before, (seen, repair) = at_first[0], with_permission

    assert repair.rc == 0, repair.stdout + repair.stderr
    assert set(statuses(repair).values()) == {"ok"}
    assert seen["domain"] == "identity"
    assert seen["boot"] != before["boot"]
    assert int(seen["boots"]) == int(before["boots"]) + 1
    assert sorted(seen["cmdline"].split()) == sorted([*before["cmdline"].split(), "iommu=pt"])


def test_acs_stays_clear_where_the_kernel_turned_it_on_again(with_permission):
    seen, _ = with_permission

    assert (seen["acs"], seen["other_acs"]) == ("0000", "001d")


def test_slurm_drains_the_node_before_the_reboot_and_runs_jobs_on_it_after(vm, with_permission):
    before_reboot, _, after_reboot = vm.read("/var/log/slurm/slurmctld.log").rpartition("slurmctld version")

    assert re.search(r"node vm reason set to: nodemend", before_reboot)
    assert re.search(r"node vm state set to DRAIN", before_reboot)
    assert re.search(r"node vm state set to IDLE", after_reboot)
    assert with_permission[0]["slurm"] == "idle"
    assert vm.output("srun hostname </dev/null", user="researcher") == "vm"


@pytest.mark.full
def test_an_undo_whose_node_does_not_return_in_time_is_finished_by_the_next(vm, with_permission):
    undo = ("undo", "--yes", "--allow", "reboot", "--format", "json", "-e", "nodemend_only=iommu")
    before = with_permission[0]
    (lost,) = vm.lab.nodemend(*undo, "-e", "nodemend_reboot_timeout=1").json()["nodes"]
    assert (lost["outcome"], lost["status"]) == ("failed", "unreachable")

    vm.wait_for_boot(after=before["boot"])
    # Slurm does this for a reboot that it did not order, unless its controller went down too.
    vm.wait_for('scontrol update NodeName=vm State=DOWN Reason="$(sinfo -h -o %E | grep ^nodemend:)"')
    finished = vm.lab.nodemend(*undo)
    seen = observe(vm)
    assert finished.rc == 0, finished.stdout + finished.stderr
    assert (seen["domain"], seen["acs"], seen["slurm"].rstrip("*")) == ("DMA-FQ", "001d", "idle")
    assert int(seen["boots"]) == int(before["boots"]) + 1
