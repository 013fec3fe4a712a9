"""Installing, holding and restoring with the real apt and the real dnf. The packages are stand-ins."""

import io
import json
import shlex
import tarfile
from pathlib import Path

import pytest

from lab import NodeSpec

ROOT = Path(__file__).parents[2]
# Calls the code as a module does, but without Ansible's seconds for each call.
CALL = """
import json, sys
from module_utils.node import Node
from module_utils.policy import Policy
from module_utils.changes import journal, package_undo, packages
from module_utils.changes.error import RepairError
from module_utils.changes.writer import Writer

node, call = Node(), json.loads(sys.argv[1])
node.timeout = call.get("timeout", 15)
try:
    if "restore" in call:
        entries = journal.Journal.of_run(node, call["restore"]).entries[::-1]
        print(json.dumps([line for e in entries if e["kind"] == "packages" for line in package_undo.restore(node, e)]))
    else:
        with Writer(node, Policy(), call["run"], call.get("check_mode", False)) as writer:
            packages.install(writer, call["names"], call.get("hold", False))
        print(json.dumps([change["summary"] for change in writer.changes]))
except RepairError as error:
    print(json.dumps(str(error)))
"""
KILL = 'if [ -e /run/kill ]; then rm /run/kill; kill -9 $PPID "$(cat /run/call.pid)"; fi'
FAIL = "if grep -q 1.0 /usr/share/stand-ins/flaky; then test -e /run/mended; fi"
PACKAGES = [
    {"name": "tool", "versions": ["1.0-1", "2.0-1"], "depends": "libtool1 (= @)"},
    {"name": "libtool1", "versions": ["1.0-1", "2.0-1"]},
    {"name": "rival", "versions": ["1.0-1"], "conflicts": "libtool1"},
    {"name": "daemon", "versions": ["1.0-1"], "script": "systemctl restart holds-jobs"},
    {"name": "fragile", "versions": ["1.0-1", "2.0-1"], "depends": "libtool1", "script": KILL},
    {"name": "flaky", "versions": ["1.0-1", "2.0-1"], "depends": "libtool1 (= @)", "script": FAIL},
    {"name": "hollow", "versions": ["1.0-1", "2.0-1"], "depends": "libtool1 (= @)", "empty": ["1.0-1"]},
]
NAMES = [package["name"] for package in PACKAGES]


class Machine:
    def __init__(self, node, manager):
        self.node, self.manager = node, manager
        self.apt = manager == "apt"
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(ROOT / "plugins/module_utils", "module_utils", filter=lambda i: None if "pycache" in i.name else i)
        node.run("tar -x -C /opt", stdin=archive.getvalue())
        node.put("/opt/call.py", CALL)
        self.publish(PACKAGES)
        self.refresh()

    def publish(self, packages):
        builder = (ROOT / "tests/support/stand_in_repository.py").read_text()
        self.node.run(f"python3 - {self.manager} {shlex.quote(json.dumps(packages))}", stdin=builder)

    def refresh(self):
        self.node.run("apt-get update" if self.apt else "dnf makecache --refresh")

    def call(self, check=True, **call):
        command = f"echo $$ >/run/call.pid; exec python3 /opt/call.py {shlex.quote(json.dumps(call))}"
        result = self.node.run(command, check=check)
        return result.json() if check else result.rc

    def install(self, *names, run="r1", **options):
        return self.call(names=names, run=run, **options)

    def restore(self, run="r1"):
        return self.call(restore=run)

    def by_hand(self, *specs):
        if self.apt:
            self.node.run(f"apt-get install -y --allow-downgrades {' '.join(specs)}")
        else:
            self.node.run(f"dnf install -y {' '.join(specs).replace('=', '-')}")

    def hold(self, name):
        self.node.run(f"apt-mark hold {name}" if self.apt else f"dnf versionlock add {name}")

    def versions(self):
        query = r"dpkg-query -Wf '${Package} ${Version}\n'" if self.apt else r"rpm -qa --qf '%{NAME} %{EVR}\n'"
        rows = (line.split() for line in self.node.output(query).splitlines())
        return dict(row for row in rows if len(row) == 2 and row[0] in NAMES)

    def upgrade(self):
        self.node.run("apt-get -y dist-upgrade" if self.apt else "dnf -y upgrade --nobest")

    def journals(self):
        return self.node.output("ls /var/lib/nodemend/journal 2>/dev/null || true").split()

    def clear(self):
        if self.apt:
            self.node.run(f"dpkg --purge --force-all {' '.join(NAMES)}; apt-mark showhold | xargs -r apt-mark unhold")
        else:
            self.node.run("rpm -qa | xargs -r rpm -e; : >/etc/dnf/plugins/versionlock.list")
        self.node.run("rm -rf /var/lib/nodemend /run/mended")


