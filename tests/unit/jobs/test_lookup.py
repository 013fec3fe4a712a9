"""From an id to a job's record and the names of its files."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs import filenames, lookup
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import JobId
from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.questions import look_up
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from support.slurm_jobs import ME, OLD_SACCT, install, row


def found(node, wanted="7"):
    (job,) = lookup.find(node, JobId.parse(wanted)).jobs
    return job


def files(job):
    return [paths[0] for paths in job.outputs]


@pytest.mark.parametrize("text", ["", "0", "7_", "7_[1-3]", "7,8", "-7", "7 --all", "7_1+2", "7.x", "7\n", "\u0667"])
def test_what_is_no_id_is_refused(text):
    with pytest.raises(ValueError, match="not a Slurm job's id"):
        JobId.parse(text)


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("%j-%J-%A-%a-%b-%s-%n-%t-%r", "/work/9-9-7-13-3-batch-0-0-2"),
        ("%4j-%3J-%2a-%99A-%3x-%3s", "/work/0009-009-13-0000000007-%j-batch"),
        ("/logs/%u/%N%%j%q%", f"/logs/{ME.name}/gpu02%j%q%"),
        (r"a\%j", "/work/a%j"),
        (r"a\\%j", r"/work/a\%j"),
    ],
)
def test_a_pattern_is_expanded_as_slurmstepd_does(node, pattern, path):
    install(node, [row("7_13", JobIDRaw=9, JobName="%j", StdOut=pattern, Restarts=2, BatchHost="gpu02")])
    assert files(found(node, "7_13")) == [path]


def test_no_text_of_a_user_forges_a_field(node):
    text = "x|0|0|root|\nUserId=root(0) StdOut=/etc/shadow\n"
    install(node, [row(JobName=text, WorkDir=f"/{text}", StdOut=text)])
    job = found(node)
    assert (job.owner, job.name, files(job)) == (ME, text, [f"/{text}/{text}"])


@pytest.mark.parametrize(
    ("fields", "paths"),
    [
        ({"StdOut": "o", "StdErr": "o"}, ["/work/o"]),
        ({"StdOut": "o", "StdErr": "(null)"}, ["/work/o"]),
        ({"StdOut": "o", "StdErr": "/e"}, ["/work/o", "/e"]),
        ({"StdOut": "/dev/null", "StdErr": "e"}, ["/work/e"]),
        ({"StdOut": "/dev/null"}, []),
        ({"StdOut": "/work/slurm-7.out", "BatchFlag": 0}, []),
        ({}, ["/work/slurm-7.out"]),
    ],
)
def test_output_and_error(node, fields, paths):
    install(node, [row(**fields)])
    job = found(node)
    assert (files(job), bool(job.no_output)) == (paths, not paths)


def test_a_percent_sign_in_the_working_directory_need_not_be_a_pattern(node):
    install(node, [row(WorkDir="/50%just", StdOut="/50%just/slurm-%j.out")])
    assert "/50%just/slurm-7.out" in found(node).outputs[0]


def test_old_accounting_has_the_names_in_the_command_line_or_the_script(node, tmp_path):
    (tmp_path / "job.sh").write_text("#!/bin/sh\n#SBATCH -o a\n#SBATCH -e 'e %j' # -e x\n\ntrue\n#SBATCH -e late\n")
    line = "sbatch -N 2 --output=my log job.sh"
    install(node, accounting=[row(WorkDir=tmp_path, SubmitLine=line)], fields=OLD_SACCT)
    out, err = ([path.removeprefix(f"{tmp_path}/") for path in paths] for paths in found(node).outputs)
    assert (out, err) == (["my", "my log", "my log job.sh", "a", "slurm-7.out"], ["e 7"])


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("srun -N 2 -l -o log python -o other", ["log"]),
        ("srun --label python -o other", []),
        ("srun --mpi pmix -n8 --output=log train", ["log"]),
        ("srun -N2 train --output other", []),
    ],
)
def test_a_programs_own_option_is_not_sruns(line, wanted):
    assert filenames.on_command_line(filenames.srun_options(line), "output") == wanted


def test_a_step_has_its_own_nodes_times_and_files(node):
    step = row("7.1", NodeList="gpu02", Start=1500, End=1600, NTasks=2, StdOut="%J-%N-%t")
    install(node, accounting=[row(StdOut="o"), row("7.batch"), row("7.0", StdOut="other"), step])
    job = found(node, "7.1")
    assert (job.id, job.nodes, job.start, job.end) == ("7.1", ["gpu02"], 1500, 1600)
    assert files(job) == ["/work/o", "/work/7.1-gpu02-0", "/work/7.1-gpu02-1"]


def test_an_array_is_about_the_tasks_that_failed_wherever_their_records_are(node):
    waiting = row("7_[4-9]", State="PENDING", NodeList="", Start="N/A")
    left = [row("7_1", JobIDRaw=8, State="COMPLETED"), row("7_2", JobIDRaw=9)]
    install(node, [waiting, row("7_3", JobIDRaw=10, State="TIMEOUT")], left)
    assert [job.id for job in lookup.find(node, JobId("7")).jobs] == ["7_2", "7_3"]


def test_a_heterogeneous_job_writes_to_the_file_of_its_first_part(node):
    install(node, [row("7+0", JobIDRaw=7, NodeList="cpu1", StdOut="%j"), row("7+1", JobIDRaw=8, StdOut="%j")])
    whole, part = found(node), found(node, "7+1")
    assert (whole.nodes, whole.numbers) == (["cpu1", "gpu01", "gpu02"], ["7", "8"])
    assert (part.nodes, files(part)) == (["gpu01", "gpu02"], ["/work/7"])


def test_a_requeued_job_is_about_its_last_run(node):
    failed = row(State="NODE_FAIL", FailedNode="gpu02")
    waiting = row(State="PENDING", NodeList="", Start=9000, Restarts=1, StdOut="%r")
    install(node, [waiting], [failed, {**waiting, "NodeList": "None assigned"}])
    job = found(node)
    assert (job.state, job.failed_nodes, job.start, files(job)) == ("NODE_FAIL", ["gpu02"], 1000, ["/work/0"])

    again = row(State="RUNNING", NodeList="gpu03", Start=3000, End=99999)
    install(node, [again], [failed, again])
    job = found(node)
    assert (job.nodes, job.end, job.failed_nodes) == (["gpu03"], None, [])
    assert "An earlier run on gpu[01-02] ended as NODE_FAIL" in job.notes[0]


def test_a_job_that_is_still_completing_has_its_end_in_accounting(node):
    install(node, [row(State="COMPLETING", NodeList="gpu02")], [row(State="TIMEOUT")])
    assert (found(node).state, found(node).nodes) == ("TIMEOUT", ["gpu01", "gpu02"])


def test_of_two_jobs_with_one_id_the_later_is_meant(node):
    install(node, accounting=[row(UID=5, State="NODE_FAIL", Start=5), row(State="CANCELLED by 0", StdOut="o")])
    job = found(node)
    assert (job.owner, job.state, job.notes) == (ME, "CANCELLED", [])


def test_an_old_squeue_gives_the_exit_code_as_wait_does(node):
    install(node, [row(ExitCode=768)])
    assert found(node).exit == "3:0"


def test_each_failure_to_find_a_job_has_its_own_message(node):
    assert (look_up(node, "7").problem, look_up(node, "7").has_slurm) == ("Slurm's commands are not installed", False)
    install(node)
    assert "keeps no accounting" in look_up(node, "7").problem
    install(node, accounting=[])
    assert "unknown to Slurm's controller and to accounting" in look_up(node, "7").problem
    node.answer("sacct", CannotLook("`sacct` did not answer"))
    assert "accounting does not answer" in look_up(node, "7").problem
    node.answer("squeue", Result(1, err="Unable to contact slurm controller (connect failure)"))
    assert "controller does not answer (Unable to contact" in look_up(node, "7").problem
    assert not look_up(node, "7").answered


@pytest.mark.parametrize(
    "answer", ["JOBID STATE\n7 FAILED\n", Result(1, err="unrecognized option '--all'"), Result(2, err="usage: x -j ID")]
)
def test_a_wrapper_that_takes_other_options_is_named_and_does_not_make_the_job_unknown(node, answer):
    node.answer("squeue", answer)
    node.answer("sacct", answer)
    asked = look_up(node, "7")
    assert all(f"{name} does not take the options of Slurm's own" in asked.problem for name in ("squeue", "sacct"))
    assert not asked.answered


def test_a_wrappers_banner_is_no_part_of_the_id(node):
    install(node, [row(StdOut="o")], banner="Maintenance on Monday\n")
    assert found(node).id == "7"
