import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.changes import kernel_modules
from support import peermem, rdma


def statuses(node):
    return [str(each.status) for each in node.findings("peermem").values()]


@pytest.fixture(autouse=True)
def _gpu_node(node):
    node.gpu()
    rdma.healthy(node)
    peermem.driver(node, open_modules=False)
    peermem.installed(node)


def test_no_module_is_needed_where_dma_buf_works(node):
    peermem.driver(node, open_modules=True)
    assert statuses(node) == ["ok", "skipped"]


@pytest.mark.parametrize(
    ("plant", "reason"),
    [
        (lambda node: peermem.driver(node, open_modules=False), "proprietary"),
        (lambda node: setattr(node, "kernel", "5.4.0-200-generic"), "older than 5.12"),
        (lambda node: rdma.verbs(node, release="28.0"), "rdma-core 34"),
        (lambda node: node.put("/etc/nccl.conf", "NCCL_DMABUF_ENABLE=0\n"), "/etc/nccl.conf:1"),
    ],
)
def test_without_dma_buf_an_unloaded_module_is_a_fault_that_loading_mends(node, plant, reason):
    peermem.driver(node, open_modules=True)
    plant(node)
    finding = node.finding("peermem.gpudirect")
    assert (str(finding.status), finding.remedy.role) == ("fault", "peermem")
    assert reason in finding.evidence[0]
    with node.writer() as writer:
        kernel_modules.load(writer, ["nvidia_peermem"], "peermem")
    assert statuses(node) == ["ok", "ok"]


def test_a_missing_libibverbs_is_not_reported_here_again(node):
    peermem.driver(node, open_modules=True)
    rdma.verbs(node, release=None)
    assert statuses(node) == ["ok", "skipped"]


@pytest.mark.parametrize(
    ("plant", "words"),
    [
        (lambda node: peermem.installed(node, with_peer_memory=False), "built without"),
        (lambda node: rdma.modprobe(node), "has no module"),
        (lambda node: node.put("/etc/modprobe.d/a.conf", "blacklist nvidia-peermem\n"), "a.conf:1"),
        (lambda node: node.put("/run/nvidia/driver/usr/bin/nvidia-smi"), "driver.rdma.enabled"),
    ],
)
def test_a_module_that_cannot_or_should_not_be_loaded_is_advice(node, plant, words):
    plant(node)
    finding = node.finding("peermem.gpudirect")
    assert (str(finding.status), finding.remedy.role) == ("warn", None)
    assert words in " ".join((*finding.evidence, finding.remedy.text))


def test_the_older_nv_peer_mem_serves_too(node):
    node.put("/sys/kernel/mm/memory_peers/nv_mem/version", "1.3\n")
    node.put("/etc/init.d/nv_peer_mem", "modprobe nv_peer_mem\n")
    assert statuses(node) == ["ok", "ok"]


def test_a_module_that_was_loaded_by_hand_warns_until_something_loads_it_at_boot(node):
    node.put("/sys/module/nvidia_peermem/version", "550.127.05\n")
    node.put("/etc/rc.local", "# modprobe nvidia-peermem\n")
    assert statuses(node) == ["ok", "warn"]
    node.put("/etc/systemd/system/multi-user.target.wants/gdr.service", "ExecStart=/sbin/modprobe nvidia-peermem\n")
    assert statuses(node) == ["ok", "ok"]


def only(node, add):
    rdma.delete(node, "/sys/class/infiniband", "/sys/bus/pci/devices/0000:c0:00.0")
    add()


