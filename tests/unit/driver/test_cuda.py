"""What CUDA needs and nvidia-smi does not: nvidia_uvm, the device files and the right libcuda."""

import os
import stat
from types import SimpleNamespace

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.driver import repair_devices
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Disruption, Status
from ansible_collections.nodemend.gpu.plugins.module_utils.system import gpu_devices, hardware, loader
from support import driver, rdma

LIBRARIES = "/usr/lib/x86_64-linux-gnu"
INDEX = "/lib/modules/6.1.0-28-amd64/modules.dep"
LATE = driver.BOOTED + 86400
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="the files must be root's")


@pytest.fixture(autouse=True)
def working_driver(node):
    driver.healthy(node)
    driver.describe_gpus(node)


def raised(node):
    return {name: str(each.status) for name, each in node.findings("driver").items() if each.status > Status.OK}


def unload_uvm(node):
    rdma.delete(node, "/sys/module/nvidia_uvm", "/dev/nvidia-uvm")


def setuid_helper(node):
    node.put("/usr/bin/nvidia-modprobe", mode=0o4755)


@pytest.mark.parametrize("name", ["nvidia-uvm.ko", "nvidia-current-uvm.ko.xz", "nvidia-tesla-470-uvm.ko"])
def test_an_unloaded_uvm_is_repaired_without_disruption(node, name):
    node.put(INDEX, f"updates/dkms/{name}: updates/dkms/nvidia.ko\nupdates/dkms/nvidia.ko:\n")
    node.put("/usr/bin/nvidia-modprobe", mode=0o755)
    unload_uvm(node)
    remedy = node.finding("driver.uvm").remedy
    assert (raised(node), remedy.role, remedy.disruption) == ({"driver.uvm": "fault"}, "driver", Disruption.NONE)


@as_root
@pytest.mark.parametrize(("engine", "wanted"), [("docker", {}), ("apptainer", {"driver.uvm": "warn"})])
def test_a_setuid_helper_serves_all_but_containers(node, engine, wanted):
    unload_uvm(node)
    setuid_helper(node)
    node.answer(engine)
    assert raised(node) == wanted


def test_a_uvm_that_was_never_installed_gets_advice_whatever_the_helper(node):
    unload_uvm(node)
    setuid_helper(node)
    node.put(INDEX, "updates/dkms/nvidia.ko:\n")
    finding = node.finding("driver.uvm")
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    assert "has no module nvidia_uvm" in finding.summary


@as_root
@pytest.mark.parametrize(
    ("line", "wanted"), [("blacklist nvidia-uvm", {}), ("install nvidia-uvm /bin/false", {"driver.uvm": "fault"})]
)
def test_a_blacklist_does_not_stop_the_helper_but_a_disarmed_module_does(node, line, wanted):
    unload_uvm(node)
    setuid_helper(node)
    node.put("/etc/modprobe.d/site.conf", f"{line}\n")
    assert raised(node) == wanted


def test_a_uvm_of_another_version_is_left_to_the_reboot_that_is_pending(node):
    unload_uvm(node)
    driver.on_disk(node, "570.86.10")
    assert (raised(node), node.finding("driver.uvm").remedy.role) == ({"driver.uvm": "fault"}, None)
    driver.libraries(node, "570.86.10")
    assert raised(node) == {"driver.versions": "pending"}


@pytest.mark.parametrize("marker", ["/run/nvidia/driver/usr/bin/nvidia-smi", "/sys/module/nvidia_vgpu_vfio/initstate"])
def test_the_gpu_operator_and_a_vgpu_host_need_neither_on_the_host(node, marker):
    unload_uvm(node)
    rdma.delete(node, "/dev")
    node.put(marker)
    assert raised(node) == {}


@pytest.mark.parametrize("path", ["/dev/nvidiactl", "/dev/nvidia1", "/dev/nvidia-uvm"])
def test_a_missing_device_file_is_named(node, path):
    rdma.delete(node, path)
    assert raised(node) == {"driver.devices": "fault"}
    assert path in node.finding("driver.devices").summary


def test_the_files_are_those_of_the_drivers_minor_numbers(node):
    driver.describe_gpus(node, minors=[0, 5])
    assert "there is no /dev/nvidia5," in node.finding("driver.devices").summary
    node.put("/proc/driver/nvidia/gpus/0000:b3:00.0/information", "Device Minor: \t 5\nGPU Excluded:\t Yes\n")
    assert raised(node) == {}


def test_a_device_file_would_not_bring_a_lost_gpu_back(node):
    rdma.delete(node, "/dev/nvidia1")
    driver.smi(node, {"0000:b3:00.0": None})
    assert (raised(node), node.finding("hardware.gpus").status) == ({}, Status.FAULT)


def test_files_that_our_own_nvidia_smi_makes_give_the_same_warning_each_time(node):
    rdma.delete(node, "/dev/nvidia0", "/dev/nvidia1")
    answer = node.commands["nvidia-smi",]

    def makes_the_files(argv):
        for name in ("nvidia0", "nvidia1"):
            node.file(f"/dev/{name}").touch()
        return answer(argv)

    node.answer("nvidia-smi", makes_the_files)
    first, second = node.finding("driver.devices"), node.finding("driver.devices")
    assert (first.status, first.remedy.role, first) == (Status.WARN, "driver", second)


