"""Debian's real libnccl2 and a real wheel. The witness is the library itself, run as an ordinary user."""

import json
import shlex
import subprocess

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import nccl_conf
from lab import NodeSpec, host
from support import real_nccl
from support.real_nccl import DOWNLOADS

SITE = "/opt/envs/train/lib/python3.13/site-packages"
IN_WHEEL = f"{SITE}/{real_nccl.IN_WHEEL}"
RELEASE = """
import ctypes, sys
code = ctypes.c_int()
ctypes.CDLL(sys.argv[1]).ncclGetVersion(ctypes.byref(code))
print(code.value // 10000, code.value // 100 % 100, code.value % 100, sep=".")
"""
# NCCL copies nccl.conf into the environment when it starts, which needs no GPU.
ENVIRONMENT = """
import ctypes, itertools, json
ctypes.CDLL("libnccl.so.2").ncclGetUniqueId(ctypes.create_string_buffer(128))
entries = ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), "environ")
print(json.dumps([entry.decode() for entry in itertools.takewhile(bool, entries)]))
"""


def real_package(node):
    cached = DOWNLOADS / "libnccl2-debian13.deb"
    if not cached.exists():
        node.run("sed -i -E '/^(deb |Components:)/s/$/ contrib/' $(find /etc/apt/sources.list* -type f)")
        node.run("apt-get update && cd /var/tmp && apt-get download libnccl2", timeout=600)
        with cached.with_suffix(".part").open("wb") as file:
            subprocess.run([*node.ssh(), "cat /var/tmp/libnccl2_*.deb"], stdout=file, check=True)
        cached.with_suffix(".part").rename(cached)
    return cached


@pytest.fixture(scope="module")
def lab(start_module_lab):
    lab = start_module_lab(NodeSpec("gpu01", image="debian13"))
    node = lab["gpu01"]
    DOWNLOADS.mkdir(parents=True, exist_ok=True)
    with host.building("real-nccl"):
        node.put("/var/tmp/nccl.deb", real_package(node).read_bytes())
        node.put("/var/tmp/nccl.whl", real_nccl.wheel().read_bytes())
    node.run(f"dpkg --install /var/tmp/nccl.deb && python3 -m zipfile --extract /var/tmp/nccl.whl {SITE}")
    return lab


def release(node, library):
    return node.output(f"python3 -c {shlex.quote(RELEASE)} {library}", user="researcher")


def check(lab, *variables):
    options = [word for variable in variables for word in ("-e", variable)]
    (report,) = lab.nodemend("check", "--only", "nccl", "--format", "json", *options).json()["nodes"]
    return {finding["id"]: finding for finding in report["findings"]}, report["facts"]


def test_the_package_and_the_wheel_are_identified(lab):
    node = lab["gpu01"]
    system, wheel = release(node, "libnccl.so.2"), release(node, IN_WHEEL)
    findings, facts = check(lab, f"nccl_version={system}", "nccl_environments=/opt/envs/*")

    assert (facts["nccl"], facts["nccl_environments"]) == (system, wheel)
    packaged, private = findings["nccl.copies"]["evidence"]
    assert f"libnccl.so.{system}: NCCL {system}, from the package libnccl2" in packaged
    assert private.startswith(f"{IN_WHEEL}: NCCL {wheel}+cuda11, from the wheel nvidia-nccl-cu11")
    assert findings["nccl.copies"]["status"] == "warn"
    assert "installed but not held" in findings["nccl.pin"]["summary"]


def test_a_bare_copy_ahead_of_the_package_is_identified_by_its_bytes(lab):
    node = lab["gpu01"]
    system = release(node, "libnccl.so.2")
    node.run(f"ln {IN_WHEEL} /usr/local/lib/ && ldconfig")
    try:
        findings, facts = check(lab, f"nccl_version={system}")
        assert facts["nccl"] == release(node, "libnccl.so.2") != system
        assert findings["nccl.copies"]["status"] == "fault"
    finally:
        node.run("rm /usr/local/lib/libnccl.so.2 && ldconfig")


def test_nccl_conf_is_read_as_nccl_reads_it(lab):
    text = (
        'export NCCL_A=1\nNCCL_B="two"\nNCCL_C=3 # three\n NCCL_D=4\nNCCL_E = 5\nNCCL_F==eth0\nNCCL_F=late\n'
        "NCCL_G=7\r\nNCCL_H\nNCCL_I=$HOME\n\ufeffNCCL_J=10\nNCCL_K=\nNCCL_L=last"
    )
    lab["gpu01"].put(nccl_conf.PATH, text)
    seen = json.loads(lab["gpu01"].output(f"python3 -c {shlex.quote(ENVIRONMENT)}", user="researcher"))
    ours = [f"{each.name}={each.value}" for each in nccl_conf.effective(text).values()]
    assert [entry for entry in seen if "NCCL_" in entry] == ours
