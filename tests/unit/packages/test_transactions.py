"""The rules around a transaction. tests/integration/test_packages.py tests them on the real apt and dnf."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.rdma import repair as rdma
from ansible_collections.nodemend.gpu.plugins.module_utils.changes import journal, package_undo, packages
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system.packages import Package, installed
from support.packages import LOCKS, STATUS, apt, package, rpms, versionlock


@pytest.fixture(autouse=True)
def _apt(node):
    apt(node, {"tool": ["1", "2"], "other": ["1"]})


def install(node, *names, hold=False, **options):
    with node.writer(**options) as writer:
        packages.install(writer, names, hold)
    return writer.journal.entries


def test_dpkgs_database_is_read_with_the_records_it_has_not_merged(node):
    stanza = "Package: {}\nStatus: {}\nArchitecture: {}\nVersion: {}\nDescription: x\n Version: 9\n\n".format
    node.put(
        STATUS,
        stanza("lib-a", "hold ok installed", "amd64", "1")
        + stanza("lib-a", "install ok installed", "i386", "0.5")
        + stanza("lib-b", "deinstall ok config-files", "amd64", "1")
        + stanza("lib-c", "install ok installed", "all", "1"),
    )
    node.put("/var/lib/dpkg/updates/0001", stanza("lib-c", "install reinstreq half-installed", "all", "1"))
    assert list(installed(node, "lib-*").values()) == [Package("lib-a", "1", True), Package("lib-a:i386", "0.5")]


def test_the_old_state_is_on_disk_before_apt_runs_and_goes_if_nothing_changed(node):
    package(node, "tool", "2", held=True)
    seen = []

    def failing(argv):
        seen.extend(journal.readable(node)[0].entries)
        return Result(100, err="E: You don't have enough free space in /var/cache/apt/archives/.")

    node.answer("apt-get install --no-remove", failing)
    with pytest.raises(RepairError, match="enough free space"):
        install(node, "tool=1")
    assert [(entry["before"], entry["activation"]) for entry in seen] == [
        ({"tool": {"version": "2", "held": True}}, ["install"])
    ]
    assert not journal.paths(node)


def test_an_installed_package_is_neither_upgraded_nor_journalled(node):
    package(node, "tool", "1")
    assert (install(node, "tool"), node.ran) == ([], [])
    install(node, "tool", "other")
    assert installed(node, "tool")["tool"].version == "1"
    assert not [command for command in node.ran if command.startswith("apt-get update")]


def test_a_removal_is_refused_in_check_mode_too(node):
    node.answer("apt-get install --simulate", "Remv slurmd [22]\nInst tool (2 x [all])\n")
    with pytest.raises(RepairError, match="would remove slurmd"):
        install(node, "tool", check_mode=True)


def test_a_virtual_name_is_refused_before_its_provider_is_installed(node):
    node.answer("apt-get install --simulate", "Inst librdmacm1t64 (56 x [amd64])\n")
    with pytest.raises(RepairError, match="librdmacm1 is only provided by another package"):
        install(node, "librdmacm1")
    assert not journal.paths(node)


def test_check_mode_foresees_a_package_from_a_repository_not_yet_added(node):
    with node.writer(check_mode=True) as writer:
        assert packages.install(writer, ["toolkit"])
    assert "install toolkit, if fresh package lists allow it" in writer.changes[0]["summary"]
    assert not node.exists("/var/lib/nodemend")


def test_a_repository_that_cannot_be_fetched_is_named(node):
    node.answer("apt-get update", Result(100, err="E: The repository 'file:/mirror' is not signed."))
    with pytest.raises(RepairError, match=r"no configured repository has toolkit.*is not signed"):
        install(node, "toolkit")


@pytest.mark.parametrize("name", ["--purge", "slurmd-", "tool=", "tool*", "./tool.deb", "tool 1", ""])
def test_a_name_that_apt_would_take_for_something_else_is_refused(node, name):
    with pytest.raises(RepairError, match="is not a package"):
        install(node, name)


def test_an_unknown_family_is_refused(node):
    node.put("/etc/os-release", "ID=arch\n")
    with pytest.raises(RepairError, match="not on arch"):
        install(node, "tool")


def test_restore_lifts_our_hold_and_keeps_someone_elses(node):
    package(node, "tool", "2")
    (ours,) = install(node, "tool=1", hold=True)
    assert package_undo.restore(node, ours) == []
    assert installed(node, "tool") == {"tool": Package("tool", "2", held=False)}

    (plain,) = install(node, "tool=1", run="r2")
    package(node, "tool", "1", held=True)
    assert package_undo.restore(node, plain) == ["tool has since been held at 1, so it is left alone"]
    assert installed(node, "tool") == {"tool": Package("tool", "1", held=True)}


def test_a_hold_that_a_killed_run_dropped_is_put_back_by_the_next(node):
    package(node, "tool", "2", held=True)
    mark = node.commands["apt-mark",]
    node.answer("apt-mark", Result(-9))
    with pytest.raises(RepairError):
        install(node, "tool=1")
    node.answer("apt-mark", mark)
    (entry,) = install(node, "tool=1", run="r2")
    assert installed(node, "tool") == {"tool": Package("tool", "1", held=True)}
    assert entry["before"] == {"tool": {"version": "2", "held": True}}
    assert install(node, "tool=1", run="r3") == []


def fail_after(node, **versions):
    """An apt that moves these packages, drops their holds as the real one does, and then fails."""

    def install(argv):
        for name, version in versions.items():
            package(node, name, version)
        return Result(100, err="E: Sub-process /usr/bin/dpkg returned an error code (1)")

    node.answer("apt-get install --no-remove", install)


def test_a_transaction_that_fails_half_way_is_reported_and_journalled_as_it_went(node):
    package(node, "tool", "2", held=True)
    package(node, "other", "1")
    fail_after(node, tool="1", other=None)
    with pytest.raises(RepairError, match="returned an error"), node.writer() as writer:
        packages.install(writer, ["tool=1"], hold=True)
    assert "failed part-way, and moved other from 1 to absent, tool from 2 to 1" in writer.changes[0]["summary"]
    assert installed(node, "*") == {"tool": Package("tool", "1", held=True)}

    del node.commands["apt-get", "install", "--no-remove"]
    assert package_undo.restore(node, journal.readable(node)[0].entries[0]) == []
    assert installed(node, "*") == {"tool": Package("tool", "2", held=True), "other": Package("other", "1")}


def test_an_undo_that_fails_half_way_keeps_the_hold(node):
    package(node, "tool", "2", held=True)
    (entry,) = install(node, "tool=1")
    fail_after(node, tool="1")
    assert "could not be put back" in package_undo.restore(node, entry)[0]
    assert installed(node, "tool") == {"tool": Package("tool", "1", held=True)}


def test_a_failed_dnf_transaction_leaves_the_version_locks_as_they_were(node):
    rpms(node, tool="2-1")
    versionlock(node)
    node.put(LOCKS, "tool-0:2-1.*\n")
    node.answer("dnf install --assumeno", Result(1, "Downgrading:\n tool x86_64 1-1 r 1 k\n\nTransaction Summary\n"))
    node.answer("dnf install --assumeyes", lambda argv: rpms(node, tool="1-1") or Result(1, err="Transaction failed"))
    with pytest.raises(RepairError, match="Transaction failed"), node.writer() as writer:
        packages.install(writer, ["tool=1-1"])
    assert node.read(LOCKS) == "tool-0:2-1.*\n"
    assert ["tool from 2-1 to 1-1" in change["summary"] for change in writer.changes] == [True]


def test_adapters_keep_their_names_if_rdma_core_arrives_in_a_transaction_that_fails(node):
    fail_after(node, **{"rdma-core": "1"})
    with pytest.raises(RepairError), node.writer() as writer:
        rdma.supply_libraries(writer, ["tool"], [])
    (mask,) = node.glob("/etc/udev/rules.d/*")
    assert writer.changes[0]["path"] == journal.readable(node)[0].entries[0]["path"] == mask


@pytest.mark.parametrize(
    "error", ["Error downloading packages:", "Some packages from local repository have incorrect checksum"]
)
def test_stale_dnf_metadata_is_refreshed_and_only_the_real_transaction_is_journalled(node, error):
    def offer(version):
        table = f"Installing:\n tool x86_64 {version} mirror 1 k\n\nTransaction Summary\n"
        node.answer("dnf install --assumeno", Result(1, table))

    def refresh(argv):
        offer("2-1")
        node.answer("dnf install --assumeyes", lambda argv: rpms(node, tool="2-1"))

    rpms(node)
    offer("1-1")
    node.answer("dnf install --assumeyes", Result(1, err=f"Error: {error}"))
    node.answer("dnf makecache", refresh)
    assert [entry["summary"] for entry in install(node, "tool")] == ["install tool 2-1"]


def test_a_lock_list_that_another_tool_owns_stops_dnf_before_it_installs(node):
    rpms(node)
    node.answer("dnf install --assumeno", Result(1, "Installing:\n tool x86_64 1-1 r 1 k\n\nTransaction Summary\n"))
    versionlock(node)
    node.put(LOCKS, "# Managed by Puppet\n")
    with pytest.raises(RepairError, match=r"(?s)managed by Puppet.*\+tool-0:1-1"):
        install(node, "tool", hold=True)
    assert not [command for command in node.ran if "--assumeyes" in command]


def test_the_versionlock_plugin_is_installed_when_a_hold_needs_it(node):
    rpms(node, tool="1-1")

    def plugin(argv):
        rpms(node, **{"tool": "1-1", packages.VERSIONLOCK_PACKAGE: "4-1"})
        versionlock(node)

    table = f"Installing:\n {packages.VERSIONLOCK_PACKAGE} noarch 4-1 baseos 60 k\n\nTransaction Summary\n"
    node.answer("dnf install --assumeno", Result(1, table))
    node.answer("dnf install --assumeyes", plugin)
    assert [entry["kind"] for entry in install(node, "tool", hold=True)] == ["packages", "file"]
    assert installed(node, "tool")["tool"].held
