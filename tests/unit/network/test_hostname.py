import pytest

from support import network, rdma

STOCK = "127.0.0.1 localhost\n127.0.1.1 gpu01\n"


@pytest.fixture(autouse=True)
def _as_debian_installs_it(node):
    node.gpu()
    network.healthy(node)
    node.put("/etc/hosts", STOCK)
    node.put("/etc/nsswitch.conf", "hosts: files mdns4_minimal [NOTFOUND=return] dns\n")


def status(node):
    return str(node.finding("network.hostname").status)


def test_a_machine_that_works_alone_is_not_judged(node):
    rdma.adapter(node, layer="Ethernet", gbps=100)
    rdma.adapter(node, "mlx5_1", "0000:21:00.0", link=rdma.NO_CABLE)
    assert status(node) == "skipped"


def test_a_job_on_two_nodes_needs_no_fabric_to_be_warned(node):
    node.environ = {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_NODES": "2"}
    finding = node.finding("network.hostname")
    assert (str(finding.status), finding.evidence) == ("warn", ("/etc/hosts:2 127.0.1.1",))
    assert "GLOO_SOCKET_IFNAME=eno1" in finding.remedy.text


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        (STOCK, "warn"),
        ("127.0.0.1 localhost GPU01.example.com GPU01\n", "warn"),
        ("::1\tlocalhost gpu01\n", "warn"),
        ("nonsense gpu01\n127.0.1.1 gpu01\n192.0.2.11 gpu01\n", "warn"),
        ("#127.0.1.1 gpu01\n192.0.2.11 gpu01\n", "ok"),
        ("127.0.0.1 localhost # gpu01\n127.0.1.1 gpu010 gpu01-bmc\n", "skipped"),
    ],
)
def test_beside_a_fabric_the_first_line_for_the_name_decides(node, hosts, expected):
    rdma.adapter(node)
    node.put("/etc/hosts", hosts)
    assert status(node) == expected


def test_a_name_server_that_comes_first_is_not_asked(node):
    rdma.adapter(node)
    node.put("/etc/nsswitch.conf", "hosts: dns files\n")
    assert status(node) == "skipped"
    assert node.ran == []


def test_gloo_needs_no_host_name_once_it_is_given_an_interface(node):
    rdma.adapter(node)
    node.put("/etc/environment", 'GLOO_SOCKET_IFNAME="eno1"\n')
    assert status(node) == "ok"
    node.put("/etc/environment", "#GLOO_SOCKET_IFNAME=eno1\n")
    assert status(node) == "warn"
    node.environ = {"GLOO_SOCKET_IFNAME": "eno1"}
    assert status(node) == "ok"
