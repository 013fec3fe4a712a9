import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils import catalogue
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import VARIABLES, Policy, PolicyError

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
ANYTHING = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=6), inner), max_leaves=4
)


@pytest.mark.parametrize(
    ("name", "written", "meant"),
    [
        ("memlock_limit", "Unlimited", "unlimited"),
        ("memlock_limit", -1, "unlimited"),
        ("memlock_limit", 8192, 8192),
        ("memlock_limit", "64G", 64 * 1024**2),
        ("memlock_limit", " 1.5 GiB\r", 1536 * 1024),
        ("memlock_manage_slurm_conf", "yes", True),
        ("memlock_manage_slurm_conf", "False", False),
        ("rdma_required", "no", False),
        ("iommu_mode", False, "off"),
        ("nccl_version", "v2.21.5-1", "2.21.5-1"),
        ("nccl_version", "2.21.5-1+cuda12.4", "2.21.5-1+cuda12.4"),
        ("container_runtime_engines", "docker, Podman", ["docker", "podman"]),
        ("container_runtime_engines", '["docker"]', ["docker"]),
        ("nodemend_batch", "25%", "25%"),
        ("nodemend_batch", "3", 3),
        ("nodemend_ignore", [{"id": "a.b", "reason": "why"}], {"a.b": "why"}),
    ],
)
def test_values_are_read_as_people_write_them(name, written, meant):
    assert Policy({name: written}).to_json()[name] == meant


@pytest.mark.parametrize(
    ("name", "written", "cause"),
    [
        ("memlock_limit", "lots", "size such as 64G"),
        ("memlock_limit", 0, "more than zero"),
        ("memlock_limit", True, "size such as 64G"),
        ("nccl_version", 2.20, "YAML read it as a number"),
        ("nccl_version", "2.20", "such as 2.21.5"),
        ("iommu_mode", True, "one of auto"),
        ("iommu_acs", False, "one of report"),
        ("nodemend_allow", "everything", "one of drain, reboot"),
        ("nodemend_batch", "0", "number of hosts"),
        ("nodemend_batch", "101%", "percentage"),
        ("nodemend_ignore", ["memlock.slurmd"], "with its reason"),
        ("nodemend_ignore", {"memlock.slurmd": None}, "needs a reason"),
        ("nodemend_ignore", {"memlock.slurm": "x"}, "did you mean memlock.slurmd"),
        ("nodemend_only", "memlok", "did you mean memlock"),
        ("nodemend_node_name", "gpu[01-99]", "one node"),
        ("nccl_settings", {"NCCL_DEBUG": "WARN\nX=1"}, "one line"),
    ],
)
def test_a_wrong_value_is_one_line_that_names_the_variable_and_the_cause(name, written, cause):
    with pytest.raises(PolicyError, match=cause) as raised:
        catalogue.policy_from({name: written})
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)


@given(st.dictionaries(st.sampled_from(sorted(VARIABLES)), ANYTHING, max_size=1))
def test_any_value_is_refused_cleanly_or_survives_the_trip_to_the_node(variables):
    try:
        normal = Policy(variables).to_json()
    except PolicyError:
        return
    assert Policy(json.loads(json.dumps(normal))).to_json() == normal


def test_a_wrong_url_is_not_repeated():
    with pytest.raises(PolicyError) as raised:
        Policy({"container_runtime_repo_url": "ftp://bob:hunter2@mirror"})
    assert "hunter2" not in str(raised.value)


def test_only_a_near_miss_among_other_roles_variables_is_an_error():
    catalogue.reject_misspelt(["nccl_tests_version", "nccl_version_major", "ansible_user"])
    catalogue.reject_misspelt(f"nodemend_{name}" for name in ("result", "pending", "check", "out", "run", "version"))
    with pytest.raises(PolicyError, match="did you mean memlock_limit"):
        catalogue.reject_misspelt(["memlock_limt"])
    with pytest.raises(PolicyError, match="did you mean nodemend_protected_paths"):
        catalogue.reject_misspelt(["nodemend_protected"])
    with pytest.raises(PolicyError, match="did you mean nodemend_site_command"):
        catalogue.reject_misspelt(["nodemend_site_cmd"])


@pytest.mark.parametrize(
    ("only", "role", "selected"),
    [
        ([], ["memlock"], True),
        (["memlock.slurmd"], ["memlock"], True),
        (["memlock"], ["memlock.slurmd"], True),
        (["rdma"], ["memlock"], False),
        (["memlock"], ["rdma"], False),
    ],
)
def test_a_role_and_only_narrow_each_other(only, role, selected):
    policy = catalogue.narrowed(Policy({"nodemend_only": only}), role)
    assert catalogue.selects(policy, "memlock.slurmd") is selected
    assert not catalogue.selects(policy, "rdma.library")
