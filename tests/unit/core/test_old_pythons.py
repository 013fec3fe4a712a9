"""The modules on real old Pythons, through real Ansible. They only check, so this machine serves as the node."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support import pythons

ROOT = Path(__file__).parents[3]
IMPORT_ALL = """
import importlib, sys, types
for name in ("ansible", "ansible.module_utils", "ansible.module_utils.basic"):
    sys.modules[name] = types.ModuleType(name)
sys.modules[name].AnsibleModule = None
for name in sys.argv[1:]:
    importlib.import_module("ansible_collections.nodemend.gpu.plugins." + name)
"""


def test_all_of_the_nodes_code_loads_on_the_oldest_python():
    plugins = ROOT / "plugins"
    files = [*(plugins / "module_utils").rglob("*.py"), *(plugins / "modules").glob("*.py")]
    names = [".".join(path.relative_to(plugins).with_suffix("").parts) for path in files]
    argv = [pythons.oldest(), "-B", "-c", IMPORT_ALL, *names]
    assert subprocess.run(argv, cwd=ROOT / "src", capture_output=True, text=True, check=False).stderr == ""


def test_each_old_python_gives_a_report_and_a_wrong_path_is_not_replaced(tmp_path):
    interpreters = {"el8": pythons.exactly(3, 6), "oldest": pythons.oldest(), "typo": "/nowhere/python3"}
    lines = (f"{name} ansible_python_interpreter={path}\n" for name, path in interpreters.items())
    (tmp_path / "hosts").write_text("".join(lines) + "[all:vars]\nansible_connection=local\nansible_become=false\n")
    argv = [sys.executable, "-m", "nodemend", "check", "-i", tmp_path / "hosts", "--only", "shm", "--format", "json"]
    private = tmp_path / "python3.20"
    private.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    private.chmod(0o755)
    path = f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(argv, env={**os.environ, "PATH": path}, capture_output=True, check=False)
    errors = {node["name"]: node.get("error", "") for node in json.loads(done.stdout)["nodes"]}
    assert (errors["el8"], errors["oldest"]) == ("", "")
    assert not (tmp_path / "ran").exists(), "a Python from the login's own PATH was tried"
    assert "/nowhere/python3" in errors["typo"]
