"""`-l` against Ansible's own inventory, where a group `gpu` makes every range a valid subscript too."""

import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ClusterShell.NodeSet import NodeSet

from nodemend import ranges
from nodemend.report.words import fold

HOSTS = "[gpu]\ngpu[01:12]\n[racks]\nr[1:2]n[1:2].site\n[odd]\ngpu01\ngpu03\ngpu05\n"


@pytest.fixture
def chosen(tmp_path):
    (tmp_path / "hosts.ini").write_text(HOSTS)

    def hosts(pattern):
        inventory = InventoryManager(DataLoader(), [str(tmp_path / "hosts.ini")])
        inventory.subset(ranges.limit(pattern))
        return " ".join(host.name for host in inventory.get_hosts())

    return hosts


@pytest.mark.parametrize(
    ("pattern", "hosts"),
    [
        ("gpu[01-03]", "gpu01 gpu02 gpu03"),
        ("gpu[02,07]", "gpu02 gpu07"),
        ("gpu[10-11]", "gpu10 gpu11"),
        ("gpu[03]", "gpu03"),
        ("gpu0[1-2]", "gpu01 gpu02"),
        ("gpu[01-02],gpu09", "gpu01 gpu02 gpu09"),
        ("gpu[01,04]:odd", "gpu01 gpu03 gpu04 gpu05"),
        ("odd:!gpu[01-03]", "gpu05"),
        ("odd,&gpu[02-05]", "gpu03 gpu05"),
        ("odd:&gpu[01,02]", "gpu01"),
    ],
)
def test_a_range_means_the_hosts_with_those_numbers(chosen, pattern, hosts):
    assert chosen(pattern) == hosts


@pytest.mark.parametrize(
    "pattern",
    ["gpu[0]", "gpu[-1]", "gpu[0:2]", "gpu[1:]", "gpu0[0-9]*", "r[0-9]n1.site", "~gpu0[1-3]", "a:&b", "@file"],
)
def test_ansibles_own_patterns_are_left_alone(pattern):
    assert ranges.limit(pattern) == pattern


@pytest.mark.parametrize("hosts", ["gpu01 gpu02 gpu07 gpu12", "gpu09 gpu10 r1n1.site r1n2.site r2n1.site r2n2.site"])
def test_the_hosts_of_a_report_can_be_pasted(chosen, hosts):
    assert chosen(fold(hosts.split())) == hosts


def test_many_names_with_several_numbers_are_folded_by_their_last():
    hosts = [f"ip-10-{rack}-{number}.ec" for rack in range(40) for number in ("01", "02", "7", str(rack + 10))]
    folded = fold([*hosts, "r1n1", "gpu1", "gpu2"])
    assert folded.startswith("gpu[1-2],ip-10-0-[")
    assert sorted(NodeSet(folded)) == sorted([*hosts, "r1n1", "gpu1", "gpu2"])
