"""The bytecode that the installed health program keeps."""

import subprocess
import sys

import pytest

from ansible_collections.nodemend.gpu.plugins.plugin_utils import probe

#: Runs the program, and tells of each module of its own that it compiles.
COUNTING = """
import runpy, sys
def tell(event, args):
    if event == "compile" and "nodemend_probe/" in str(args[1]) and args[0]:
        print("compiled", file=sys.stderr)
sys.addaudithook(tell)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "run").mkdir()
    path = tmp_path / "health.py"
    path.write_text(probe.build(main="health_program", cache=str(tmp_path / "run/bytecode")))
    return path


def run(program):
    """What its help says, and whether it compiled anything."""
    done = subprocess.run([sys.executable, "-I", "-c", COUNTING, program, "--help"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, "compiled" in done.stderr


def test_only_the_first_run_of_a_program_compiles(program, tmp_path):
    said, has_compiled = run(program)
    assert ("write Prometheus metrics" in said, has_compiled) == (True, True)
    assert run(program) == (said, False)
    assert [(path.name, path.stat().st_mode & 0o777) for path in (tmp_path / "run").iterdir()] == [("bytecode", 0o600)]

    program.write_text(program.read_text().replace("write Prometheus metrics", "WRITE Prometheus metrics"))
    assert "WRITE Prometheus metrics" in run(program)[0]


def test_it_runs_with_a_cache_that_is_cut_short_or_has_no_place(program, tmp_path):
    said, cache = run(program)[0], tmp_path / "run/bytecode"
    cache.write_bytes(cache.read_bytes()[:5000])
    assert run(program) == (said, True)
    cache.unlink()
    cache.parent.rmdir()
    assert run(program) == (said, True)
