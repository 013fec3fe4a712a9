"""Generated input for the spine's parsers."""

import os
import re
import subprocess
import tempfile

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import nccl_release
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import dropin, slurm_node
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.text import printable, redacted
from ansible_collections.nodemend.gpu.plugins.module_utils.node import decode
from ansible_collections.nodemend.gpu.plugins.module_utils.system import limits
from lab.testing import require_programs
from support.fake_node import FakeNode

UNITS = "/etc/systemd/system"
VALUES = ("64K", "1M:2M", "infinity", "8192", "1G 512M", "unlimited", "64g", "2M:1M", "4M # why", "3M:infinity")
LINES = st.one_of(
    st.builds("{}LimitMEMLOCK{}={}{}".format, *[st.sampled_from(["", " ", "\t"])] * 3, st.sampled_from(VALUES)),
    st.sampled_from(
        [
            "[Service]",
            "[Service]",
            "[Unit]",
            "",
            "# LimitMEMLOCK=1K",
            "; x \\",
            "LimitMEMLOCK=\\",
            "16K",
            "limitmemlock=2K",
        ]
    ),
)
FILES = st.builds(
    lambda lines, newline, final: newline.join(["[Service]", *lines]) + newline * final,
    st.lists(LINES, max_size=5),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
NAMES = st.sampled_from(
    [
        "x.service.d/10-a.conf",
        "x.service.d/override.conf",
        "x.service.d/Z.conf",
        "x.service.d/z.bak",
        "service.d/m.conf",
    ]
)


@given(st.dictionaries(NAMES, FILES, max_size=3))
def test_a_units_limit_is_the_one_that_systemd_reads(drop_ins):
    require_programs("systemd-analyze")
    with tempfile.TemporaryDirectory() as root:
        node = FakeNode(root)
        node.put(f"{UNITS}/x.service", "[Service]\nExecStart=/bin/true\nLimitMEMLOCK=5K\n")
        for name, text in drop_ins.items():
            node.put(f"{UNITS}/{name}", text)
        environment = {**os.environ, "SYSTEMD_UNIT_PATH": root + UNITS, "SYSTEMD_LOG_LEVEL": "debug"}
        verify = ["systemd-analyze", "verify", "--man=no", "--generators=no", "x.service"]
        dump = subprocess.run(verify, env=environment, capture_output=True, text=True, cwd=root).stdout
        theirs = [int(re.search(rf"LimitMEMLOCK{half}: (\d+)", dump)[1]) for half in ("Soft", "")]
        assert [size.bytes for size in limits.on_disk(node, "x").limit] == theirs


@given(st.lists(st.text("az09-_.~Z", min_size=1, max_size=8).map("{}.conf".format), max_size=4))
def test_our_drop_in_wins_against_any_others_and_is_found_again(others):
    name = dropin.last_name(others, "memlock")
    assert name == max([*others, name])
    assert dropin.last_name([*others, name], "memlock") == name


@given(st.binary().map(decode) | st.text())
def test_any_text_can_be_shown(text):
    assert not re.search(rb"[\x00-\x08\x0b-\x1f\x7f]", redacted(text).encode())
    assert printable(redacted(text)) == redacted(text)


@given(st.text("ab =[]@:+", min_size=1).map(str.strip).filter(bool))
def test_a_drain_reason_is_read_whole_whatever_it_holds(reason):
    state = slurm_node.parse("n", f"NodeName=n\n   State=MIXED+DRAIN Weight=1\n   Reason={reason} [root@2026-01-01]\n")
    assert (state.reason, state.theirs, state.busy) == (reason, True, True)


@given(st.tuples(*[st.integers(0, 99)] * 3), st.sampled_from(["", "-1", "-1+cuda12.4"]))
def test_an_nccl_release_survives_its_spelling(release, suffix):
    assert nccl_release.parse(".".join(map(str, release)) + suffix).release == release
