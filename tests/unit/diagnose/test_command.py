import gzip
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from nodemend.cli import nodemend


def run(*arguments, **options):
    return CliRunner().invoke(nodemend, ["diagnose", *map(str, arguments)], catch_exceptions=False, **options)


def test_json_keeps_the_documented_keys(logs):
    path = logs / "memlock-slurm.log"
    document = json.loads(run(path, "--format", "json").stdout)
    assert document.items() >= {"schema": 1, "harmless": [], "application": []}.items()
    (cause,) = document["causes"]
    assert cause.items() >= {"area": "memlock", "confidence": "likely", "hosts": ["gpu03"]}.items()
    assert cause["next"] == "nodemend check --only memlock -i 'gpu03,'"
    assert cause["evidence"][0] == {"file": str(path), "line": 9, "text": path.read_text().splitlines()[8]}


def test_the_evidence_shows_each_call_that_failed(logs):
    output = run(logs / "memlock-slurm.log").stdout
    assert "Call to ibv_create_qp failed" in output
    assert "Call to ibv_reg_mr failed" in output


@pytest.mark.parametrize(
    ("names", "code", "words"),
    [
        (["memlock-slurm.log"], 1, "Cause: memlock (likely)"),
        (["iommu-hang.log"], 0, "iommu is possible"),
        (["h200/oom.log"], 0, "not the node"),
        (["harmless-libibverbs.log"], 0, "No cause found"),
        (["gone.log"], 2, "gone.log: No such file"),
        (["gone.log", "harmless-libibverbs.log"], 3, "gone.log: No such file"),
        (["gone.log", "memlock-slurm.log"], 1, "gone.log: No such file"),
    ],
)
def test_exit_codes(logs, names, code, words):
    result = run(*(logs / name for name in names))
    assert result.exit_code == code
    assert words in result.output


def test_compressed_standard_input_through_a_real_pipe(logs):
    result = subprocess.run(
        [sys.executable, "-m", "nodemend", "diagnose", "-", "--format", "json"],
        input=gzip.compress((logs / "kernel.log").read_bytes()),
        capture_output=True,
    )
    assert (result.returncode, result.stderr) == (1, b"")
    assert json.loads(result.stdout)["causes"][0]["hosts"] == ["gpu06"]


def test_log_text_cannot_steer_the_terminal():
    log = "nvidia-container-cli: mount error: [bold]a[/bold] \x1b]0;title\x07\x1bc\x9b2J\u202e\b " + "padding " * 20
    output = run("-", input=log.encode(), color=True).stdout
    assert "[bold]a[/bold]" in output
    assert not any(sequence in output for sequence in ["\x1b]", "\x1bc", "\x9b", "\u202e", "\b", "\a"])


def test_log_text_is_not_markdown():
    log = "nvidia-container-cli: mount error: ``` <img src=x> [a](b) **c**\n"
    html = MarkdownIt().render(run("-", "--format", "markdown", input=log).stdout)
    assert html.count("``` &lt;img src=x&gt; [a](b) **c**") == 2
    assert not any(tag in html for tag in ["<img", "<a ", "<strong"])


@pytest.mark.parametrize(
    "host", ["$(id)", "a;b", "a'b", "gpu*", "!gpu01", "a,b", "-oProxy", "{{x}}", "all", "localhost"]
)
def test_an_odd_host_name_reaches_no_command(host):
    log = f"{host}:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed\n"
    (cause,) = json.loads(run("-", "--format", "json", input=log).stdout)["causes"]
    assert cause["next"] == "nodemend check --only memlock"


def test_a_guess_is_not_presented_as_a_fix_nor_the_last_line_as_the_fault(logs):
    words = " ".join(run(logs / "iommu-hang.log").stdout.split())
    assert " try If the job" in words
    assert "only where the log stops" in words


def test_a_check_without_hosts_says_where_to_run(logs):
    assert "--only container_runtime  # on the node that ran the job" in run(logs / "stub-in-container.log").stdout
    assert "# on the node" not in run(logs / "memlock-slurm.log").stdout


def test_one_ranks_success_is_not_shown_as_the_whole_jobs():
    log = (
        "gpu01:7:7 [0] NCCL INFO comm 0x1 rank 0 nranks 8 cudaDev 0 busId 1000 - Init COMPLETE\n"
        "gpu01:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed\n"
    )
    words = " ".join(run("-", input=log).stdout.split())
    assert "8 ranks, 1 of them in these logs; initialisation completed on at least one rank" in words
