import pytest

#: NCCL turns GPUDirect RDMA on if this file exists.
WITNESS = "/sys/module/nvidia_peermem/version"


@pytest.mark.on("debian12", "debian13")
def test_a_job_finds_the_module_where_nccl_looks(node):
    assert node.succeeds(f"test -e {WITNESS}", user="researcher")


@pytest.mark.on("debian12", "debian13")
def test_systemd_will_load_it_at_boot(node):
    assert "nvidia_peermem" in node.output("systemd-analyze cat-config modules-load.d").splitlines()


@pytest.mark.on("dmabuf")
def test_a_node_where_dma_buf_serves_is_not_touched(host):
    assert not host.file(WITNESS).exists
    assert not host.file("/etc/modules-load.d/nodemend-peermem.conf").exists