@pytest.fixture(scope="module")
def machines(start_module_lab):
    lab = start_module_lab(NodeSpec("apt"), NodeSpec("dnf", variant="dnf"))
    return {node.name: Machine(node, node.name) for node in lab}


@pytest.fixture(params=["apt", "dnf"])
def machine(machines, request):
    yield machines[request.param]
    machines[request.param].clear()


only_apt = pytest.mark.parametrize("machine", ["apt"], indirect=True)


def test_what_a_run_added_is_purged_with_its_dependencies(machine):
    expected = ["install tool 2.0-1, with libtool1 2.0-1"]
    assert machine.install("tool", check_mode=True) == expected
    assert (machine.versions(), machine.journals()) == ({}, [])
    assert machine.install("tool") == expected
    assert machine.versions() == {"tool": "2.0-1", "libtool1": "2.0-1"}
    assert machine.install("tool", run="r2") == []
    assert machine.journals() == ["000001-r1.json"]
    assert machine.restore() == machine.restore() == []
    assert machine.versions() == {}


def test_a_held_package_moves_down_stays_held_and_comes_back(machine):
    machine.by_hand("libtool1=2.0-1")
    machine.hold("libtool1")
    machine.install("libtool1=1.0-1")
    machine.upgrade()
    assert machine.versions() == {"libtool1": "1.0-1"}
    assert machine.restore() == []
    assert machine.versions() == {"libtool1": "2.0-1"}
    if machine.apt:
        assert machine.node.output("apt-mark showhold") == "libtool1"


def test_a_transaction_that_would_harm_other_packages_is_refused(machine):
    machine.by_hand("libtool1=1.0-1")
    assert "libtool1" in machine.install("rival")
    machine.hold("libtool1")
    assert "libtool1" in machine.install("tool=2.0-1")
    assert machine.install("tool=9.0-1") == "tool 9.0-1 is not available, only 2.0-1, 1.0-1"
    assert (machine.versions(), machine.journals()) == ({"libtool1": "1.0-1"}, [])


def test_restore_leaves_what_someone_changed_or_came_to_need(machine):
    machine.install("tool=1.0-1", "libtool1=1.0-1")
    machine.by_hand("fragile")
    assert machine.restore() == ["libtool1 stays installed, because fragile needs it"]
    machine.by_hand("libtool1=2.0-1")
    assert machine.restore() == ["libtool1 has since been changed to 2.0-1, so it is left alone"]
    assert machine.versions() == {"libtool1": "2.0-1", "fragile": "2.0-1"}


def test_package_scripts_restart_no_service(machine):
    machine.node.run("systemd-run --unit holds-jobs --collect sleep 600")
    pid = "systemctl show --property MainPID holds-jobs"
    before = machine.node.output(pid)
    machine.install("daemon")
    assert (machine.versions(), machine.node.output(pid)) == ({"daemon": "1.0-1"}, before)
    machine.clear()
    machine.by_hand("daemon")
    assert machine.node.output(pid) != before


def test_a_held_lock_is_waited_for_and_then_named(machine):
    lock = "/var/lib/dpkg/lock-frontend" if machine.apt else "/var/lib/rpm/.rpm.lock"
    holder = f"import fcntl, time; f = open('{lock}', 'w'); fcntl.lockf(f, fcntl.LOCK_EX); time.sleep(600)"
    machine.node.run(f"systemd-run --unit lock-holder --collect python3 -c {shlex.quote(holder)}")
    machine.node.wait_for("lslocks | grep -q python3")
    assert f"holds the package lock {lock}" in machine.install("libtool1", timeout=0.2)
    assert machine.journals() == []
    machine.node.run("(sleep 1; systemctl stop lock-holder) >/dev/null 2>&1 &")
    assert machine.install("libtool1") == ["install libtool1 2.0-1"]


