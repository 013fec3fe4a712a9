"""GPUs that work, but slowly: held back by the hardware, or short of NVLinks or PCIe lanes."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import driver
from support.smi import ALL_INACTIVE, IN_MIG_MODE, NO_NVLINK, links

ADDRESSES = [f"0000:{bus}:00.0" for bus in ("17", "31", "4b", "b3")]
LAST = ADDRESSES[-1]


def active(*reasons):
    return {f"clocks_{word}_reasons.{reason}": "Active" for word in ("event", "throttle") for reason in reasons}


@pytest.mark.parametrize("version", ["470.256.02", "570.133.20"])
@pytest.mark.parametrize(
    ("fields", "status", "advice"),
    [
        (active("sw_power_cap", "sw_thermal_slowdown", "gpu_idle"), Status.OK, ""),
        (active("hw_slowdown"), Status.WARN, "Check again"),
        (active("hw_slowdown", "hw_power_brake_slowdown"), Status.FAULT, "power supply"),
        (active("hw_slowdown", "hw_thermal_slowdown"), Status.FAULT, "fans"),
    ],
)
def test_slowdown(node, version, fields, status, advice):
    driver.healthy(node, version)
    driver.smi(node, {LAST: fields})
    finding = node.finding("hardware.slowdown")
    assert (finding.status, advice in (finding.remedy.text if finding.remedy else "")) == (status, True)
    assert [line.partition(": ")[0] for line in finding.evidence] == ([LAST] if advice else [])


def with_nvlinks(node, texts, model, switched):
    for address in ADDRESSES:
        node.gpu(address)
    if switched:
        node.pci("0000:05:00.0", 0x10DE, 0x22A3, 0x068000, "nvidia-nvswitch")
    driver.healthy(node)
    driver.smi(
        node, {address: {"nvlink": text} for address, text in zip(ADDRESSES, texts, strict=True)}, every={"name": model}
    )
    return node.finding("hardware.nvlink")


@pytest.mark.parametrize(
    ("texts", "model", "switched"),
    [
        ([links(6)] * 3 + [links(6, [3, 5])], "Tesla V100-SXM2-32GB", False),
        ([links()] * 3 + [links(inactive=[17])], "NVIDIA H200", True),
        ([links()] * 3 + [links(16)], "NVIDIA H200", True),
        ([links()] * 3 + [ALL_INACTIVE], "NVIDIA H200", True),
        ([links(12)] * 3 + [ALL_INACTIVE], "NVIDIA A100-SXM4-40GB", False),
        ([links(12)] * 3 + [links(12, range(4))], "NVIDIA A100 80GB PCIe", False),
    ],
)
def test_the_gpu_that_lacks_nvlinks_is_named(node, texts, model, switched):
    finding = with_nvlinks(node, texts, model, switched)
    assert (finding.status, [line.split()[0] for line in finding.evidence]) == (Status.FAULT, [LAST])


@pytest.mark.parametrize(
    ("texts", "model", "switched", "status"),
    [
        pytest.param([links(12)] * 2 + [ALL_INACTIVE] * 2, "NVIDIA A100 80GB PCIe", False, Status.OK, id="one pair"),
        pytest.param([links(12, range(8))] * 4, "NVIDIA A100 80GB PCIe", False, Status.OK, id="one bridge of three"),
        pytest.param([links(6, [0])] * 2 + [links(6, [0, 1])] * 2, "V100-SXM2", False, Status.OK, id="half a DGX-1"),
        pytest.param([links()] * 3 + [IN_MIG_MODE], "NVIDIA H200", True, Status.OK, id="MIG"),
        pytest.param([links()] * 3 + [links(speed="Sleep")], "NVIDIA B200", True, Status.OK, id="asleep"),
        pytest.param([NO_NVLINK] * 4, "NVIDIA L40S", False, Status.SKIPPED, id="none"),
        pytest.param([links(inactive=[0, 1])] * 4, "NVIDIA H200", True, Status.WARN, id="a switch is down"),
        pytest.param([ALL_INACTIVE] * 4, "NVIDIA H100 80GB HBM3", False, Status.WARN, id="a board without any"),
        pytest.param([ALL_INACTIVE] * 4, "NVIDIA H200 NVL", False, Status.SKIPPED, id="cards without bridges"),
        pytest.param([links()] * 3 + [links(speed="13.281 GB/s")], "NVIDIA H200", True, Status.WARN, id="slow"),
    ],
)
def test_nvlinks_that_are_no_fault(node, texts, model, switched, status):
    assert with_nvlinks(node, texts, model, switched).status == status


def test_a_guests_uneven_share_of_a_v100_board_is_no_fault(node):
    node.put("/proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor\n")
    assert with_nvlinks(node, [links(6)] + [links(6, [0])] * 3, "Tesla V100-SXM2-16GB", False).status == Status.WARN


def link(node, path, width, most=16, speed=32.0):
    values = {"current_link_width": width, "max_link_width": most, "max_link_speed": "32.0 GT/s PCIe"}
    for name, value in {**values, "current_link_speed": f"{speed} GT/s PCIe"}.items():
        node.put(f"{path}/{name}", f"{value}\n")


def slot(node, index, width=16, lanes=16, uplink=16, speed=32.0, kind=0x030200):
    """A GPU below a switch of its own. `lanes` is the most that its port allows; `uplink` is the switch's width."""
    bridges = [f"0000:{0xC0 + 4 * index + step:02x}:00.0" for step in range(3)]
    for step, (now, most) in enumerate([(uplink, 16), (uplink, 16), (width, lanes)]):
        link(node, node.pci(bridges[step], 0x1000, 0xC030, 0x060400, "pcieport", bridges[:step]), now, most)
    link(node, node.pci(ADDRESSES[index], 0x10DE, 0x2335, kind, "nvidia", bridges), width, speed=speed)


