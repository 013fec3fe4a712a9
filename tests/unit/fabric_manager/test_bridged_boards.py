"""B200 and B300 boards, whose switches are behind a ConnectX bridge, and partitioned fabrics."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import kernel_modules
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import activation
from support import driver, fabric_manager, rdma
from support.steps import Steps

WAITING = {**fabric_manager.B200_FIELDS, "fabric.state": "In Progress", "fabric.status": "N/A"}
GPUS = ("0000:17:00.0", "0000:b3:00.0")
START = ["start:nvidia-fabricmanager"]
CONFIG = "/usr/share/nvidia/nvswitch/fabricmanager.cfg"


@pytest.fixture(autouse=True)
def board(node):
    for address in GPUS:
        node.pci(address, 0x10DE, fabric_manager.B200, 0x030200, "nvidia")
    driver.healthy(node)
    fabric_manager.hgx_b200(node)
    rdma.modprobe(node, ib_umad=["ib_core"], mlx5_ib=["mlx5_core"])


def alarms(node):
    found = node.findings("fabric_manager").values()
    return {each.id.partition(".")[2]: str(each.status) for each in found if each.status > Status.OK}


def remedy(node, check):
    return node.finding(f"fabric_manager.{check}").remedy


def failed(node, *unloaded):
    fabric_manager.installed(node, pid=0, ActiveState="failed")
    driver.smi(node, every=WAITING)
    rdma.delete(node, *(f"/sys/module/{name}" for name in unloaded))


def uninstalled(node):
    node.units.clear()
    node.commands.pop(("nv-fabricmanager", "--version"))
    rdma.delete(node, "/usr/bin/nv-fabricmanager", fabric_manager.NVLSM, "/usr/sbin/ibstat")


def under_the_operator(node, *unloaded):
    failed(node, *unloaded)
    uninstalled(node)
    node.put("/run/nvidia/driver/usr/bin/nvidia-smi")


def without_the_bridge(node):
    rdma.delete(node, "/sys/class/infiniband", *node.glob("/sys/bus/pci/devices/0000:05:*"))


def test_a_healthy_board(node):
    passed = [name for name, each in node.findings("fabric_manager").items() if each.status == Status.OK]
    assert (passed, alarms(node)) == ([f"fabric_manager.{n}" for n in ("service", "version", "modules", "fabric")], {})


@pytest.mark.parametrize("plant", [lambda node: None, without_the_bridge], ids=["marked", "unmarked"])
def test_a_manager_that_has_died_is_missed_while_the_gpus_still_say_completed(node, plant):
    plant(node)
    fabric_manager.installed(node, pid=0, ActiveState="failed")
    assert (alarms(node), remedy(node, "service").activation) == ({"service": "fault"}, START)
    fabric_manager.installed(node, "550.144.03", pid=0, ActiveState="failed")
    assert alarms(node) == {"version": "fault"}


@pytest.mark.parametrize("plant", [lambda node: None, without_the_bridge], ids=["marked", "unmarked"])
def test_a_board_without_the_packages_is_told_to_install_them(node, plant):
    plant(node)
    failed(node)
    uninstalled(node)
    assert alarms(node) == {"service": "fault"}
    assert f"Install Fabric Manager {driver.VERSION} and nvlsm and infiniband-diags" in remedy(node, "service").text


@pytest.mark.parametrize(
    ("program", "package"), [(fabric_manager.NVLSM, "nvlsm"), ("/usr/sbin/ibstat", "infiniband-diags")]
)
def test_a_start_that_must_fail_for_want_of_a_program_is_not_tried(node, program, package):
    failed(node, "ib_umad")
    rdma.delete(node, program)
    assert (remedy(node, "service").role, f"Install {package}," in remedy(node, "service").text) == (None, True)
    assert (remedy(node, "modules").role, list(remedy(node, "modules").activation)) == ("fabric_manager", [])


def test_a_guest_whose_host_keeps_the_switches_needs_no_manager(node):
    without_the_bridge(node)
    node.put("/proc/cpuinfo", "flags\t: fpu hypervisor\n")
    fabric_manager.installed(node, pid=0, ActiveState="failed")
    assert alarms(node) == {}
    driver.smi(node, every=WAITING)
    assert (alarms(node), "on the host or service VM" in remedy(node, "fabric").text) == ({"fabric": "fault"}, True)


def test_a_host_that_gives_the_bridge_to_a_service_vm_needs_none(node):
    for path in node.glob("/sys/bus/pci/devices/0000:05:*"):
        node.symlink(f"{path}/driver", "/sys/bus/pci/drivers/vfio-pci")
    fabric_manager.installed(node, pid=0)
    assert alarms(node) == {}


def test_the_bridge_is_enough_where_nvidia_smi_says_nothing(node):
    failed(node)
    driver.smi(node, dict.fromkeys(GPUS))
    assert alarms(node) == {"service": "fault"}


@pytest.mark.parametrize("unloaded", [["ib_umad"], ["mlx5_ib", "ib_umad"]])
def test_missing_modules_are_part_of_the_start(node, unloaded):
    failed(node, *unloaded)
    start = remedy(node, "service")
    assert alarms(node) == {"service": "fault", "modules": "fault"}
    assert (start.params["names"], start.activation, start.disruption) == (unloaded, START, Disruption.RESTART)


@pytest.mark.parametrize("only", ["fabric_manager", "fabric_manager.service"])
def test_one_run_loads_the_module_and_then_starts_the_unit(node, monkeypatch, only):
    """What is started follows from the findings after the writing, not from the plan."""
    monkeypatch.setattr(activation, "MIN_UPTIME", 0)
    failed(node, "ib_umad")
    node.answer("systemctl start", lambda argv: fabric_manager.installed(node))
    steps = Steps(node, nodemend_only=[only])
    todo = steps("begin")["plan"]["todo"]
    with node.writer("r9") as writer:
        kernel_modules.load(writer, **todo["fabric_manager.service"])
    steps("activate")
    acts = [command for command in node.ran if command.startswith(("modprobe ib", "systemctl start"))]
    assert acts == ["modprobe ib_umad", "systemctl start -- nvidia-fabricmanager.service"]


def test_under_a_cuda_job_the_modules_are_loaded_but_the_start_waits(node):
    failed(node, "ib_umad")
    node.put("/sys/module/nvidia_uvm/refcnt", "2\n")
    start = remedy(node, "service")
    assert (start.applying, start.disruption) == (Disruption.NONE, Disruption.DRAIN)


def test_at_the_wrong_version_the_modules_are_loaded_but_no_start_is_tried(node):
    failed(node, "ib_umad")
    fabric_manager.installed(node, "550.144.03", pid=0)
    assert (alarms(node), list(remedy(node, "modules").activation)) == ({"version": "fault", "modules": "fault"}, [])


@pytest.mark.parametrize(
    ("plant", "advice"),
    [
        (lambda node: node.put("/etc/modprobe.d/site.conf", "blacklist ib_umad\n"), "/etc/modprobe.d/site.conf:1"),
        (rdma.modprobe, "Install linux-modules-extra-6.1.0-28-amd64"),
        (lambda node: node.mkdir("/run/mellanox/drivers/usr"), "Network Operator"),
    ],
)
def test_a_module_that_is_not_ours_to_load_is_advice(node, plant, advice):
    node.put("/etc/os-release", "ID=ubuntu\n")
    failed(node, "ib_umad")
    plant(node)
    assert advice in remedy(node, "modules").text
    assert (remedy(node, "modules").role, remedy(node, "service").role) == (None, None)


def test_under_the_gpu_operator_only_the_modules_are_the_hosts_to_mend(node):
    under_the_operator(node, "ib_umad")
    loading = remedy(node, "modules")
    assert (loading.role, list(loading.activation)) == ("fabric_manager", [])
    assert (remedy(node, "service").role, "nvlsm" in remedy(node, "service").text) == (None, False)
    node.put("/sys/module/nvidia_uvm/refcnt", "2\n")
    assert remedy(node, "modules").applying == Disruption.DRAIN


def test_a_module_that_was_loaded_by_hand_after_a_failed_boot_is_a_warning(node):
    node.answer("journalctl", 'Kernel module "ib_umad" has not been loaded\nStarted the fabric manager\n')
    assert (alarms(node), list(remedy(node, "modules").activation)) == ({"modules": "warn"}, [])
    node.put("/etc/modules-load.d/site.conf", "ib_umad\n")
    assert alarms(node) == {}


def test_a_board_with_switches_on_the_bus_needs_no_infiniband(node):
    fabric_manager.switches(node)
    failed(node, "ib_umad")
    rdma.delete(node, fabric_manager.NVLSM)
    assert (alarms(node), remedy(node, "service").activation) == ({"service": "fault"}, START)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("FABRIC_MODE=1", {}),
        ("FABRIC_MODE=2", {}),
        ("SHARED_FABRIC_MODE=1", {}),
        ("FABRIC_MODE=0", {"fabric": "fault"}),
        ("#FABRIC_MODE=1", {"fabric": "fault"}),
        ("FABRIC_MODE_RESTART=1", {"fabric": "fault"}),
    ],
)
def test_in_a_partitioned_fabric_a_gpu_waits_for_its_partition(node, line, expected):
    node.put(CONFIG, f"LOG_LEVEL=4\n{line}\n")
    driver.smi(node, {GPUS[1]: WAITING}, every=fabric_manager.B200_FIELDS)
    assert alarms(node) == expected


def test_partitions_do_not_excuse_a_gpu_that_failed_to_join(node):
    node.put(CONFIG, "FABRIC_MODE=1\n")
    driver.smi(node, {GPUS[1]: {"fabric.state": "Completed", "fabric.status": "Timeout"}}, every=WAITING)
    assert node.finding("fabric_manager.fabric").evidence == (f"{GPUS[1]}: Completed, Timeout",)


def test_the_mode_is_read_from_the_file_that_the_unit_names(node):
    start = "{ path=/usr/bin/nv-fabricmanager ; argv[]=/usr/bin/nv-fabricmanager -c /etc/fm.cfg ; ignore_errors=no }"
    fabric_manager.installed(node, ExecStart=start)
    node.put("/etc/fm.cfg", "FABRIC_MODE=1\n")
    driver.smi(node, every=WAITING)
    assert alarms(node) == {}


def test_under_the_gpu_operator_the_mode_is_that_of_its_container(node):
    under_the_operator(node)
    node.put("/proc/4100/comm", "nv-fabricmanage\n")
    node.put(CONFIG, "FABRIC_MODE=1\n")
    assert alarms(node) == {"fabric": "fault"}
    node.put(f"/run/nvidia/driver{CONFIG}", "FABRIC_MODE=1\n")
    assert alarms(node) == {}
