"""The interface that nodemend predicts, against the one that real NCCL takes. No GPU is needed.

NCCL_LIBRARY names another libnccl.so.2 to try. Newer ones are too large to fetch on every run.
"""

import os
import re
import subprocess
import sys

import pytest

from support import real_nccl

ASK_BOTH = """
import ctypes, os
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.network import interfaces

nccl, version = ctypes.CDLL(os.environ["NCCL_LIBRARY"]), ctypes.c_int()
nccl.ncclGetVersion(ctypes.byref(version))
wanted, family = map(os.environ.get, ("NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY"))
found = interfaces.chosen(Node(timeout=60), wanted, family, version.value < 22800)
print("predicted", found[0].name if found else "none", flush=True)
nccl.ncclGetUniqueId(ctypes.create_string_buffer(128))
ctypes.CDLL(None).fflush(None)
os._exit(0)
"""
HOST = "docker0 virbr0 eno1 eno10"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return os.environ.get("NCCL_LIBRARY") or real_nccl.library(tmp_path_factory.mktemp("nccl"))


def namespace(names):
    """Commands that make the interfaces. A name that ends in `!` has no link, and one with `6` only IPv6."""
    yield "ip link set lo up"
    for index, word in enumerate(names.split()):
        name = word.rstrip("!")
        address = f"2001:db8:{index}::1/64 nodad" if name.endswith("6") else f"10.0.{index}.1/24"
        yield f"ip link add {name} type veth peer name peer{index}"
        for end in (name, f"peer{index}"):
            yield f"ip link set {end} addrgenmode none"
        yield f"ip address add {address} dev {name}"
        if name == word:
            yield f"ip link set peer{index} up && ip link set {name} up"
            yield f"until ip link show {name} | grep -q 'state UP'; do sleep 0.1; done"


@pytest.mark.parametrize(
    ("names", "settings"),
    [
        *((names, {}) for names in (HOST, f"{HOST} ib0", "eno1 ib0!", "virbr0 docker0", "virbr0", "", "eno6 eno1")),
        ("eno1 eno6", {"NCCL_SOCKET_FAMILY": "AF_INET6"}),
        ("eno1! eno2", {"NCCL_SOCKET_IFNAME": "eno1"}),
        *(
            (HOST, {"NCCL_SOCKET_IFNAME": value})
            for value in ("eno10,eno", "=eno", "=eno10", "^lo,docker", "^=lo,docker", "=^lo", "ib, eno", '"eno"', "^=")
        ),
    ],
)
def test_the_prediction_is_what_nccl_chooses(library, names, settings):
    script = "\n".join((*namespace(names), 'exec "$@"'))
    environ = {**os.environ, "NCCL_LIBRARY": library, "NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "ALL", **settings}
    unshare = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    argv = [*unshare, "sh", "-ec", script, "-", sys.executable, "-c", ASK_BOTH]
    output = subprocess.run(argv, env=environ, capture_output=True, text=True, timeout=120, check=True).stdout

    chosen = re.search(r"Bootstrap ?: (?:Using (\w+):|no socket interface found)", output)
    assert chosen, output
    assert f"predicted {chosen[1] or 'none'}\n" in output
