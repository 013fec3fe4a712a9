"""An anonymised capture does not tell whose machine it is, and gives the same verdicts."""

import ipaddress
import json
import re

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.capture.pseudonyms import Pseudonyms
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from support import captures, container_runtime, driver, machines, memlock, network, slurmd
from support.fake_node import FakeNode

ADAPTER = "/sys/class/infiniband/mlx5_0"
UUID, SERIAL, GUID = "GPU-5f3c9a1e-77b2-4c0d-9e41-0a6b8d2f13c7", "1654923007311", "b83f:d203:00a1:b2c4"
#: What the driver's lines in the kernel log mention, each with the part that must go.
LOGGED = {
    "on KESTREL07": "kestrel",
    "from kestrel12": "kestrel",
    "via gateway.campus.example.com": "gateway",
    "at example.com": "example",
    "to overseer": "overseer",
    "peer 198.51.100.77:6817": "198.51.100.77",
    "peer [2001:db8:5::77]:22": "db8:5:",
    "peer fd00:1234::77": ":1234:",
    "peer ::ffff:203.0.113.9": "203.0.113.9",
    "MAC:00:00:5E:00:53:2A: up": "53:2a",
    "GUID 0xb83fd20300a1b2c4": "b83fd203",
    f"GPU at PCI:0000:18:00: {UUID}": "5f3c9a1e",
    "GPU Board Serial Number: 1320221009876": "1320221009876",
}
PRIVATE = (
    *LOGGED.values(), "campus", "aviary", "researcher", "genomics", "visitor", "auditors", "operator", "helpdesk",
    "filer", "thesis", "physics", "192.0.2.11", "b03af2b6059f", "00a1:b2c4", SERIAL,
)  # fmt: skip


def name_host(node, name, ranges=None, partition="physics"):
    short = name.partition(".")[0]
    node.hostname = name
    node.put("/etc/hosts", f"127.0.0.1 localhost\n192.0.2.11 {name} {short}\nfd00:1234::11 {short}\n")
    node.put(slurmd.CONF, f"ClusterName=aviary\nSlurmctldHost=overseer\nNodeName={ranges or short} CPUs=64\n")
    node.answer("scontrol show aliases", f"{short}\n")
    reason = "ask helpdesk@support.test [operator@2024-05-01T10:00:00]"
    shown = f"NodeName={short} Arch=x86_64\n   State=IDLE+DRAIN\n   Partitions={partition}\n   Reason={reason}\n"
    node.answer("scontrol --all show node", shown)


def anonymised(node):
    """The capture, once it is known to give the live verdicts."""
    captured = captures.of(node, captures.KEY)
    node.forget()
    live, replayed = (survey(each, Policy()).to_json() for each in (node, CapturedNode(captured)))
    assert captures.verdicts(replayed) == captures.verdicts(live)
    return captured


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    node = FakeNode(tmp_path_factory.mktemp("site"))
    machines.hgx_host(node)
    name_host(node, "kestrel07.campus.example.com", "kestrel[01-08,12]")
    driver.kernel_log(node, *(f"NVRM: {line}" for line in LOGGED))
    memlock.limits(node, "@genomics - memlock 64", "visitor - memlock unlimited", "@auditors - nofile 64")
    node.put("/proc/mounts", node.read("/proc/mounts") + "filer:/local /usr/local nfs4 rw,addr=203.0.113.9 0 0\n")
    node.environ.update(PATH="/usr/bin:/usr/local/researcher/bin:/library/researcher", HOME="/home/researcher")
    node.mkdir("/usr/local/researcher/bin")
    container_runtime.docker(node, containers=[container_runtime.container("thesis", DeviceRequests=[{}])])
    node.put(f"{ADAPTER}/node_guid", f"{GUID}\n")
    node.put(f"{ADAPTER}/ports/1/gids/0", f"fe80:0000:0000:0000:{GUID}\n")
    node.put(f"{ADAPTER}/fw_ver", "227.0.134.0\n")
    driver.smi(node, every={"uuid": UUID, "serial": SERIAL})
    return node


@pytest.fixture(scope="module")
def hidden(site):
    return anonymised(site)


def test_nothing_tells_whose_machine_it_is(site, hidden):
    plain, text = captures.text_of(site).lower(), json.dumps(hidden).lower()

    assert [word for word in PRIVATE if word in text] == []
    # A limit other than memlock is in no capture.
    assert {word for word in PRIVATE if word not in plain} <= {"auditors"}


