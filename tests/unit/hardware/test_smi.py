"""How nvidia-smi is asked, on drivers old and new."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.system import nvidia
from support import captures, driver, machines

BRANCHES = ["470.256.02", "525.147.05", "535.261.03", "550.163.01", "565.77", "570.133.20", "580.95.05", "610.57.04"]


@pytest.mark.parametrize("version", BRANCHES)
def test_a_healthy_host_costs_at_most_three_runs(node, version):
    machines.hgx_host(node)
    driver.loaded(node, version)
    node.findings()
    assert 1 <= len([command for command in node.ran if command.startswith("nvidia-smi")]) <= 3


@pytest.mark.parametrize("version", BRANCHES)
def test_the_slowdown_is_read_under_either_of_its_names(node, version):
    driver.healthy(node, version)
    assert [gpu.power_brake for gpu in nvidia.answering_gpus(node)] == ["Not Active"] * 2


def test_a_field_that_the_driver_lacks_costs_that_value_alone(node):
    driver.healthy(node, "580.95.05")
    (whole, _) = nvidia.answering_gpus(node)
    driver.smi(node, lacks=["vbios_version", "gpu_recovery_action"])
    assert (whole.vbios, whole.recovery_action) == ("96.00.A5.00.03", "None")
    assert nvidia.answering_gpus(node)[0] == whole._replace(vbios="", recovery_action="")


def test_a_driver_that_refuses_everything_is_not_asked_for_ever(node):
    driver.healthy(node)
    node.answer("nvidia-smi", Result(2, 'Field "pci.bus_id" is not a valid field to query.\n'))
    assert (nvidia.answering_gpus(node), len(node.ran)) == ([], 1)


def test_a_comma_in_the_fabrics_status_shifts_no_value(node):
    driver.healthy(node)
    driver.smi(node, fabric=("Completed", "Insufficient resources, try again"))
    assert nvidia.answering_gpus(node)[0].fabric_status == "Insufficient resources, try again"


@pytest.mark.parametrize("has_gpus", [True, False])
def test_a_capture_keeps_its_complaints_when_a_later_release_asks_other_fields(node, has_gpus):
    driver.healthy(node)
    complaint, row = "WARNING: infoROM is corrupted at gpu 0000:B3:00.0", "00000000:17:00.0, 0\n" if has_gpus else ""
    captured = captures.of(node)
    earlier = ["nvidia-smi", "--query-gpu=pci.bus_id,ecc.errors.uncorrected.volatile.total", "--format=csv,noheader"]
    captured["commands"] = [{"argv": earlier, "rc": 14, "out": f"{row}{complaint}\n"}]
    if not has_gpus:
        del captured["gpus"]
    report = nvidia.smi(CapturedNode(captured))
    assert (report.ok, report.complaints, bool(report.gpus)) == (False, [complaint], has_gpus)