@pytest.mark.parametrize(
    ("first", "second", "state", "status"),
    [
        pytest.param({}, {}, "P0", Status.OK, id="full"),
        pytest.param({}, {"width": 8}, "P0", Status.FAULT, id="narrow"),
        pytest.param({}, {"uplink": 8}, "P0", Status.FAULT, id="narrow above the switch"),
        pytest.param({}, {"width": 8}, "P8", Status.WARN, id="narrow but idle"),
        pytest.param({}, {"width": 8, "kind": 0x030000}, "P0", Status.WARN, id="a graphics card"),
        pytest.param({"width": 8}, {"width": 8}, "P0", Status.WARN, id="all narrow"),
        pytest.param({}, {"width": 4, "lanes": 4}, "P0", Status.OK, id="a narrow slot"),
        pytest.param({}, {"speed": 2.5}, "P8", Status.OK, id="slow but idle"),
        pytest.param({}, {"speed": 8.0}, "P0", Status.WARN, id="slow"),
        pytest.param({}, {"width": 63}, "P0", Status.OK, id="all ones"),
    ],
)
def test_pcie(node, first, second, state, status):
    slot(node, 0, **first)
    slot(node, 1, **second)
    driver.healthy(node)
    driver.smi(node, every={"pstate": state})
    assert node.finding("hardware.pcie").status == status


@pytest.mark.parametrize(("widths", "status"), [((8, 8), Status.OK), ((16, 8), Status.WARN)])
@pytest.mark.parametrize("in_sysfs", [True, False])
def test_a_guest_is_judged_only_by_its_own_like_gpus(node, widths, status, in_sysfs):
    node.put("/proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu hypervisor\n")
    of_gpu = dict(zip(ADDRESSES[:2], widths, strict=True))
    for address, width in of_gpu.items():
        link(node, node.gpu(address), width if in_sysfs else 0)
    driver.healthy(node)
    driver.smi(node, {address: {"pcie.link.width.current": str(width)} for address, width in of_gpu.items()})
    assert node.finding("hardware.pcie").status == status


@pytest.mark.parametrize(("width", "status"), [(8, Status.OK), (1, Status.WARN)])
def test_graphics_cards_in_slots_that_do_not_show(node, width, status):
    for address in ADDRESSES[:2]:
        link(node, node.pci(address, 0x10DE, 0x2684, 0x030000, "nvidia"), width)
    driver.healthy(node)
    assert node.finding("hardware.pcie").status == status


@pytest.mark.parametrize("version", ["535.261.03", "570.133.20"])
def test_graces_narrow_link_is_by_design(node, version):
    node.arch = "aarch64"
    link(node, node.pci("0009:00:00.0", 0x10DE, 0x22B1, 0x060400, "pcieport"), 1)
    link(node, node.gpu("0009:01:00.0", behind=["0009:00:00.0"]), 1)
    driver.healthy(node, version)
    driver.smi(node, every={"c2c.mode": "Enabled"})
    assert node.finding("hardware.pcie").status == Status.SKIPPED
