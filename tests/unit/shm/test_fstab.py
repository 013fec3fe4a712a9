import json
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import fstab

OTHERS = st.sampled_from([
    "UUID=3e6be9de / ext4 errors=remount-ro 0 1",
    "# tmpfs /dev/shm tmpfs size=1m 0 0",
    "\t#caf\udce9",
    "tmpfs /dev/shm2 tmpfs size=1m 0 0",
    "/dev/shm /srv/jail/shm none bind 0 0",
    "nas:/a\\040b /mnt/a\\040b nfs ro 0 0\r",
    "",
])  # fmt: skip
OURS = st.builds(
    lambda gap, point, options, end: gap.join(["none", point, "tmpfs", ",".join(options)]) + end,
    st.sampled_from([" ", "\t", "  \t"]),
    st.sampled_from(["/dev/shm", "/dev/shm/"]),
    st.lists(st.sampled_from(["defaults", "noexec", "size=64m", "size=1%", "mode=1777"]), min_size=1, unique=True),
    st.sampled_from(["", " 0 0", "\t0\t0 ", " 0 0\r", "\r"]),
)
FILES = st.builds(lambda lines, end: "\n".join(lines) + end, st.lists(OTHERS | OURS), st.sampled_from(["", "\n"]))


def resized(text):
    return fstab.with_option(fstab.with_tmpfs(text, "/dev/shm", ["rw"]), "/dev/shm", "size", "8g")


@given(FILES)
def test_an_edit_changes_only_the_size_and_twice_equals_once(text):
    edited = resized(text)
    assert fstab.entry(edited, "/dev/shm").option("size") == "8g"
    assert resized(edited) == edited
    for old, new in zip(text.removesuffix("\n").split("\n") if text else [], edited.split("\n"), strict=False):
        if old.startswith("none"):
            assert [each for each in old.split()[3].split(",") if "size" not in each] == [
                each for each in new.split()[3].split(",") if "size" not in each
            ]
            assert old.replace(old.split()[3], "") == new.replace(new.split()[3], "")
        else:
            assert new == old


@pytest.mark.skipif(not shutil.which("findmnt"), reason="needs util-linux")
@settings(max_examples=25)
@given(FILES)
def test_libmount_reads_the_new_size(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("fstab") / "fstab"
    path.write_bytes(resized(text).encode(errors="surrogateescape"))
    rows = json.loads(subprocess.check_output(["findmnt", "--fstab", "--json", "--tab-file", path]))["filesystems"]
    options = [row["options"].split(",") for row in rows if row["target"].rstrip("/") == "/dev/shm"]
    assert {option for each in options for option in each if "size" in option} == {"size=8g"}


def test_a_line_without_options_gets_them():
    assert resized("tmpfs /dev/shm tmpfs\n") == "tmpfs /dev/shm tmpfs size=8g\n"


@pytest.mark.parametrize(
    ("option", "expected"),
    [("4096", 4096), ("64k", 65536), ("2G", 2**31), ("25%", 250), ("0", 0), ("1.5g", None), ("8gb", None), ("", None)],
)
def test_sizes_are_read_as_tmpfs_reads_them(option, expected):
    assert fstab.tmpfs_bytes(option, memory=1000) == expected
