"""Installed outside the checkout, in each way that the README offers."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lab import NodeSpec
from lab.fleet import write_files
from support import pythons
from support.cluster import break_slurmd, live_limit

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
CHECK_THIS_MACHINE = ("-i", ROOT / "inventories/localhost.yml", "nodemend.gpu.check", "--tags", "memlock,shm")
SITE = {
    "site.yml": "nodemend_site_checks: [{id: scratch, command: test -e /run/mounted, role: scratch}]",
    "roles/scratch/tasks/main.yml": "[{ansible.builtin.command: 'true', notify: Mount}]",
    "roles/scratch/handlers/main.yml": "[{name: Mount, ansible.builtin.command: touch /run/mounted}]",
}


@pytest.fixture
def run(tmp_path):
    """Run a command away from the checkout, with no Ansible settings but our own empty home."""
    outside = {name: value for name, value in os.environ.items() if not name.startswith(("ANSIBLE_", "PYTHONPATH"))}

    def run(*argv, codes=(0,), **more):
        environment = {**outside, "ANSIBLE_HOME": str(tmp_path / "home"), "ANSIBLE_BECOME_ALLOW_SAME_USER": "0", **more}
        argv = list(map(str, argv))
        done = subprocess.run(
            argv, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode in codes, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    directory = tmp_path_factory.mktemp("collection")
    build = [BIN / "ansible-galaxy", "collection", "build", "--output-path", directory]
    subprocess.run(build, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    return next(directory.glob("*.tar.gz"))


@pytest.fixture(scope="module")
def lab(start_module_lab):
    return start_module_lab(NodeSpec("gpu01", slurm=["controller", "compute"]))


def environment(run, python, tmp_path, *requirements):
    run(python, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", "--no-compile", *requirements)
    return tmp_path / "venv/bin"


def assert_the_command_finds_and_repairs(run, programs, lab):
    def statuses(code):
        report = run(programs / "nodemend", "check", *target, "--format", "json", codes=(code,))
        return {finding["id"]: finding["status"] for finding in json.loads(report)["nodes"][0]["findings"]}

    target = ("-i", lab.inventory, "-e", "memlock_limit=8192")
    break_slurmd(lab["gpu01"], needs_drain=False)
    assert statuses(1)["memlock.slurmd"] == "fault"
    run(programs / "nodemend", "repair", *target, "--yes")
    assert live_limit(lab["gpu01"]) == 8192
    assert statuses(0)["memlock.slurmd"] == "ok"


def assert_it_checks_this_machine(run, programs):
    report = json.loads(run(programs / "nodemend", "check", "--format", "json", codes=(0, 1, 3)))
    assert "memlock.slurmd" in {finding["id"] for finding in report["nodes"][0]["findings"]}
    played = run(programs / "ansible-playbook", *CHECK_THIS_MACHINE, "-e", "ansible_become=false", "-v", codes=(0, 2))
    assert '"id": "memlock.slurmd"' in played


@pytest.mark.full
def test_the_wheel_and_a_git_url_find_and_repair(run, tmp_path, lab):
    run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    programs = environment(run, sys.executable, tmp_path, "-c", ROOT / "constraints.txt", *tmp_path.glob("dist/*.whl"))
    assert_it_checks_this_machine(run, programs)
    assert_the_command_finds_and_repairs(run, programs, lab)
    log = ROOT / "tests/fixtures/logs"
    assert "container_runtime" in run(programs / "nodemend", "diagnose", log, codes=(1,))
    assert "<table>" in run(programs / "nodemend", "check", "--format", "html", codes=(0, 1, 3))

    run(programs / "pip", "uninstall", "--yes", "nodemend")
    run(programs / "pip", "install", "--quiet", "--no-compile", f"git+{ROOT.as_uri()}")
    assert_it_checks_this_machine(run, programs)
    assert_the_command_finds_and_repairs(run, programs, lab)


@pytest.mark.full
@pytest.mark.parametrize(
    ("python", "core"),
    [(lambda: pythons.exactly(3, 9), "ansible-core==2.14.*"), (pythons.newest, "ansible-core")],
    ids=["oldest", "newest"],
)
def test_the_collection_alone_finds_repairs_and_undoes(run, tmp_path, collection, lab, python, core):
    programs = environment(run, python(), tmp_path, core)
    # One from the built file, as on a machine without a network, and one from the clone.
    run(programs / "ansible-galaxy", "collection", "install", "--offline", collection if "==" in core else ROOT)
    play = (programs / "ansible-playbook", "-i", lab.inventory, "-e", "memlock_limit=8192 nodemend_allow=drain")
    break_slurmd(lab["gpu01"])
    assert "slurmd may lock only 64 KiB" in run(*play, "nodemend.gpu.check", codes=(2,))
    run(*play, "nodemend.gpu.repair")
    assert live_limit(lab["gpu01"]) == 8192
    run(*play, "nodemend.gpu.check")
    run(*play, "nodemend.gpu.undo")
    assert live_limit(lab["gpu01"]) == 64

    # A site's role and a saved plan lean most on Ansible's own behaviour.
    write_files(tmp_path, SITE)
    lab["gpu01"].run("rm -f /run/mounted")
    site = (*play, "nodemend.gpu.repair", "-e", "@site.yml")
    run(*site, "--check", "-e", "nodemend_save_plan=plan.json", codes=(2,))
    assert not lab["gpu01"].succeeds("test -e /run/mounted")
    run(*site, "-e", "nodemend_plan=plan.json")
    assert (live_limit(lab["gpu01"]), lab["gpu01"].succeeds("test -e /run/mounted")) == (8192, True)


def test_every_plugin_has_documentation_that_ansible_doc_reads(run):
    modules = sorted(f"nodemend.gpu.{path.stem}" for path in (ROOT / "library").glob("*.py"))
    documented = json.loads(run(BIN / "ansible-doc", "--json", *modules))
    assert [name for name in modules if not documented[name]["doc"]["description"]] == []
    assert "state_drained" in run(BIN / "ansible-doc", "--type", "inventory", "nodemend.gpu.slurm")


@pytest.mark.full
def test_ansible_test_sanity_passes_as_far_as_it_runs_offline(run, tmp_path, collection):
    """The other tests fetch their own pip from outside the package index."""
    offline = (
        "action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames "
        "no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six"
    )
    run(BIN / "ansible-galaxy", "collection", "install", "--offline", "--force", "-p", ".", collection)
    root = tmp_path / "ansible_collections/nodemend/gpu"
    # ansible-test does not follow a link to a directory, and so would see no module.
    (root / "plugins/modules").unlink()
    (root / "library").rename(root / "plugins/modules")
    shutil.copytree(ROOT / "tests/sanity", root / "tests/sanity")
    python = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    run("env", "-C", root, BIN / "ansible-test", "sanity", python, *(f"--test={name}" for name in offline.split()))
