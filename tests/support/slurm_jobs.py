"""Jobs for the tests of `diagnose --job`, and stand-ins for squeue and sacct that print rows as Slurm's source does."""

import os
import pwd
import re

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import Job, Owner
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result

ME = Owner(pwd.getpwuid(os.geteuid()).pw_name, os.geteuid(), os.getegid())
OLD_SACCT = "JobID JobIDRaw UID GID User State ExitCode Start End NodeList JobName WorkDir Reason SubmitLine NTasks"
NEW_SACCT = f"{OLD_SACCT} StdOut StdErr FailedNode Restarts"
_SAME = {"JobArrayID": "JobID", "JobID": "JobIDRaw", "UserID": "UID", "GroupID": "GID", "UserName": "User"}
_SAME |= {"exit_code": "ExitCode", "StartTime": "Start", "EndTime": "End", "Name": "JobName", "RestartCnt": "Restarts"}


def job(**changes):
    plain = {"id": "7", "numbers": ["7"], "name": "train", "owner": ME, "state": "FAILED", "exit": "1:0"}
    return Job(**{**plain, "start": 1000, "end": 2000, "nodes": ["gpu01", "gpu02"], **changes})


def row(label="7", **fields):
    """By sacct's names."""
    owner = {"UID": ME.uid, "GID": ME.gid, "User": ME.name}
    run = {"State": "FAILED", "ExitCode": "1:0", "Start": 1000, "End": 2000, "NodeList": "gpu[01-02]"}
    submitted = {"JobName": "train", "WorkDir": "/work", "SubmitLine": "sbatch job.sh", "BatchFlag": 1}
    return {"JobID": label, "JobIDRaw": label, **owner, **run, **submitted, **fields}


def install(node, queue=(), accounting=None, fields=NEW_SACCT, banner=""):
    """Without `accounting` the cluster keeps none."""

    def option(argv, name):
        return next(word.partition("=")[2] for word in argv if word.startswith(f"{name}="))

    def asked(rows, argv):
        wanted = option(argv, "--jobs").split(",")
        return [it for it in rows if any(re.match(rf"{re.escape(each)}\b|{each}_", it["JobID"]) for each in wanted)]

    def squeue(argv):
        layout = [each.split(":0") for each in option(argv, "--Format").split(",")]
        rows = asked(queue, argv)
        lines = ("".join(f"{it.get(_SAME.get(name, name), 'N/A')}{end}" for name, end in layout) for it in rows)
        unknown = Result(1, err="slurm_load_jobs error: Invalid job id specified")
        return banner + "\n".join(lines) + "\n" if rows else unknown

    def sacct(argv):
        if accounting is None:
            return Result(1, err="Slurm accounting storage is disabled")
        rows = [it for it in asked(accounting, argv) if "." not in it["JobID"] or "--allocations" not in argv]
        names, end = option(argv, "--format").split(","), option(argv, "--delimiter")
        assert set(names) <= set(fields.split())
        return "".join("".join(f"{it.get(name, '')}{end}" for name in names) + "\n" for it in rows)

    node.answer("squeue", squeue)
    node.answer("sacct", sacct)
    node.answer("sacct --helpformat", fields)
    node.answer("sacct --batch-script", "Batch Script for 7\n----\nNONE\n")