@only_apt
def test_a_run_killed_inside_dpkg_is_finished_and_can_be_undone(machine):
    machine.node.run("touch /run/kill")
    assert machine.call(check=False, names=["fragile"], run="r1", hold=True) != 0
    assert not machine.node.succeeds("dpkg-query -Wf '${Status}' fragile | grep -q 'ok installed'")
    assert "run `dpkg --configure -a` first" in machine.install("daemon", run="r2")
    assert len(machine.install("fragile", run="r3", hold=True)) == 1
    assert (machine.node.output("dpkg --audit"), machine.node.output("apt-mark showhold")) == ("", "fragile")
    assert machine.install("fragile", run="r4", hold=True) == []
    assert machine.restore("r3") == machine.restore("r1") == []
    assert (machine.versions(), machine.node.output("apt-mark showhold")) == ({}, "")


@only_apt
@pytest.mark.parametrize("companion", ["hollow", "flaky"], ids=["it has no files", "its script fails"])
def test_a_downgrade_that_fails_half_way_keeps_the_holds_and_can_be_undone(machine, companion):
    machine.by_hand(f"{companion}=2.0-1", "libtool1=2.0-1")
    machine.hold(f"{companion} libtool1" if companion == "flaky" else "libtool1")
    holds = machine.node.output("apt-mark showhold")
    assert companion in machine.install("libtool1=1.0-1", f"{companion}=1.0-1", hold=True)
    assert (machine.versions()["libtool1"], machine.node.output("apt-mark showhold")) == ("1.0-1", holds)
    assert machine.restore() == []
    assert machine.versions() == {companion: "2.0-1", "libtool1": "2.0-1"}
    assert (machine.node.output("apt-mark showhold"), machine.node.output("dpkg --audit")) == (holds, "")


@only_apt
def test_a_downgrade_that_failed_half_way_is_finished_by_the_next_run(machine):
    machine.by_hand("flaky=2.0-1", "libtool1=2.0-1")
    machine.hold("flaky")
    machine.install("libtool1=1.0-1", "flaky=1.0-1")
    machine.node.run("touch /run/mended")
    assert len(machine.install("libtool1=1.0-1", "flaky=1.0-1", run="r2")) == 1
    assert (machine.node.output("apt-mark showhold"), machine.node.output("dpkg --audit")) == ("flaky", "")
    assert machine.restore("r2") == machine.restore("r1") == []
    assert machine.versions() == {"flaky": "2.0-1", "libtool1": "2.0-1"}


def test_a_downgrade_killed_half_way_is_finished_and_can_be_undone(machine):
    machine.by_hand("fragile=2.0-1")
    machine.node.run("touch /run/kill")
    assert machine.call(check=False, names=["fragile=1.0-1"], run="r1") != 0
    machine.install("fragile=1.0-1", run="r2")
    assert (
        machine.node.output("dpkg --audit" if machine.apt else "rpm -q fragile-2.0-1 >/dev/null && echo old; :") == ""
    )
    assert machine.versions()["fragile"] == "1.0-1"
    assert machine.restore("r2") == []
    assert machine.versions()["fragile"] == "2.0-1"


def test_lists_are_fetched_when_they_are_stale(machine):
    assert machine.install("rival") == ["install rival 1.0-1"]
    machine.publish([{"name": "rival", "versions": ["2.0-1"]}])
    assert machine.install("rival=2.0-1", run="r2") == ["install rival 2.0-1"]

    machine.node.run("find /srv/stand-ins -name 'rival*' -delete; rm -f /var/cache/apt/archives/*.deb")
    machine.publish([{"name": "rival", "versions": ["3.0-1"]}])
    assert machine.restore("r2") == ["rival cannot go back to 1.0-1, which no repository offers now"]
    assert machine.versions() == {"rival": "2.0-1"}


def test_a_file_that_the_mirror_dropped_leads_to_its_successor(machine):
    machine.publish([{"name": "rival", "versions": ["4.0-1"]}])
    machine.refresh()
    machine.node.run("find /srv/stand-ins -name 'rival*' -delete")
    machine.publish([{"name": "rival", "versions": ["5.0-1"]}])
    assert machine.install("rival") == ["install rival 5.0-1"]
    assert machine.restore() == []
    assert machine.versions() == {}
