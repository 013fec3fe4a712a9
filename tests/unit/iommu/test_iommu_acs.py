import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu import repair_acs as acs
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from support import iommu

UNIT = "/etc/systemd/system/nodemend-acs.service"


def bridges_in(finding):
    return [line.split("/")[5] for line in finding.evidence]


@pytest.fixture
def server(node):
    """Passthrough, ACS as the kernel leaves it, and a stand-in for setpci."""
    iommu.switch_with_two_gpus(node, acs=0x1D)
    iommu.healthy(node)
    iommu.setpci(node)
    return node


def repair(node, check_mode=False):
    with node.writer(check_mode=check_mode) as writer:
        acs.apply(writer, **node.finding("iommu.acs", iommu_acs="disable").remedy.params)
    return writer


@pytest.mark.parametrize(
    ("policy", "status", "role"), [("report", "warn", None), ("disable", "fault", "iommu"), ("ignore", "skipped", None)]
)
def test_passthrough_leaves_acs_on_and_policy_says_what_that_means(server, policy, status, role):
    finding = server.finding("iommu.acs", iommu_acs=policy)
    assert (str(finding.status), finding.remedy and finding.remedy.role) == (status, role)


def test_only_bridges_between_the_devices_count(server):
    iommu.bridge(server, "0000:00:1c.0", 0x1D)
    assert bridges_in(server.finding("iommu.acs")) == list(iommu.DOWNSTREAM)

    server.pci("0000:41:00.0", 0x15B3, 0x1021, 0x020700, behind=["0000:00:1c.0"])
    assert bridges_in(server.finding("iommu.acs")) == [iommu.ROOT_PORT, "0000:00:1c.0", *iommu.DOWNSTREAM]


def test_source_validation_alone_redirects_nothing(server):
    for port in iommu.DOWNSTREAM:
        iommu.set_control(server, port, 0x11)
    assert server.finding("iommu.acs").status == Status.OK


def test_the_64_bytes_that_a_user_may_read_mean_unknown(server):
    server.is_root = False
    server.put(f"/sys/bus/pci/devices/{iommu.DOWNSTREAM[0]}/config", bytes(64))

    finding = server.finding("iommu.acs")

    assert (finding.status, finding.summary.endswith("run as root")) == (Status.UNKNOWN, True)


@pytest.mark.parametrize(
    ("plant", "advice"),
    [
        (lambda node: node.pci("0000:99:00.0", 0x8086, 1, 0x020000, "vfio-pci"), "VFIO"),
        (
            lambda node: node.put("/sys/kernel/security/lockdown", "none [integrity] confidentiality\n"),
            "pci=disable_acs_redir=0000:02:08.0;0000:02:10.0",
        ),
    ],
)
def test_acs_is_left_on_where_clearing_is_unsafe_or_forbidden(server, plant, advice):
    plant(server)
    remedy = server.finding("iommu.acs", iommu_acs="disable").remedy
    assert (remedy.role, advice in remedy.text) == (None, True)


def test_clearing_by_hand_does_not_last_unless_the_site_has_a_unit_for_it(server):
    for port in iommu.DOWNSTREAM:
        iommu.set_control(server, port, 0)
    assert "next boot" in server.finding("iommu.acs", iommu_acs="disable").summary

    server.put("/etc/systemd/system/multi-user.target.wants/disable-acs.service")
    assert server.finding("iommu.acs", iommu_acs="disable").status == Status.OK


def test_a_repair_clears_those_bridges_alone_and_records_the_way_back(server):
    writer = repair(server)

    assert server.finding("iommu.acs", iommu_acs="disable").status == Status.OK
    assert server.read_bytes(f"/sys/bus/pci/devices/{iommu.ROOT_PORT}/config") == iommu.config_space(0x1D)
    assert [" ".join(entry["undo"]) for entry in writer.journal.entries if entry["kind"] == "command"] == [
        f"setpci -s {port} -d 1000:c030 ECAP_ACS+0x6.w=001d" for port in iommu.DOWNSTREAM
    ]


def test_a_dry_run_shows_the_unit_and_clears_nothing(server):
    writer = repair(server, check_mode=True)

    assert "+ExecStart=setpci -s 0000:02:08.0" in writer.changes[0]["diff"]
    assert not server.exists(UNIT)
    assert server.finding("iommu.acs").status == Status.WARN


def test_a_write_that_is_silently_refused_fails_the_repair(server):
    server.answer("setpci")
    with pytest.raises(RepairError, match="ACS stays on"):
        repair(server)
    assert not server.exists(UNIT)


def test_an_address_without_acs_is_refused(server):
    with pytest.raises(RepairError, match=f"no PCI device with ACS at {iommu.UPSTREAM}"):
        acs.apply(server.writer(), [iommu.UPSTREAM])
