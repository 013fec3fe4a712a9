"""NCCL's plugin for EFA is looked for as NCCL looks for it."""

import pytest

from support import rdma

ELF = b"\x7fELF\x02" + bytes(13) + b"\x3e\x00"
OFI, HPC_X = ELF + b"libfabric.so.1\0", ELF + b"libucp.so.0\0"
INSTALLED = "/opt/amazon/ofi-nccl/lib/x86_64-linux-gnu"


@pytest.fixture(autouse=True)
def _p5(node):
    node.gpu()
    rdma.register(node, "rdmap79s0", node.pci("0000:4f:00.0", 0x1D0F, 0xEFA1, 0x020000, "efa"), "Unknown", gbps=100)
    rdma.verbs(node, providers=["efa"])


def status(node):
    return str(node.finding("rdma.efa_plugin").status)


def enter_job(node):
    node.environ.update(SLURM_JOB_ID="7", SLURM_STEP_ID="0")
    node.put("/proc/self/cgroup", "0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_0\n")


def test_without_the_plugin_the_host_warns_and_a_job_has_a_fault(node):
    assert status(node) == "warn"
    assert "EFA installer" in node.finding("rdma.efa_plugin").remedy.text
    enter_job(node)
    assert status(node) == "fault"


@pytest.mark.parametrize(
    ("setting", "file", "expected"),
    [
        (None, "libnccl-net.so", "ok"),
        (None, "libnccl-net-ofi.so", "warn"),
        ("ofi", "libnccl-net-ofi.so", "ok"),
        ("ofi", "libnccl-net.so", "warn"),
        ("spcx,libnccl-net-ofi.so", "libnccl-net-ofi.so", "ok"),
        (f"{rdma.LIBRARIES}/aws/plugin.so", "aws/plugin.so", "ok"),
        ("None", "libnccl-net.so", "warn"),
    ],
)
def test_the_name_is_that_of_nccl_net_plugin(node, setting, file, expected):
    node.put(f"{rdma.LIBRARIES}/{file}", OFI)
    if setting:
        node.put("/etc/nccl.conf", f"NCCL_NET_PLUGIN={setting}\n")
    assert status(node) == expected


def test_a_plugin_off_the_loaders_path_passes_on_the_host_but_a_job_must_find_it(node):
    node.put(f"{INSTALLED}/libnccl-net.so", OFI)
    assert status(node) == "ok"
    enter_job(node)
    assert status(node) == "fault"
    assert node.finding("rdma.efa_plugin").remedy.text == f"Set NCCL_NET_PLUGIN={INSTALLED}/libnccl-net.so"
    node.environ["LD_LIBRARY_PATH"] = INSTALLED
    assert status(node) == "ok"


def test_the_plugin_of_another_network_does_not_count(node):
    node.put(f"{rdma.LIBRARIES}/libnccl-net.so", HPC_X)
    assert status(node) == "warn"


@pytest.mark.parametrize(
    "plant",
    [
        lambda node: rdma.delete(node, "/sys/bus/pci/devices/0000:17:00.0"),
        lambda node: node.put("/etc/nccl.conf", "NCCL_NET=Socket\n"),
        lambda node: node.service("kubelet", pid=900),
    ],
    ids=["no GPU", "TCP chosen", "only pods"],
)
def test_a_host_that_has_no_use_for_the_plugin_is_skipped(node, plant):
    plant(node)
    assert status(node) == "skipped"
