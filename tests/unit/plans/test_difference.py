"""What makes a host differ from its plan, and what does not."""

import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.marker import Marker
from ansible_collections.nodemend.gpu.plugins.plugin_utils.plans import difference, variables
from support.plans import PATH, SALT, dry_run, item, write

SECRET = "correct-horse"
DRAINING = item(disruption="drain", steps=["reload:systemd", "restart:docker"])


def differences(planned, now):
    return difference.between(json.loads(json.dumps(planned[0])), *now)


@pytest.mark.parametrize(
    "now", [{}, {"nodemend_batch": 9, "nodemend_reason": "today", "nodemend_allow": "reboot", "nodemend_plan": "p"}]
)
def test_the_same_work_has_no_difference_at_any_pace(node, now):
    assert differences(dry_run(node), dry_run(node, **now)) == []


@pytest.mark.parametrize(
    ("planned", "now", "words"),
    [
        ({}, {"items": [item(), item("shm.size")]}, "shm.size is new"),
        ({"items": [item(), item("shm.size")]}, {}, "shm.size is no longer to be repaired"),
        ({}, {"items": [item(disruption="drain")]}, "the disruption of memlock.docker was restart, and is drain"),
        (
            {},
            {"items": [item(steps=["restart:docker"])]},
            "memlock.docker needed reload:docker, and needs restart:docker",
        ),
        ({"items": [item(held="no")]}, {}, "memlock.docker was to wait, and would now go ahead"),
        ({}, {"items": [item(held="it is busy")]}, "memlock.docker must now wait, since it is busy"),
        ({}, {"items": [item(params={"soft": 1})]}, "the parameters of memlock.docker have changed"),
        ({}, {"items": [item(role="other")]}, "the role for memlock.docker was memlock, and is other"),
        ({}, {"limit": 64}, f'the diff of {PATH} has lost `+"limit": 8192` and has gained `+"limit": 64`'),
        ({"packages": "libnccl2 2.21"}, {"packages": "libnccl2 2.22"}, "it would now install libnccl2 2.22"),
        ({"packages": "libnccl2 2.21"}, {}, "it would no longer install libnccl2 2.21"),
        ({}, {"nodemend_scheduler": "none"}, "nodemend_scheduler was at its default, and is none"),
        ({"nodemend_site_command": "a"}, {"nodemend_site_command": "b"}, "nodemend_site_command has changed"),
        ({"nodemend_root": "/img"}, {}, "nodemend_root was /img, and is at its default"),
    ],
)
def test_a_difference_is_named(node, planned, now, words):
    assert words in differences(dry_run(node, **planned), dry_run(node, **now))


@pytest.mark.parametrize(("password", "mode"), [("other", 0o600), (SECRET, 0o644)])
def test_a_change_that_the_diff_hides_is_a_difference(node, password, mode):
    node.put(PATH, f'"proxy": "{SECRET}", "limit": 1\n', mode=0o600)
    planned = dry_run(node)
    node.put(PATH, f'"proxy": "{password}", "limit": 1\n', mode=mode)
    now = dry_run(node)
    assert planned[0]["changes"] == now[0]["changes"]
    assert differences(planned, now) == [f"{PATH} has changed"]


def test_the_work_holds_no_secret(node):
    node.put(PATH, f'"proxy": "{SECRET}", "limit": 1\n')
    planned, _ = dry_run(
        node,
        items=[item(params={"url": f"https://me:{SECRET}@mirror/"}), item("site.scratch", params={"run": SECRET})],
        container_runtime_repo_url=f"https://mirror/{SECRET}",
        nodemend_site_command=f"test {SECRET}",
        nodemend_kubectl=f"kubectl {SECRET}",
        nccl_settings={"NCCL_PLUGIN_URL": f"https://me:{SECRET}@mirror/"},
    )
    assert len(planned["policy"]) == 4
    assert SECRET not in json.dumps(planned)


def test_a_fingerprint_depends_on_the_plans_salt():
    assert variables.kept(SECRET, SALT, may_show=False) != variables.kept(SECRET, SALT[::-1], may_show=False)


def leave_unfinished(node, ids=("memlock.docker",), task="repair", failure=None):
    Marker("r2", "boot", task, list(ids), {}, failure=failure).save(node)


def test_the_rest_of_interrupted_work_is_no_difference(node):
    planned = dry_run(node, [DRAINING])
    leave_unfinished(node)
    assert differences(planned, dry_run(node, [DRAINING])) == []
    with node.writer() as writer:
        write(writer)
    assert differences(planned, dry_run(node, [item(disruption="drain", steps=["restart:docker"], applied=True)])) == []
    assert differences(planned, dry_run(node, [])) == []
    assert differences(planned, dry_run(node, [DRAINING, item("shm.size")])) == ["shm.size is new"]
    assert differences(planned, dry_run(node, [item(disruption="reboot", steps=["reboot"])]))


@pytest.mark.parametrize("ours_first", [False, True])
def test_what_someone_else_has_written_is_a_difference(node, ours_first):
    planned = dry_run(node)
    if ours_first:
        with node.writer() as writer:
            write(writer)
    node.put(PATH, '"theirs": 1\n"limit": 8192\n')
    assert differences(planned, dry_run(node)) == [f"it would no longer raise the limit ({PATH})"]


@pytest.mark.parametrize(
    ("planned_item", "marker"),
    [(DRAINING, {"ids": ["iommu.mode"]}), (DRAINING, {"task": "undo"}), (DRAINING, {"failure": "no"}), (item(), {})],
)
def test_a_node_that_another_run_left_out_of_service_is_not_given_back(node, planned_item, marker):
    planned = dry_run(node, [planned_item])
    leave_unfinished(node, **marker)
    (found,) = differences(planned, dry_run(node, [planned_item]))
    assert "left the node out of service" in found
