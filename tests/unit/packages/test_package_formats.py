import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import package_version, transaction, versionlock
from lab.testing import require_programs

VERSIONS = st.from_regex(r"([01]:)?[0-2][012a.+~]{0,4}(-[012a+~]{1,3})?", fullmatch=True)
NAMES = st.sampled_from(["libnccl", "libnccl-devel", "cuda-toolkit-12-4"])
RELEASES = st.sampled_from(["2.21.5-1+cuda12.4", "2.21.5-1+cuda12.40", "3:550.90.07-1.el9"])
LOCKS = st.lists(
    st.builds("{}-{}.*".format, NAMES, RELEASES) | st.sampled_from(["", "# Added lock on Monday", "!libnccl-0:1-1.*"])
).map("\n".join)


@given(VERSIONS, VERSIONS)
def test_versions_sort_as_dpkg_sorts_them(one, other):
    require_programs("dpkg")
    first, second = package_version.order(one), package_version.order(other)
    relation = "lt" if first < second else "gt" if first > second else "eq"
    assert subprocess.run(["dpkg", "--compare-versions", one, relation, other], check=False).returncode == 0


@given(LOCKS, NAMES, RELEASES)
def test_a_lock_holds_and_leaves_every_other_line(text, name, version):
    locked = versionlock.lock(text, {name: version})
    assert versionlock.holds(versionlock.parse(locked)[name], version)
    assert versionlock.lock(locked, {name: version}) == locked

    def others(text):
        return [line for line in text.split("\n") if line and name not in versionlock.parse(line)]

    assert others(locked) == others(text)


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("libnccl-0:2.21.5-1+cuda12.4.*", True),
        ("0:libnccl-2.21.5-1+cuda12.4.*\r\n", True),
        ("libnccl-2.21.5-1+cuda12.4.x86_64", True),
        ("libnccl-2.21.5*", True),
        ("libnccl-2.21.5", True),
        ("libnccl-2.*", False),
        ("!libnccl-0:2.21.5-1+cuda12.4.*", False),
        ("libnccl-devel-0:2.21.5-1+cuda12.4.*", False),
        ("libnccl-0:2.21.5-1+cuda12.4.*\nlibnccl-0:2.28.9-1+cuda13.0.*", False),
    ],
)
def test_a_lock_holds_only_if_it_admits_no_other_version(text, held):
    assert versionlock.holds(versionlock.parse(text).get("libnccl", []), "2.21.5-1+cuda12.4") is held


def test_apts_plan_names_what_arrives_and_what_leaves():
    output = "Remv old [1]\nInst new (1:2-1 Debian:12/stable [amd64]) []\nInst up [1] (2 x [all])\nConf new (1:2-1 x)\n"
    assert transaction.of_apt(output) == {"old": None, "new": "1:2-1", "up": "2"}


def test_dnfs_plan_counts_a_replaced_package_as_removed():
    output = (
        "Dependencies resolved.\n=====\n Package Arch Version Repository Size\n=====\n"
        "Installing:\n a-very-long-name\n      x86_64 3:1.0-1.el9 cuda 6.0 k\n     replacing  old.name.x86_64 0.9-1\n"
        "Downgrading:\n libnccl x86_64 2.21.5-1+cuda12.4 cuda 6.0 k\n"
        "Removing dependent packages:\n user noarch 1-1 @System 0\n"
        "Skipping packages with broken dependencies:\n broken noarch 1-1 cuda 1 k\n"
        "\nTransaction Summary\n=====\nInstall  1 Package\n"
    )
    expected = {"a-very-long-name": "3:1.0-1.el9", "old.name": None, "libnccl": "2.21.5-1+cuda12.4", "user": None}
    assert transaction.of_dnf(output) == expected
