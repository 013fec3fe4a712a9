"""A site's own role goes through the rollout, under real Slurm."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab import NodeSpec, slurm, wait_until
from lab.fleet import write_files
from support.cluster import slurm_state

COMPUTE = ["gpu01", "gpu02", "gpu03"]
SECRET = "hunter2hunter2"
#: `driver` is also the name of one of nodemend's roles. Only the handler makes the check pass.
PROJECT = {
    "group_vars/all.yml": f"""
        memlock_limit: 8192
        nodemend_site_checks:
          - {{id: firmware, command: test ! -e /root/stale-firmware, role: firmware, disruption: none}}
          - {{id: driver, command: "grep -x 2 /run/driver-version # {SECRET}", role: driver}}
          - {{id: scratch, command: test -d /scratch}}
          - {{id: burn_in, command: "sinfo -hN -n $(hostname) -o %T >>/root/burn-in", expensive: true}}
        """,
    "roles/firmware/tasks/main.yml": """
        - ansible.builtin.shell: rm /root/stale-firmware; echo firmware >>/root/upgrades
        - {ansible.builtin.shell: echo wiped >>/root/upgrades, tags: [never, wipe]}
        """,
    "roles/driver/tasks/main.yml": """
        - name: Note what a job would suffer
          ansible.builtin.shell: echo {{ ansible_facts.hostname }} jobs=$(pgrep -c slurmstepd) >>/root/upgrades
          check_mode: false
          notify: Load the driver
        - name: Have the side effect that a test plants
          ansible.builtin.shell: if [ -e /root/side-effect ]; then . /root/side-effect; fi
          register: side_effect
        - name: Include a role of nodemend's
          ansible.builtin.include_role: {name: nodemend.gpu.shm}
          when: side_effect.stdout == 'nest'
        - name: Leave the play, from a file that lies outside the role
          ansible.builtin.include_tasks: "{{ role_path }}/../../leave.yml"
          when: side_effect.stdout == 'leave'
        """,
    "leave.yml": """
        - ansible.builtin.meta: end_play
          when: ends_the_play | default(false)
        - ansible.builtin.meta: end_host
        """,
    "roles/driver/handlers/main.yml": """
        - name: Load the driver
          ansible.builtin.shell: test ! -e /root/bad-handler && echo 2 >/run/driver-version
        """,
}
JOB = "touch /tmp/started; until [ -e /tmp/finish ]; do sleep 0.2; done; touch /tmp/finished"


@pytest.fixture(scope="module")
def lab(start_module_lab):
    lab = start_module_lab(
        NodeSpec("gpu01", slurm=["controller", "compute"]), *(NodeSpec(name, slurm=["compute"]) for name in COMPUTE[1:])
    )
    write_files(lab.inventory.parent, PROJECT)
    return lab


@pytest.fixture(autouse=True)
def before_the_upgrade(lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for node in lab:
        node.run("rm -rf /var/lib/nodemend /root/[ubs]* /tmp/finish*; mkdir -p /scratch; echo 1 >/run/driver-version")
        if lab["gpu01"].succeeds(f"scontrol update NodeName={node.name} State=RESUME"):
            node.run("systemctl restart slurmd")  # It registers at once, and not at the next ping.
    slurm.wait_until_idle(lab["gpu01"], lab.clusters["gpu01"])


def repair(lab, *arguments):
    result = lab.nodemend("repair", "--only", "site", "--format", "json", *arguments)
    assert result.stdout, result.stderr
    assert SECRET not in result.stdout + result.stderr
    return result.json()["nodes"], result.stderr


def outcomes(nodes):
    return [node["outcome"] for node in nodes]


def drained(lab):
    listed = lab["gpu01"].output("sinfo -hN -o '%N %T'").splitlines()
    return [line.split()[0] for line in listed if " drain" in line]


def upgrades(lab):
    return [line for node in lab for line in node.output("cat /root/upgrades 2>/dev/null || true").splitlines()]


def test_a_sites_role_rolls_over_a_busy_cluster_without_losing_a_job(lab):
    for name in COMPUTE:
        lab["gpu01"].run(f"sbatch -w {name} -D /tmp -o /dev/null --wrap '{JOB}'", user="researcher")
        lab[name].wait_for("test -e /tmp/started")
    (dry,), _ = repair(lab, "--dry-run", "--allow", "drain", "-l", "gpu02")
    assert "run the site's role driver, which undo leaves in place" in [each["summary"] for each in dry["changes"]]
    assert (upgrades(lab), drained(lab)) == ([], [])

    lab["gpu03"].run("touch /root/stale-firmware")
    out_at_once = []

    def end_the_jobs_of_drained_nodes():
        out_at_once.append(drained(lab))
        for name in out_at_once[-1]:
            # A role that did not wait would run as soon as its node is drained, while this job still does.
            lab[name].run("test -e /tmp/finish || { sleep 4; touch /tmp/finish; }")
        return running.done()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(repair, lab, "--yes", "--allow", "drain", "--batch", "2")
        wait_until(end_the_jobs_of_drained_nodes, "the rollout", 900)
    nodes, plan = running.result()
    assert outcomes(nodes) == ["repaired"] * 3, nodes
    assert "Run the site's role driver, which undo cannot take back" in plan
    assert upgrades(lab) == ["gpu01 jobs=0", "gpu02 jobs=0", "firmware", "gpu03 jobs=0"]
    assert [node.succeeds("test -e /tmp/finished") for node in lab] == [True] * 3
    assert [node.output("cat /root/burn-in").rstrip("*") for node in lab] == ["drained"] * 3
    assert next(filter(None, out_at_once)) == ["gpu01"]
    assert (max(map(len, out_at_once)), drained(lab)) == (2, [])
    assert not lab["gpu01"].succeeds(f"grep -r {SECRET} /var/lib/nodemend")


def test_a_canary_that_the_role_breaks_stops_the_rollout(lab):
    for node in lab:
        node.put("/root/side-effect", "rmdir /scratch\n")
    nodes, _ = repair(lab, "--yes", "--allow", "drain")
    assert outcomes(nodes) == ["failed", "not_reached", "not_reached"]
    assert (upgrades(lab), drained(lab)) == (["gpu01 jobs=0"], ["gpu01"])
    assert "site.scratch is worse than before" in slurm_state(lab["gpu01"], "gpu01")[1]

    undone = lab.nodemend("undo", "--yes", "--allow", "drain", "-l", "gpu01")
    assert "This cannot be taken back: run the site's role driver" in undone.stdout
    assert (undone.rc, drained(lab)) == (1, ["gpu01"])


def test_a_canary_that_the_role_takes_out_of_the_play_stops_the_rollout(lab):
    for node in lab:
        node.put("/root/side-effect", "echo leave\n")
    nodes, _ = repair(lab, "--yes", "--allow", "drain")
    assert outcomes(nodes) == ["failed", "not_reached", "not_reached"]
    assert (upgrades(lab), drained(lab)) == (["gpu01 jobs=0"], ["gpu01"])


def test_a_role_that_ends_the_canaries_play_is_not_given_the_rest_at_once(lab):
    for node in lab:
        node.put("/root/side-effect", "echo leave\n")
    limits = ("--max-failures", "2", "--batch", "3", "-e", json.dumps({"ends_the_play": True}))
    nodes, _ = repair(lab, "--yes", "--allow", "drain", *limits)
    assert outcomes(nodes) == ["failed", "failed", "not_reached"]
    assert upgrades(lab) == ["gpu01 jobs=0", "gpu02 jobs=0"]


def test_a_role_that_is_edited_after_the_plan_was_saved_does_not_run(lab):
    repair(lab, "--allow", "drain", "-l", "gpu02", "--dry-run", "--save-plan", "plan.json")
    write_files(lab.inventory.parent, {"roles/driver/defaults/main.yml": "driver_version: 3"})
    (node,), _ = repair(lab, "-l", "gpu02", "--plan", "plan.json")
    assert (node["outcome"], upgrades(lab), drained(lab)) == ("deferred", [], [])
    assert "the role of site.driver has changed" in node["deferred"][0]["reason"]


def test_a_play_in_check_mode_does_not_run_the_role(lab, tmp_path):
    role = {"role": "nodemend.gpu.maintenance", "maintenance_areas": ["site"], "nodemend_allow": "drain"}
    play = {"hosts": "gpu02", "gather_facts": False, "check_mode": True, "roles": [role]}
    write_files(tmp_path, {"dry.yml": json.dumps([play])})
    assert "run the site's role driver" in lab.playbook("dry.yml", "-v").stdout
    assert upgrades(lab) == []


@pytest.mark.parametrize(
    ("planted", "script", "said"),
    [
        ("side-effect", "echo no >&2; exit 3", "`Have the side effect that a test plants`: non-zero return code: no"),
        ("bad-handler", "", "`Load the driver`"),
        ("side-effect", "echo nest", "`Check the node, and lock it if there is work`: it uses a role of nodemend.gpu"),
    ],
    ids=["task", "handler", "nested turn"],
)
def test_a_role_that_fails_under_the_playbook_leaves_its_node_drained_and_unlocked(lab, planted, script, said):
    lab["gpu02"].put(f"/root/{planted}", script)
    options = ("--tags=site.driver", "-lgpu02", "-enodemend_allow=drain")
    result = lab.playbook("nodemend.gpu.repair", *options, check=False)
    assert result.rc == 2, result.stdout
    state, reason = slurm_state(lab["gpu01"], "gpu02")
    assert state == "drained"
    assert f"the site's role driver failed at {said}" in reason, result.stdout
    assert not lab["gpu02"].succeeds("test -e /var/lib/nodemend/lock.json")


def test_the_playbook_refuses_a_role_whose_task_tagged_never_would_run(lab):
    result = lab.playbook("nodemend.gpu.repair", "--tags=site", "-lgpu02", "-enodemend_allow=drain", check=False)
    assert (result.rc, "run the playbook with --skip-tags never" in result.stdout) == (2, True), result.stdout
    assert (upgrades(lab), drained(lab)) == ([], [])


def test_a_missing_role_is_bad_input_and_nothing_is_drained(lab):
    checks = {"nodemend_site_checks": [{"id": "driver", "command": "false", "role": "drivr"}]}
    result = lab.nodemend("repair", "--yes", "--allow", "drain", "-e", json.dumps(checks), "--only", "site")
    assert result.rc == 2
    assert "the role drivr of site.driver cannot be run: it is in none of" in result.stderr
    assert [node.succeeds("test -e /var/lib/nodemend") for node in lab] == [False] * 3


def test_the_installed_health_check_runs_the_commands_and_shows_them_to_no_user(lab, tmp_path):
    role = {"role": "nodemend.gpu.healthcheck", "healthcheck_textfile": "", "healthcheck_interval": 86400}
    write_files(tmp_path, {"health.yml": json.dumps([{"hosts": "gpu03", "gather_facts": False, "roles": [role]}])})
    assert SECRET not in lab.playbook("health.yml", "--diff", "-v").stdout
    assert lab["gpu03"].run("nodemend-health", check=False).stdout.startswith("site.driver: the check driver fails")
    readable = lab["gpu03"].run("cat /usr/local/lib/nodemend/*", user="researcher", check=False)
    assert (SECRET in readable.stdout, "site-commands.json: Permission denied" in readable.stderr) == (False, True)