def test_one_thing_has_one_pseudonym(hidden):
    short, files = hidden["name"].partition(".")[0], hidden["files"]
    log = next(each["out"] for each in hidden["commands"] if each["argv"] == ["dmesg"])
    address = next(row[1] for row in hidden["interfaces"] if row[0] == "bond0")
    guid = files[f"{ADAPTER}/node_guid"].strip()

    assert re.fullmatch("[a-z]+07", short)
    assert f"NodeName={short[:-2]}[01-08,12]" in files[slurmd.CONF]
    assert f"{address} {hidden['name']} {short}" in files["/etc/hosts"]
    assert files[f"{ADAPTER}/ports/1/gids/0"] == f"fe80:0000:0000:0000:{guid}\n"
    for mention in (short, f"{short[:-2]}12", f"0x{guid.replace(':', '')}", hidden["gpus"][0]["uuid"]):
        assert mention in log


def test_what_names_nobody_stays(site, hidden):
    assert [row[1] for row in hidden["interfaces"] if row[0] == "lo"] == ["127.0.0.1", "::1"]
    assert hidden["verbs"]["path"].endswith(".so.1.14.39.0")
    assert hidden["files"][f"{ADAPTER}/fw_ver"] == "227.0.134.0\n"
    assert "/sys/bus/pci/devices/0000:18:00.0" in hidden["links"]
    assert "PCI:0000:18:00" in json.dumps(hidden["commands"])
    assert hidden["kernel"] == site.kernel


def test_the_key_decides_the_pseudonyms(site, hidden):
    same, other = (captures.of(site, key) for key in (captures.KEY, b"another key"))

    for part in ("name", "interfaces", "gpus"):
        assert hidden[part] == same[part] != other[part]


@pytest.mark.parametrize(
    ("host", "partition", "users", "gone"),
    [
        ("gpu", "debug", ["ubuntu", "nvidia", "ml", "generic", "container", "fd00"], []),
        ("ubuntu.campus.example.com", "h100", ["cuda", "config", "daemon", "common", "service"], ["campus", "h100"]),
        ("ip-192-0-2-11.campus.test", "gpu", ["admin", "dev", "user.genomics"], ["192-0-2-11", "campus", "genomics"]),
        ("8xkestrel", "all", ["3dlab"], ["kestrel", "3dlab"]),
    ],
)
def test_awkward_names_do_no_harm(node, host, partition, users, gone):
    machines.hgx_host(node)
    name_host(node, host, partition=partition)
    node.put("/etc/passwd", "".join(f"{name}:x:{uid}:100::/:\n" for uid, name in enumerate(users, 1000)))
    memlock.limits(node, *(f"{name} - memlock unlimited" for name in ("*", "root", *users)))

    captured = anonymised(node)

    assert [word for word in (*gone, ":1234:") if word in json.dumps(captured)] == []
    assert f"NodeName={captured['name'].partition('.')[0]} " in captured["files"][slurmd.CONF]


def test_people_who_are_called_like_fields_of_the_format_do_no_harm(node):
    machines.hgx_host(node)
    fields = ("dmabuf", "devices", "mtime", "inodes", "monotonic", "mainpid", "uuid", "argv", "rc", "uid", "free")
    node.put("/etc/passwd", "".join(f"{name}:x:{uid}:100::/:\n" for uid, name in enumerate(fields, 1000)))

    text = json.dumps(anonymised(node)).lower()

    assert [name for name in fields if f'"{name}":' not in text] == []


def test_a_domain_goes_although_the_host_name_lacks_it(node):
    driver.healthy(node)
    network.healthy(node)
    driver.kernel_log(node, "NVRM: on gpu01.campus.example.com")

    assert not re.search("campus|example", json.dumps(anonymised(node)))


@pytest.mark.parametrize("text", ["127.0.1.1", "::1", "0.0.0.0", "169.254.3.1", "fe80::1:2", "224.0.0.1", "192.0.2.1"])
def test_an_address_keeps_its_kind(text):
    before, after = map(ipaddress.ip_address, (text, Pseudonyms(captures.KEY).address(text)))

    for kind in ("version", "is_loopback", "is_link_local", "is_multicast", "is_unspecified"):
        assert getattr(before, kind) == getattr(after, kind)


def test_neighbours_stay_in_one_network():
    one, two, far = map(Pseudonyms(captures.KEY).address, ("192.0.2.1", "192.0.2.2", "198.51.100.1"))

    assert one != two
    assert one.rpartition(".")[0] == two.rpartition(".")[0] != far.rpartition(".")[0]
