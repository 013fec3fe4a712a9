import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import ld_cache
from ansible_collections.nodemend.gpu.plugins.module_utils.system import loader
from lab.testing import require_programs
from support.packages import ldconfig

SONAME = "libcuda.so.1"


@pytest.mark.parametrize("layout", ["new", "compat"])
def test_the_cache_is_read_as_ldconfig_prints_it(tmp_path, layout):
    require_programs("/sbin/ldconfig")
    cache = tmp_path / "cache"
    subprocess.run(["/sbin/ldconfig", "-X", "-i", "-c", layout, "-C", cache], check=True, capture_output=True)
    printed = subprocess.run(["/sbin/ldconfig", "-p", "-C", cache], check=True, capture_output=True, text=True).stdout
    for soname in ("libc.so.6", "libm.so.6", "libc.so"):
        expected = re.findall(rf"^\t{re.escape(soname)} .* => (.*)$", printed, re.MULTILINE)
        assert [entry.path for entry in ld_cache.lookup(cache.read_bytes(), soname)] == expected
    assert ld_cache.lookup(cache.read_bytes(), "libc.so.6")


@given(st.integers(0, 200), st.binary(max_size=80))
def test_a_damaged_cache_is_an_empty_one(length, noise):
    require_programs("/sbin/ldconfig")
    assert ld_cache.lookup(Path(loader.CACHE).read_bytes()[:length] + noise, SONAME) == []


def test_the_variable_comes_before_the_cache_and_the_cache_before_the_defaults(node):
    for directory in ("/usr/lib64", "/cached", "/first", "/second"):
        node.put(f"{directory}/{SONAME}")
    node.symlink("/lib64", "usr/lib64")
    ldconfig(node, f"/gone/{SONAME}", f"/cached/{SONAME}")
    node.environ = {"LD_LIBRARY_PATH": "/absent::/first;/second/"}
    assert [(each.real, each.origin) for each in loader.candidates(node, SONAME)] == [
        (f"/first/{SONAME}", loader.ENVIRONMENT),
        (f"/second/{SONAME}", loader.ENVIRONMENT),
        (f"/cached/{SONAME}", loader.CACHE),
        (f"/usr/lib64/{SONAME}", loader.DEFAULT),
    ]


def test_a_library_for_another_machine_is_passed_over(node):
    node.put(f"/i386/{SONAME}", b"\x7fELF\x01" + bytes(13) + b"\x03\0")
    node.put(f"/amd64/{SONAME}", b"\x7fELF\x02" + bytes(13) + b"\x3e\0")
    node.environ = {"LD_LIBRARY_PATH": "/i386:/amd64"}
    assert loader.resolve(node, SONAME).path == f"/amd64/{SONAME}"
