"""Each layer between a job and its adapter: the finding, and the repair that its remedy asks for."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue, survey
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.rdma import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import verbs
from support import packages, rdma

DEBIAN = ["libibverbs1", "ibverbs-providers", "ibverbs-utils", "rdma-core"]
MASK = "/etc/udev/rules.d/60-rdma-persistent-naming.rules"
PROVIDER = f"{rdma.LIBRARIES}/libibverbs/libmlx5-rdmav34.so"
UVERBS = "/dev/infiniband/uverbs0"


def faults(node):
    return {each.id: each for each in node.findings("rdma").values() if str(each.status) not in ("ok", "skipped")}


def only_fault(node, finding_id):
    found = faults(node)
    assert {name: str(each.status) for name, each in found.items()} == {finding_id: "fault"}
    return found[finding_id]


def install_all(node):
    for name in DEBIAN:
        packages.package(node, name, "44.0-2")


@pytest.fixture(autouse=True)
def _healthy(node):
    rdma.healthy(node)


def test_a_healthy_node_costs_one_child_process_and_gives_its_release(node):
    result = survey.survey(node, catalogue.policy_from({"nodemend_only": ["rdma"]}))
    passed = {each.id.partition(".")[2] for each in result.findings if str(each.status) == "ok"}
    assert passed == {
        "adapter",
        "modules",
        "devices",
        "library",
        "provider",
        "verbs",
        "link",
        "rate",
        "flaps",
        "errors",
    }
    assert str(result.status) == "ok"
    assert result.facts["rdma_core"] == "44.0"
    # The kernel log is read once for all areas.
    assert len([command for command in node.ran if command != "dmesg"]) == 1


def test_a_missing_library_is_one_fault_whose_repair_brings_the_providers_and_keeps_the_adapters_names(node):
    rdma.verbs(node, release=None)
    remedy = only_fault(node, "rdma.library").remedy
    packages.apt(node, {name: ["44.0-2"] for name in DEBIAN})
    with node.writer() as writer:
        repair.supply_libraries(writer, **remedy.params)
    status = node.read(packages.STATUS)
    assert "Package: ibverbs-providers\n" in status
    assert "Package: rdma-core\n" in status
    assert node.exists(MASK)


@pytest.mark.parametrize("rule_present", [False, True])
def test_on_red_hat_the_renaming_rule_is_masked_unless_it_is_in_force_already(node, rule_present):
    rdma.verbs(node, release=None)
    packages.rpms(node)
    if rule_present:
        node.put(MASK.replace("/etc", "/usr/lib"))
    remedy = only_fault(node, "rdma.library").remedy
    assert remedy.params["packages"] == ["libibverbs", "libibverbs-utils", "rdma-core"]
    packages.rpms(node, **dict.fromkeys(remedy.params["packages"], "48.0-1"))
    with node.writer() as writer:
        repair.supply_libraries(writer, **remedy.params)
    assert node.exists(MASK) != rule_present


@pytest.mark.parametrize(
    ("plant", "stack"),
    [
        (lambda node: node.put("/usr/bin/ofed_info"), "MLNX_OFED"),
        (lambda node: packages.package(node, "doca-ofed", "2.9.1"), "DOCA"),
        (lambda node: packages.package(node, "rdma-core", "2307mlnx47-1"), "MLNX_OFED"),
        (lambda node: node.mkdir("/opt/amazon/efa"), "EFA"),
        (lambda node: node.mkdir("/run/mellanox/drivers/usr"), "Network Operator"),
        (lambda node: rdma.register(node, "efa_0", node.pci("0000:50:00.0", 0x1D0F, 0xEFA1, 0x020000, "efa")), "EFA"),
    ],
)
def test_distribution_packages_never_go_over_a_vendor_stack(node, plant, stack):
    rdma.verbs(node, release=None)
    plant(node)
    remedy = only_fault(node, "rdma.library").remedy
    assert remedy.role is None
    assert stack in remedy.text
    with pytest.raises(RepairError, match=stack), node.writer() as writer:
        repair.supply_libraries(writer, DEBIAN, [])


def test_an_unknown_distribution_gets_advice(node):
    rdma.verbs(node, release=None)
    node.put("/etc/os-release", "ID=opensuse-leap\n")
    assert only_fault(node, "rdma.library").remedy.role is None


def test_damaged_packages_get_advice_since_installing_would_do_nothing(node):
    rdma.verbs(node, release=None)
    install_all(node)
    remedy = only_fault(node, "rdma.library").remedy
    assert remedy.role is None
    assert "--reinstall libibverbs1 ibverbs-providers" in remedy.text


def test_a_removed_provider_is_found_though_its_declaration_stays(node):
    rdma.delete(node, PROVIDER)
    assert "ibverbs-providers" in only_fault(node, "rdma.provider").remedy.params["packages"]


@pytest.mark.parametrize("content", [None, "#driver mlx5\n", "driver mlx5\r\n"])
def test_a_provider_that_is_not_declared_is_declared_again(node, content):
    install_all(node)
    path = "/etc/libibverbs.d/mlx5.driver"
    node.put(path, content) if content else rdma.delete(node, path)
    with node.writer() as writer:
        repair.supply_libraries(writer, **only_fault(node, "rdma.provider").remedy.params)
    assert faults(node) == {}


def test_only_a_warning_about_the_adapters_own_provider_counts(node):
    warning = "libibverbs: Warning: couldn't load driver 'lib{}-rdmav34.so': undefined symbol\n"
    rdma.verbs(node, warnings=warning.format("qedr"))
    assert faults(node) == {}
    rdma.verbs(node, unlisted=["mlx5_0"], warnings=warning.format("mlx5"))
    assert "undefined symbol" in only_fault(node, "rdma.provider").evidence[0]


def test_an_adapter_that_the_provider_does_not_know_is_advice(node):
    rdma.adapter(node, "mlx5_1")
    rdma.verbs(node, unlisted=["mlx5_1"])
    finding = only_fault(node, "rdma.verbs")
    assert "mlx5_1" in finding.summary
    assert finding.remedy.role is None


def unload(node):
    rdma.delete(node, "/sys/module", "/sys/class/infiniband", verbs.SYSFS, "/dev/infiniband")
    rdma.modprobe(node, mlx5_ib=["ib_core", "ib_uverbs"], ib_uverbs=["ib_core"])


def test_missing_modules_do_not_hide_a_missing_provider(node):
    unload(node)
    rdma.delete(node, PROVIDER)
    found = faults(node)
    assert set(found) == {"rdma.modules", "rdma.provider"}
    assert found["rdma.modules"].remedy.params == {"names": ["mlx5_ib", "ib_uverbs"], "topic": "rdma"}


def test_without_ib_uverbs_devices_are_not_listed_since_that_would_load_it(node):
    rdma.delete(node, "/sys/module/ib_uverbs", verbs.SYSFS)
    asked = []
    rdma.answer_snippet(node, verbs.LOAD, lambda listing, user: asked.append(listing) or '{"error": "absent"}')
    assert "ib_uverbs" in faults(node)["rdma.modules"].summary
    assert set(asked) == {""}


def test_a_blacklisted_module_is_advice_that_names_the_line(node):
    unload(node)
    node.put("/etc/modprobe.d/site.conf", "# hardening\ninstall mlx5-ib /bin/false")
    remedy = only_fault(node, "rdma.modules").remedy
    assert remedy.role is None
    assert "/etc/modprobe.d/site.conf:2" in remedy.text


def test_a_module_that_the_kernel_lacks_is_advice(node):
    unload(node)
    rdma.modprobe(node, ib_uverbs=[])
    remedy = only_fault(node, "rdma.modules").remedy
    assert remedy.role is None
    assert "no module mlx5_ib" in remedy.text


@pytest.mark.parametrize(
    ("plant", "command"),
    [
        (lambda node: rdma.delete(node, "/dev/infiniband"), f"mknod -m 0666 {UVERBS} c 231 192"),
        (lambda node: node.put(UVERBS, mode=0o600), f"chmod 0666 {UVERBS}"),
    ],
)
def test_a_device_file_is_put_back_as_the_kernel_makes_it(node, plant, command):
    plant(node)
    for program in ("mkdir", "mknod", "chmod"):
        node.answer(program)
    with node.writer() as writer:
        repair.restore_device_files(writer, **only_fault(node, "rdma.devices").remedy.params)
    assert node.ran[-1] == command


def test_a_link_in_place_of_a_device_file_does_not_open_its_target_to_all(node):
    node.put("/etc/secret", mode=0o600)
    node.symlink(UVERBS, "/etc/secret")
    node.answer("chmod")
    params = only_fault(node, "rdma.devices").remedy.params
    with pytest.raises(RepairError, match="is a link to /etc/secret"), node.writer() as writer:
        repair.restore_device_files(writer, **params)
    assert not [command for command in node.ran if command.startswith("chmod")]


def test_a_mode_that_a_udev_rule_sets_is_advice(node):
    node.put(UVERBS, mode=0o600)
    node.put("/etc/udev/rules.d/99-site.rules", '#KERNEL=="uverbs*", MODE="0640"\nKERNEL=="uverbs*", MODE="0600"\n')
    finding = only_fault(node, "rdma.devices")
    assert finding.remedy.role is None
    assert finding.evidence[1:] == ('/etc/udev/rules.d/99-site.rules:2 KERNEL=="uverbs*", MODE="0600"',)


@pytest.mark.parametrize(("group", "problem"), [(0, "has mode 0660"), (110, None)])
def test_access_through_a_group_is_a_sites_choice(group, problem):
    assert verbs.DeviceFile("mlx5_0", UVERBS, "231:192", 0o660, group).problem == problem


@pytest.mark.parametrize("reply", [CannotLook("did not answer"), Result(-11), Result(1, err="No module named _ctypes")])
def test_a_child_that_hangs_or_crashes_is_unknown_and_the_rest_is_still_judged(node, reply):
    rdma.answer_snippet(node, verbs.LOAD, lambda *_: reply)
    found = node.findings("rdma")
    assert str(found["rdma.library"].status) == "unknown"
    assert "libibverbs" in found["rdma.library"].summary
    assert str(found["rdma.link"].status) == "ok"