@pytest.mark.parametrize(
    "make_them",
    [
        pytest.param(setuid_helper, marks=as_root),
        lambda node: node.put("/lib/udev/rules.d/71-nvidia.rules"),
        lambda node: node.service("nvidia-persistenced", 700),
        lambda node: node.put("/run/systemd/container"),
    ],
)
def test_late_files_are_no_warning_if_something_makes_them_again(node, make_them):
    driver.touch(node, "/dev/nvidia0", LATE)
    assert raised(node) == {"driver.devices": "warn"}
    make_them(node)
    assert raised(node) == {}


@pytest.mark.parametrize(("major", "wanted"), [(511, {}), (235, {"driver.devices": "fault"})])
def test_the_file_of_uvm_must_have_the_modules_present_major_number(node, monkeypatch, major, wanted):
    device = SimpleNamespace(st_mode=stat.S_IFCHR | 0o666, st_rdev=os.makedev(511, 0), st_mtime=0, st_uid=0, st_gid=0)
    monkeypatch.setattr(node, "stat", lambda path, real=node.stat: device if path == gpu_devices.UVM else real(path))
    node.put("/proc/devices", f"Character devices:\n195 nvidia\n{major} nvidia-uvm\n510 nvidia-nvswitch\n")
    assert raised(node) == wanted


@as_root
def test_files_for_root_alone_are_a_warning_and_those_for_a_group_are_not(node):
    node.file("/dev/nvidiactl").chmod(0o660)
    assert raised(node) == {"driver.devices": "warn"}
    os.chown(node.file("/dev/nvidiactl"), 0, 44)
    assert raised(node) == {}


@pytest.mark.parametrize(
    ("path", "text"),
    [("/proc/driver/nvidia/params", "ModifyDeviceFiles: 0\n"), ("/etc/modprobe.d/site.conf", "blacklist nvidia\n")],
)
def test_a_site_that_has_taken_this_over_gets_advice(node, path, text):
    rdma.delete(node, "/dev/nvidia0")
    node.put(path, text)
    assert node.finding("driver.devices").remedy.role is None
    with pytest.raises(RepairError), node.writer() as writer:
        repair_devices.provide(writer)
    assert not node.exists(gpu_devices.UNIT)


def test_a_second_repair_changes_nothing(node):
    unload_uvm(node)
    driver.device_script(node)
    for run, changes in (("r1", 4), ("r2", 0)):
        with node.writer(run) as writer:
            repair_devices.provide(writer)
        assert len(writer.changes) == changes


def put_first(node, monkeypatch, directory, version):
    """As a line in ld.so.conf.d would."""
    node.put(f"{directory}/libcuda.so.{version}")
    node.symlink(f"{directory}/libcuda.so.1", f"libcuda.so.{version}")
    entry = SimpleNamespace(path=f"{directory}/libcuda.so.1", flags=loader.ABIS["x86_64"][0])
    monkeypatch.setattr(loader.ld_cache, "lookup", lambda _, soname: [entry] if soname == "libcuda.so.1" else [])


@pytest.mark.parametrize(
    ("directory", "version", "advice"),
    [
        ("/usr/local/cuda/compat", "535.104.05", "Take /usr/local/cuda/compat out of /etc/ld.so.conf.d"),
        ("/opt/old/lib", "570.86.10", "Take /opt/old/lib out of /etc/ld.so.conf.d"),
        (LIBRARIES, "550.144.03", f"Remove {LIBRARIES}/libcuda.so.550.144.03"),
    ],
)
def test_a_libcuda_of_another_driver_is_a_fault(node, monkeypatch, directory, version, advice):
    put_first(node, monkeypatch, directory, version)
    assert raised(node) == {"driver.libcuda": "fault"}
    assert advice in node.finding("driver.libcuda").remedy.text


@pytest.mark.parametrize(("name", "wanted"), [("H100", {}), ("GeForce RTX 4090", {"driver.libcuda": "fault"})])
def test_forward_compatibility_is_only_for_data_centre_gpus(node, monkeypatch, name, wanted):
    put_first(node, monkeypatch, "/usr/local/cuda/compat", "570.86.10")
    driver.smi(node, {gpu.address: {"name": f"NVIDIA {name}"} for gpu in hardware.gpus(node)})
    assert raised(node) == wanted


def test_a_libcuda_that_only_this_process_gets_is_a_warning(node):
    driver.libraries(node, "535.104.05", "/opt/old")
    rdma.delete(node, "/opt/old/libnvidia-ml.so.1")
    node.environ = {"LD_LIBRARY_PATH": "/opt/old"}
    assert raised(node) == {"driver.libcuda": "warn"}


def test_a_driver_without_libcuda_is_a_warning(node):
    rdma.delete(node, f"{LIBRARIES}/libcuda.so.1")
    assert raised(node) == {"driver.libcuda": "warn"}