@pytest.mark.parametrize(
    "plant",
    [
        lambda node: rdma.delete(node, "/proc/driver/nvidia"),
        lambda node: node.put("/proc/driver/nvidia/gpus/0000:17:00.0/information", "Model: \t NVIDIA GeForce RTX 4090"),
        lambda node: node.put("/etc/nccl.conf", "NCCL_NET_GDR_LEVEL=LOC\n"),
        lambda node: node.put("/etc/nccl.conf", "NCCL_IB_DISABLE=1\n"),
        lambda node: only(node, lambda: rdma.adapter(node, layer="Ethernet")),
        lambda node: only(node, lambda: rdma.register(node, "rxe0", layer="Ethernet")),
        lambda node: only(node, lambda: node.pci("0000:50:00.0", 0x1D0F, 0xEFA1, 0x020000, "efa")),
    ],
    ids=["no driver", "GeForce", "turned off", "no verbs", "plain Ethernet", "soft-RoCE", "EFA"],
)
def test_nodes_that_have_no_use_for_the_module_are_skipped(node, plant):
    plant(node)
    assert statuses(node) == ["skipped", "skipped"]


def test_a_node_that_has_only_nv_peer_mem_is_told_to_load_that(node):
    rdma.modprobe(node, nv_peer_mem=["ib_core", "nvidia"])
    finding = node.finding("peermem.gpudirect")
    assert (str(finding.status), finding.remedy.params["names"]) == ("fault", ["nv_peer_mem"])
    assert "nvidia_peermem" not in finding.remedy.text


def test_the_module_to_list_for_the_next_boot_is_the_one_that_is_loaded(node):
    rdma.modprobe(node, nv_peer_mem=["ib_core", "nvidia"], nvidia_peermem=["ib_core", "nvidia"])
    node.mkdir("/sys/module/nv_peer_mem")
    node.put("/sys/kernel/mm/memory_peers/nv_mem/version", "1.3\n")
    assert node.finding("peermem.boot").remedy.params["names"] == ["nv_peer_mem"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("options nvidia_peermem peerdirect_support=1", "warn"),
        ("install nvidia-peermem modprobe nvidia ; modprobe -i nvidia-current-peermem", "warn"),
        ("softdep nvidia post: nvidia-uvm nvidia-peermem", "ok"),
    ],
)
def test_only_a_line_that_loads_the_module_counts_for_the_next_boot(node, line, status):
    node.put("/sys/module/nvidia_peermem/version", "550.127.05\n")
    node.put("/etc/modprobe.d/nvidia.conf", f"{line}\n")
    assert statuses(node) == ["ok", status]


def old_kernel_with_open_modules(node):
    peermem.driver(node, open_modules=True)
    node.kernel = "5.4.0-200-generic"


def operator(node):
    node.put("/run/nvidia/driver/usr/bin/nvidia-smi")


def ofed(node):
    node.put("/usr/bin/ofed_info")


def volta(node):
    node.put("/sys/bus/pci/devices/0000:17:00.0/device", "0x1db5\n")


def banned(node):
    node.put("/etc/modprobe.d/a.conf", "blacklist nvidia-peermem\n")


def driver_450(node):
    node.put("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  450.80.02  Wed Sep 23\n")


@pytest.mark.parametrize(
    ("plants", "said", "unsaid"),
    [
        ([], "open kernel modules", "Linux 5.12"),
        ([], "install DOCA-OFED", "rdma-core"),
        ([old_kernel_with_open_modules], "Linux 5.12", "open kernel modules"),
        ([ofed], "rebuild the NVIDIA driver", "install DOCA"),
        ([volta], "install DOCA-OFED", "DMA-BUF"),
        ([banned], "remove the line", "rebuild"),
        ([driver_450], "driver 470", "rebuild"),
        ([operator], "GPU Operator use the open", "useHostMofed"),
        ([operator, ofed, old_kernel_with_open_modules], "useHostMofed", "open kernel modules"),
    ],
)
def test_advice_names_only_what_this_node_lacks_and_can_have(node, plants, said, unsaid):
    peermem.installed(node, with_peer_memory=False)
    for plant in plants:
        plant(node)
    advice = node.finding("peermem.gpudirect").remedy.text
    assert said in advice
    assert unsaid not in advice
