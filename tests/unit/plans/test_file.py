"""The plan's file: what is written comes back, and anything else is refused with the cause."""

import errno
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans import difference, file, variables
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans.file import BadPlan, SavedPlan
from nodemend.run import saved_plan
from nodemend.variables import read_policy
from support.plans import SALT, dry_run


@pytest.fixture
def plan(node):
    work = dry_run(node)[0]
    return SavedPlan("2026-03-03T09:14:00Z", SALT, {"memlock_limit": 8192}, {"a": work, "b": work}, {"c": "no work"})


@pytest.fixture
def path(plan, tmp_path):
    file.write(plan, str(tmp_path / "plan.json"))
    return tmp_path / "plan.json"


def test_like_hosts_share_an_entry_whose_diff_is_in_lines(path):
    (entry,) = json.loads(path.read_text())["work"]
    assert (entry["hosts"], entry["changes"][0]["diff"][-1]) == (["a", "b"], '+"limit": 8192')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_plan_comes_back_as_windows_saves_it_and_can_be_replaced(plan, path, encoding):
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert file.read(str(path)) == plan
    assert file.destination(str(path)) == str(path)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"format": 2}, "has format 2, and this nodemend reads format 1"),
        ({"format": "1"}, "its `format` is not a whole number"),
        ({"kind": None}, "is not a plan"),
        ({"work": [{"hosts": ["a"]}]}, "its `work` is malformed"),
        ({"no_work": [{"hosts": ["a"], "why": ""}]}, "lists a host twice"),
        ({"options": {"nodemend_kubectl": "evil"}}, "may not set nodemend_kubectl"),
        ({"options": {"ansible_ssh_executable": "evil"}}, "may not set ansible_ssh_executable"),
        ({"options": {"nodemend_root": "/"}}, "nodemend_root"),
        ({"options": {"nodemend_reason": "{{ 6 * 7 }}"}}, "may not set nodemend_reason"),
        ({"options": {"nodemend_allow": "all"}}, "in its options, nodemend_allow"),
    ],
)
def test_a_wrong_plan_is_refused_with_the_cause(path, edit, cause):
    path.write_text(json.dumps({**json.loads(path.read_text()), **edit}))
    with pytest.raises(BadPlan, match=cause):
        file.read(str(path))


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "not valid JSON"), (b"\xff\x00\x81", "not valid JSON"), (b"[" * 5000, "nested"), (b" " * 9001, "larger")],
)
def test_other_files_are_refused(path, monkeypatch, data, cause):
    monkeypatch.setattr(file, "MAX_BYTES", 9000)
    path.write_bytes(data)
    with pytest.raises(BadPlan, match=cause):
        file.read(str(path))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.data(), st.sampled_from([None, 7, "x", [], [1], {}, {"a": []}]))
def test_a_malformed_plan_is_refused_or_can_be_compared(plan, path, data, junk):
    document = json.loads(path.read_text())
    entry = document["work"][0]
    holder = data.draw(st.sampled_from([document, entry, entry["items"][0], entry["changes"][0]]))
    holder[data.draw(st.sampled_from(sorted(holder)))] = junk
    path.with_name("junk").write_text(json.dumps(document))
    try:
        read = file.read(str(path.with_name("junk")))
    except BadPlan:
        return
    for work in read.work.values():
        assert bool(difference.between(work, plan.work["a"])) == (work != plan.work["a"])


def test_a_failed_save_keeps_the_earlier_plan(plan, path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(BadPlan, match="No space left"):
        file.write(SavedPlan("now", SALT, {}, {}, {}), str(path))
    assert path.read_bytes() == before
    assert [each.name for each in path.parent.iterdir() if each.is_file()] == ["plan.json"]


def test_the_options_give_the_same_policy_again_but_for_secrets_and_the_subject():
    carried = {
        "memlock_limit": "64G",
        "nccl_version": "2.21.5",
        "nccl_settings": {"NCCL_DEBUG": "WARN"},
        "memlock_manage_slurm_conf": True,
        "nodemend_only": ["memlock", "shm.size"],
        "nodemend_batch": "25%",
        "nodemend_reason": "ticket 12, 'urgent'",
    }
    options = variables.options(Policy({**carried, "nodemend_site_command": "true", "nodemend_root": "/img"}))
    arguments = saved_plan.extra_vars(SavedPlan("now", SALT, options, {}, {}))
    assert read_policy(arguments, {}, through_ansible=False).to_json() == Policy(carried).to_json()
