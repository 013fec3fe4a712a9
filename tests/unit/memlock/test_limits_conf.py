import ctypes.util
import grp
import json
import os
import pwd
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import limits_conf, pam
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import read as logins
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock.limits_conf import ANYONE, ROOT, Account
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.rlimit import Limit
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.size import UNLIMITED, Size
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from ansible_collections.nodemend.gpu.plugins.module_utils.system import host
from lab.testing import unavailable

RESEARCHER = Account("researcher", 1000, 1000, ("@hpc", "@:2000", "@staff", "@:1000"))
ACCOUNTS = (ANYONE, ROOT, RESEARCHER, Account("visitor", 1500, 2000, ("@hpc", "@:2000")))
DOMAINS = ("*", "root", "researcher", "@hpc", "@staff", "@:2000", "@1000:1999", "1000:", ":1500")


def kib(soft, hard=None):
    return Limit(Size(soft * 1024), Size((hard or soft) * 1024))


def gets(text, account=RESEARCHER, debian=False, strict=False):
    return limits_conf.resolve(limits_conf.parse("f", text, strict), account, kib(8192), debian).limit


def files(domains, values, ends=("\n",)):
    parts = (domains, [" soft ", "\thard\t", " - ", " SOFT "], ["memlock ", "MemLock\t"], values, ends)
    return st.lists(st.tuples(*map(st.sampled_from, parts)).map("".join), max_size=6).map("".join)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@hpc - memlock 64\n* - memlock 4096", kib(64)),
        ("researcher - memlock 64\n@hpc - memlock 4096", kib(64)),
        ("@hpc - memlock 64\n@staff - memlock 4096", kib(4096)),
        ("900:1100 - memlock 64\n@hpc - memlock 4096", kib(64)),
        ("@2000: - memlock 64", kib(8192)),
        ("@:2000 - memlock 64", kib(64)),
        ("* soft memlock unlimited", kib(8192)),
        ("researcher soft memlock 64\n* - memlock 4096", kib(64, 8192)),
        ("* - memlock 64G", kib(64)),
        ("* - memlock 64#4096", kib(64)),
        ("* - memlock lots\n* both memlock 64\n% - memlock 64\n* - nofile 64\n1:x - memlock 64", kib(8192)),
        ("* - memlock 64\n@hpc -", kib(8192)),
        ("* - memlock 64\n* -", kib(64)),
    ],
)
def test_lines_are_resolved_as_pam_limits_does(text, expected):
    assert gets(text) == expected


def test_only_debian_leaves_root_out_of_the_wildcard_and_of_groups():
    assert gets("* - memlock 64", ROOT) == kib(64)
    assert gets("* - memlock 64\n@root - memlock 32", ROOT, debian=True) == kib(8192)
    assert gets("root - memlock 64", ROOT, debian=True) == kib(64)


def test_a_carriage_return_spoils_unlimited_only_in_newer_pam():
    assert gets("* - memlock unlimited\r\n").soft == UNLIMITED
    assert gets("* - memlock unlimited\r\n", strict=True) == kib(8192)
    assert gets("* - memlock 64\r\n", strict=True) == kib(64)


@settings(max_examples=400)
@given(
    files(DOMAINS, ["0", "64", "4096", "9000", "unlimited"]),
    st.sampled_from([Size(4096 * 1024), UNLIMITED]),
    st.sampled_from([kib(64), kib(8192), Limit(Size(65536), UNLIMITED), Limit(UNLIMITED, UNLIMITED)]),
    st.booleans(),
)
def test_the_added_lines_raise_everyone_lower_nobody_and_settle(text, least, inherited, debian):
    def raised(text):
        return limits_conf.with_lines(
            text, limits_conf.raising(limits_conf.parse("f", text), least, [inherited], debian)
        )

    after = raised(text)
    assert after.startswith(text)
    for account in ACCOUNTS:
        old, new, again = (
            limits_conf.resolve(limits_conf.parse("f", each), account, inherited, debian).limit
            for each in (text, after, raised(after))
        )
        assert new.soft >= max(old.soft, least)
        assert new.hard >= old.hard
        assert again == new


