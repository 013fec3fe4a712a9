"""A bundle, run by the Pythons at hand on this machine. Its modules only read."""

import ast
import json
import subprocess
import sys

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.plugin_utils import bundle, imports, piping
from support import pythons

PARAMS = {"policy": Policy({"nodemend_only": "shm"}).public(), "plan": None, "controller_boot": ""}
MODULES = sorted(path.stem for path in (imports.PLUGINS / "modules").glob("*.py") if "def main" in path.read_text())


@pytest.fixture(scope="module")
def code():
    return {form: pack("check") for form, pack in bundle.FORMS.items()}


def run(python, code, directory, params=PARAMS):
    packed = bundle.build("check", params, code)
    done = subprocess.run([python, *bundle.ARGUMENTS], input=packed, cwd=directory, capture_output=True, timeout=120)
    assert done.stderr == b""
    return done.stdout.decode()


def verdicts(printed):
    return {finding["id"]: finding["status"] for finding in bundle.answer(printed)["node"]["findings"]}


def test_bytecode_and_sources_give_the_same_on_any_python(code, tmp_path):
    expected = verdicts(run(sys.executable, {"bytecode": code["bytecode"]}, tmp_path))
    assert "shm.size" in expected
    assert verdicts(run(sys.executable, {"sources": code["sources"]}, tmp_path)) == expected
    assert verdicts(run(pythons.oldest(), code, tmp_path)) == expected
    assert verdicts(run(pythons.newest(), code, tmp_path)) == expected
    assert list(tmp_path.iterdir()) == []


def test_another_python_runs_no_bytecode_and_says_so(code, tmp_path):
    assert run(pythons.oldest(), {"bytecode": code["bytecode"]}, tmp_path) == f"{bundle.OTHER_PYTHON}\n"
    assert run(sys.executable, code, tmp_path).startswith(f"{bundle.SAME_PYTHON}\n")


@pytest.mark.parametrize("name", ["json", "zlib", "importlib", "typing", "ansible_collections"])
def test_a_module_in_the_working_directory_is_not_imported(code, tmp_path, name):
    (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')\n")
    assert "shm.size" in verdicts(run(sys.executable, code, tmp_path))


def test_an_expected_failure_is_a_result(code, tmp_path):
    answer = bundle.answer(run(sys.executable, code, tmp_path, {**PARAMS, "policy": {"shm_size": "'''\n%s"}}))
    assert (answer["failed"], answer["msg"].startswith("shm_size is")) == (True, True)


@pytest.mark.parametrize(
    "printed",
    ['{"a": 1}', 'Welcome {user}\n{"a": 1}\r\nlogout {\n', 'no end of line{"a": 1}\n', '{"a": 0}\n{"a": 1}\n[2]'],
)
def test_the_answer_is_found_among_what_a_login_prints(printed):
    assert bundle.answer(printed) == {"a": 1}


@pytest.mark.parametrize("printed", ["", "sudo: a password is required", '{"a": 1', '{"a":' * 100_000])
def test_output_without_an_answer_gives_none(printed):
    assert bundle.answer(printed) is None


def test_each_import_of_the_collection_is_one_that_the_search_sees():
    missed = []
    for path in (*(imports.PLUGINS / "module_utils").rglob("*.py"), *(imports.PLUGINS / "modules").glob("*.py")):
        source = path.read_text()
        statements = (it for it in ast.walk(ast.parse(source)) if isinstance(it, ast.Import | ast.ImportFrom))
        ours = {text for text in map(ast.unparse, statements) if "from ." in text or "ansible_collections" in text}
        missed += ours - set(map(ast.unparse, ast.parse("\n".join(imports._IMPORT.findall(source))).body))
    assert missed == []


@pytest.mark.parametrize("module", MODULES)
def test_the_controller_validates_with_the_spec_that_the_module_serves(module, monkeypatch):
    spec, served = piping.argument_spec(module), []
    loaded = sys.modules[f"{imports.PACKAGE}.modules.{module}"]
    for owner in (loaded, piping.entry):
        monkeypatch.setattr(owner, "serve", lambda spec, work: served.append(spec), raising=False)
    loaded.main()
    assert served == [json.loads(json.dumps(spec))]
    # These would be worked out on the controller.
    assert not any(option["type"] == "path" or "fallback" in option for option in spec.values())


def test_an_interpreter_that_was_discovered_is_kept_for_later_tasks(tmp_path):
    tasks = [
        {"nodemend.gpu.check": {"areas": ["shm"]}},
        {"ansible.builtin.assert": {"that": "ansible_facts.discovered_interpreter_python == wanted"}},
    ]
    variables = {"wanted": sys.executable, "ansible_interpreter_python_fallback": [sys.executable]}
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "a", "gather_facts": False, "tasks": tasks}]))
    argv = [
        sys.executable,
        "-m",
        "ansible.cli.playbook",
        "-i",
        "a,",
        "-c",
        "local",
        "-e",
        json.dumps(variables),
        "-vvv",
    ]
    done = subprocess.run([*argv, "play.yml"], cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (done.returncode, "AnsiballZ" in done.stdout) == (0, False), done.stdout
