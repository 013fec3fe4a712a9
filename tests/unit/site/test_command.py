"""The site's checks through the command, the probe and Ansible. Each host is this machine, and is only checked."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from lab.fleet import write_files
from nodemend.diagnose import diagnose
from nodemend.job import fit

LOCAL = f"ansible_connection=local ansible_become=false ansible_python_interpreter={sys.executable}"
CHECKS = """nodemend_site_checks:
  - {id: scratch, command: !unsafe "echo '{{ 6 * 7 }}'; exit 1 # hunter2", advice: Mount it}
"""
#: Asks the controller's side alone which roles a repair may run, so that nothing is repaired here.
ASKING = {
    "action_plugins/roles.py": """
from ansible.plugins.action import ActionBase
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy, PolicyError
from ansible_collections.nodemend.gpu.plugins.plugin_utils import site_roles

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        import json
        answers = {}
        for name, (policy, approved) in json.load(open("questions.json")).items():
            try:
                answers[name] = site_roles.permitted(self._task, Policy(policy), task_vars, approved)
            except PolicyError as error:
                answers[name] = str(error)
        json.dump(answers, open("answers.json", "w"))
        return {}
""",
    "play.yml": "- {hosts: all, gather_facts: false, tags: [always], tasks: [roles: {}]}",
}
TASK = "- ansible.builtin.debug: {}\n"


def run(folder, program, *args, stdin=""):
    argv = [Path(sys.executable).with_name(program), *args]
    return subprocess.run(argv, cwd=folder, input=stdin, capture_output=True, text=True, timeout=300)


def findings(done):
    assert done.stdout, done.stderr
    return {
        node["name"]: [(it["id"], it["evidence"]) for it in node["findings"]]
        for node in json.loads(done.stdout)["nodes"]
    }


@pytest.fixture
def project(tmp_path):
    write_files(tmp_path, {"hosts.ini": f"a {LOCAL}\nb {LOCAL}\n", "host_vars/a.yml": CHECKS})
    write_files(tmp_path, {"elsewhere/checks.yml": CHECKS})
    return tmp_path


def test_a_check_that_only_one_host_of_the_inventory_defines(project):
    only = ("--only", "site.scratch,site.scrach")
    done = run(project, "nodemend", "check", "-i", "hosts.ini", *only, "--format", "json", "-e", "site_name=x")
    assert (done.returncode, findings(done)) == (1, {"a": [("site.scratch", ["{{ 6 * 7 }}"])], "b": []})
    assert ("defines site.scrach" in done.stderr, "defines site.scratch" in done.stderr) == (True, False)


def test_a_variable_that_the_sites_role_reads_is_not_taken_for_one_of_ours(project):
    write_files(project, {"roles/driver/tasks/main.yml": "- ansible.builtin.debug: {msg: '{{ driver_version }}'}"})
    done = run(project, "nodemend", "check", "-i", "hosts.ini", "-l", "b", "--only", "site", "-e", "driver_version=570")
    assert (done.returncode, "driver_version" in done.stderr) == (0, False), done.stderr


def test_the_probe_has_the_checks_built_in(project):
    probe = run(project / "elsewhere", "nodemend", "probe", "-e", "@checks.yml").stdout
    done = run(project, "python", "-", "--only", "site", "--format", "json", stdin=probe)
    assert (done.returncode, *findings(done).values()) == (1, [("site.scratch", ["{{ 6 * 7 }}"])])
    assert "did you mean site.scratch?" in run(project, "python", "-", "--skip", "site.scrach", stdin=probe).stderr


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--only", "site.scrach", "-e", "@checks.yml"], "not in nodemend_site_checks; did you mean site.scratch?"),
        (["--only", "site"], "'site' is not in nodemend_site_checks, which is empty"),
    ],
)
def test_a_name_that_no_host_can_define_is_bad_input(project, args, said):
    done = run(project / "elsewhere", "nodemend", "check", *args)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["site"], "nodemend_site_checks (default: none)"),
        (["site.scratch"], "Look for it under nodemend_site_checks"),
        (["site.scratch", "-e", "@elsewhere/checks.yml"], "advice: Mount it"),
    ],
)
def test_explain(project, args, said):
    done = run(project, "nodemend", "explain", *args)
    assert (done.returncode, said in done.stdout, "hunter2" in done.stdout) == (0, True, False), done


@pytest.fixture(scope="module")
def roles(tmp_path_factory):
    """The folder, and what `site_roles.permitted` says there to each question."""
    top = tmp_path_factory.mktemp("project")

    def policy(role, **more):
        check = {"id": "a", "command": "false", "role": role}
        return {"nodemend_site_checks": [check], "nodemend_allow": "drain", **more}

    names = ("driver", "beside", "on_path", "my.site.packed", "absent", "my.site.absent", "broken", "needy", "wipes")
    names += ("nests",)
    questions = {
        **{name: (policy(name), None) for name in names},
        "not allowed": (policy("driver", nodemend_allow=None), None),
        "not selected": (policy("absent", nodemend_skip=["site.a"]), None),
        "not approved": (policy("driver"), {"ids": ["shm.size"], "disruption": "drain"}),
        "approved for less": (policy("driver"), {"ids": ["site.a"], "disruption": "none"}),
    }
    ours = Path(__file__).parents[3] / "src"
    files = {
        **{f"playbooks/{name}": text for name, text in ASKING.items()},
        "questions.json": json.dumps(questions),
        "ansible.cfg": f"[defaults]\nroles_path = shared\ncollections_path = collections:{ours}\n",
        "inventory/hosts.ini": f"a {LOCAL}\n",
        "roles/driver/tasks/main.yml": TASK,
        "inventory/roles/beside/tasks/main.yml": TASK,
        "shared/on_path/tasks/main.yml": TASK,
        "collections/ansible_collections/my/site/roles/packed/tasks/main.yml": TASK,
        "roles/broken/tasks/main.yml": "- no_such_module: {}\n",
        "roles/needy/meta/main.yml": "dependencies: [absent]\n",
        "roles/nests/meta/main.yml": "dependencies: [nodemend.gpu.shm]\n",
        "roles/wipes/tasks/main.yml": "- block: [{ansible.builtin.debug: {}, tags: [never, wipe]}]\n",
    }
    write_files(top, files)
    done = run(top, "ansible-playbook", "-i", "inventory/hosts.ini", "playbooks/play.yml")
    assert done.returncode == 0, done
    return top, json.loads((top / "answers.json").read_text())


def test_a_role_is_found_in_the_project_beside_the_inventory_on_the_path_and_in_a_collection(roles):
    top, answers = roles
    found = [answers[name][0]["role"] for name in ("driver", "beside", "on_path", "my.site.packed")]
    assert found == [f"{top}/roles/driver", f"{top}/inventory/roles/beside", f"{top}/shared/on_path", "my.site.packed"]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("absent", "it is in none of"),
        ("my.site.absent", "not found"),
        ("broken", "no_such_module"),
        ("needy", "'absent' was not found"),
        ("nests", "uses a role of nodemend.gpu"),
        ("wipes", "a task tagged `never`"),
    ],
)
def test_a_role_that_cannot_be_run_is_refused(roles, name, said):
    assert f"the role {name} of site.a cannot be run" in roles[1][name]
    assert said in roles[1][name]


@pytest.mark.parametrize("name", ["not allowed", "not selected", "not approved", "approved for less"])
def test_the_controller_offers_no_role_beyond_what_the_user_has_asked_for(roles, name):
    assert roles[1][name] == []


def test_a_signature_of_the_site_points_at_the_check_with_its_id(tmp_path):
    signature = "- {id: site.scratch, text: [scratch is gone], summary: The job lost /scratch}\n"
    write_files(tmp_path, {"site.yml": signature, "job.log": "gpu01: scratch is gone\n"})
    (cause,) = diagnose([str(tmp_path / "job.log")], [str(tmp_path / "site.yml")]).causes
    assert (cause.area, cause.next.split()[:4]) == ("site", ["nodemend", "check", "--only", "site"])
    confirms = [fit.can_give({"area": "site", "id": name}, cause) for name in ("site.scratch", "site.clock")]
    assert (confirms, fit.deciding(cause)) == ([True, False], ("site.scratch",))