def test_no_added_line_goes_above_the_ceiling():
    rules = limits_conf.parse("f", "* - memlock unlimited")
    assert limits_conf.raising(rules, kib(4096).soft, [kib(64)], ceiling=kib(8192).hard) == ["* hard memlock 8192"]


# Opens a session for each user in a child process. Only that child's limits change.
REAL_PAM = """
import ctypes, os, resource, sys
pam = ctypes.CDLL("libpam.so.0")
for user in sys.argv[2:]:
    if not os.fork():
        handle, conversation = ctypes.c_void_p(), (ctypes.c_void_p * 2)()
        assert not pam.pam_start_confdir(b"s", user.encode(), conversation, sys.argv[1].encode(), ctypes.byref(handle))
        pam.pam_open_session(handle, 0)
        print([each % 2**64 for each in resource.getrlimit(resource.RLIMIT_MEMLOCK)], flush=True)
        os._exit(0)
    os.wait()
"""


def local_account(name):
    user = pwd.getpwnam(name)
    groups = [(f"@:{gid}", f"@{grp.getgrgid(gid).gr_name}") for gid in os.getgrouplist(name, user.pw_gid)]
    return Account(name, user.pw_uid, user.pw_gid, [domain for pair in groups for domain in pair])


def test_the_real_pam_limits_agrees(tmp_path):
    if not ctypes.util.find_library("pam"):
        unavailable("this test needs libpam")
    (tmp_path / "s").write_text(f"session optional pam_limits.so conf={tmp_path}/limits\n")
    machine, accounts = Node(), [local_account(name) for name in ("root", "daemon", "nobody")]
    debian, strict = host.family(machine) == host.DEBIAN, logins.pam_is_from(machine, 6)

    def real(text):
        (tmp_path / "limits").write_bytes(text.encode())
        argv = [sys.executable, "-ISc", REAL_PAM, tmp_path, *(account.domain for account in accounts)]
        return [Limit(*map(Size, json.loads(line))) for line in subprocess.check_output(argv).splitlines()]

    # Without a hard limit of its own, pam_limits may ask for that of process 1, which this process may not set.
    base, inherited = "* hard memlock 60\n:0 hard memlock 60\n", real("")[0]
    domains = ["*", "root", "daemon", "@daemon", "@:1", "@1:9", "1:", ":65534", " *", "%", "#*"]

    @settings(max_examples=40)
    @given(files(domains, ["8", "16", "32G", "48 x", "+56", "x"], ["\n", "\r\n", " # note\n"]))
    def agrees(text):
        rules = limits_conf.parse("f", base + text, strict)
        assert real(base + text) == [limits_conf.resolve(rules, each, inherited, debian).limit for each in accounts]

    agrees()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("session required pam_limits.so", True),
        ("-Session\t[success=ok default=ignore]\t/lib64/security/pam_limits.so conf=/x\n", True),
        ("session required \\\n pam_limits.so\n", True),
        ("#session required pam_limits.so\n", False),
        ("auth required pam_limits.so\n", False),
        ("session required pam_limits.so\r\n", False),
    ],
)
def test_pam_limits_is_found_in_a_stack_as_libpam_finds_it(text, found):
    assert any(line.sets_limits for line in pam.sessions("f", text)) == found


STACK_LINES = [
    "#%PAM-1.0",
    "",
    "auth required pam_unix.so",
    "@include common",
    "session sufficient pam_x.so",
    "# \udce9",
]


@given(st.lists(st.sampled_from(STACK_LINES)).map("\n".join), st.booleans())
def test_adding_pam_limits_keeps_every_other_line_and_happens_once(text, first):
    after = pam.with_limits(text, first)
    assert pam.sessions("f", after)[0 if first else -1].sets_limits
    assert after.replace(f"{pam.LIMITS_LINE}\n", "").rstrip("\n") == text.rstrip("\n")
    assert pam.with_limits(after, first) == after
