"""Which host is asked for Slurm, and what is taken on its word. A stand-in answers for Ansible."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import questions
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Found, Lookup, Statement, packed, unpacked
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from nodemend.errors import BadInput
from nodemend.job import cluster, diagnose_job
from nodemend.target import Target
from support.slurm_jobs import job

NO_SLURM = Lookup(None, "Slurm's commands are not installed", has_slurm=False, answered=False)


@pytest.fixture
def diagnose(monkeypatch):
    """`answers` has what each host says of the job's id, or None if it is unreachable. This machine has no Slurm."""

    def run(answers, names=None):
        class Ansible:
            cut_short = None

            def hosts(self):
                return list(answers)

            def play(self, playbook, variables, hosts):
                yield {"event": "play", "hosts": hosts}
                for host in hosts:
                    question = next(iter(unpacked(variables["__nodemend_questions"][host])))
                    replies = {"id": answers[host], "names": (names or {}).get(host, []), "jobs": Statement({})}
                    told = {"job": packed(replies[question])} if answers[host] else {}
                    node = {
                        "name": host,
                        "status": "unknown",
                        "findings": [],
                        **({} if told else {"error": "no route"}),
                    }
                    yield {"event": "ok", "host": host, "step": None, "node": node, **told}

        monkeypatch.setattr(questions, "look_up", lambda *_: NO_SLURM)
        monkeypatch.setattr(cluster.Cluster, "_ansible", Ansible())
        return diagnose_job("7", Target(inventory=["hosts.ini"]), Policy())

    return run


def test_hosts_that_cannot_ask_slurm_are_passed_over(diagnose):
    answers = {"dead": None, "storage": NO_SLURM, "liar": {"found": 1}, "head": Lookup(Found([job()], {}, []))}
    assert diagnose(answers).job.id == "7"


@pytest.mark.parametrize(
    ("names", "outside"),
    [
        ({"a": ["gpu01.site"], "10.0.0.2": ["box", "gpu02"]}, []),
        ({"a": ["gpu01"], "10.0.0.2": ["storage"]}, ["gpu02"]),
        ({"a": ["gpu01"], "10.0.0.2": ["gpu01"]}, ["gpu01, gpu02"]),
    ],
)
def test_hosts_with_other_names_than_slurms_say_who_they_are(diagnose, names, outside):
    found = diagnose(dict.fromkeys(names, Lookup(Found([job()], {}, []))), names)
    assert [each.file for each in found.skipped if "not in the target" in each.reason] == outside


def test_a_hosts_record_opens_no_file_on_this_machine(diagnose, tmp_path):
    (tmp_path / "private").write_text("NCCL WARN the-secret\n")
    found = diagnose({"head": Lookup(Found([job(outputs=[[str(tmp_path / "private")]])], {}, []))})
    assert (found.job.files, found.exit_code, "the-secret" in str(found.document())) == ([], 3, False)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"a": NO_SLURM, "b": Lookup(None, "job 7 is unknown")}, "asked through b: job 7 is unknown"),
        ({"a": NO_SLURM, "b": Lookup(None, "the controller is down", answered=False)}, "b: the controller is down"),
        ({"a": NO_SLURM}, "a: Slurm's commands are not installed"),
        ({"a": None}, "a: no route"),
        ({"a": Lookup(Found([job(start="noon")], {}, []))}, "a: its answer cannot be used"),
    ],
)
def test_the_most_telling_reason_is_given(diagnose, answers, message):
    with pytest.raises(BadInput, match=message):
        diagnose(answers)
