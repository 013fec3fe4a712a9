"""The manual's own commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lab import NodeSpec

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("roles/*/README.md")),
]
#: These need more than one Slurm node, or a job. test_engines.py, test_probe.py and test_job.py run their like.
ELSEWHERE = re.compile(r"\b(docker|kubectl|srun|apptainer|clush|slurm\.yml|diagnose --job)\b")


def commands():
    blocks = (block for page in PAGES for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    lines = (re.sub(r"\s+#.*", "", line) for block in blocks for line in block.splitlines())
    ours = (line for line in lines if line.startswith(("nodemend ", "ansible-playbook ")))
    return list(dict.fromkeys(line for line in ours if not ELSEWHERE.search(line)))


def harmless(command):
    """Nothing is repaired on the machine that runs the tests, and there is nobody to ask."""
    if not command.startswith(("nodemend repair", "nodemend undo", "nodemend fabric")):
        return command
    return command + (" -i hosts.ini" if " -i " not in command else "") + " --dry-run"


@pytest.mark.full
def test_the_commands_run(start_lab, tmp_path):
    lab = start_lab(NodeSpec("gpu03", slurm=["controller", "compute"]))
    settings = f"ansible_ssh_args='-F {lab.ssh_config}' ansible_python_interpreter=python3 memlock_limit=8192"
    (tmp_path / "hosts.ini").write_text(f"gpu03 {settings}\n")
    (tmp_path / "policy.yml").write_text("memlock_limit: 64G\n")
    for name in ("job.out", "slurm-4711.out"):
        shutil.copy(ROOT / "tests/fixtures/logs/memlock-slurm.log", tmp_path / name)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    assert len(commands()) > 15
    for command in map(harmless, commands()):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        allowed = (0, 1, 3) if command.startswith("nodemend") else (0,)
        assert (done.returncode in allowed, "Traceback" in done.stderr) == (True, False), f"{command}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.is_file(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
