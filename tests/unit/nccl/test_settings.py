import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.nccl import repair as nccl
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import nccl_conf
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.nccl_conf import PATH

NAMES = st.sampled_from(["NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_PROTO"])
LINES = st.tuples(
    st.sampled_from(["", "", "export ", " ", "#", "\ufeff"]),
    NAMES,
    st.sampled_from(["=", "=", " = ", "==", ""]),
    st.text("aW1\"' #\r\x0c\udcff", max_size=4),
).map("".join)
TEXTS = st.lists(LINES | st.just(""), max_size=8).map("\n".join)
WANTED = st.dictionaries(NAMES, st.none() | st.sampled_from(["WARN", "=eth0", "^LL128", ""]))


@given(TEXTS, WANTED)
def test_an_edit_takes_effect_once_and_keeps_every_other_line(text, wanted):
    edited = nccl_conf.edit(text, wanted)
    assert not nccl_conf.unmet(edited, wanted)
    assert nccl_conf.edit(edited, wanted) == edited

    def others(text):
        return [line for line in text.split("\n") if line and (line[0] == "#" or not any(n in line for n in wanted))]

    assert others(edited) == others(text)
    untouched = [name for name in nccl_conf.effective(text) if not any(each in name for each in wanted)]
    assert all(nccl_conf.effective(edited)[name].value == nccl_conf.effective(text)[name].value for name in untouched)


@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        ('NCCL_DEBUG="INFO"\n', 1, "quotes"),
        ("export NCCL_DEBUG=INFO\n", 1, "`export`"),
        ("NCCL_DEBUG=WARN\nNCCL_DEBUG=INFO\n", 2, "line 1 sets it first"),
        ("NCCL_DEBUG = INFO", 1, "white space becomes part of the name"),
        ("\tNCCL_DEBUG=INFO", 1, "white space becomes part of the name"),
        ("NCCL_SOCKET_IFNAME=eth0 ", 1, "white space becomes part of the value"),
        ("NCCL_SOCKET_IFNAME=eth0 # fast", 1, "comment"),
        ("# site\r\nNCCL_SOCKET_IFNAME=eth0\r\n", 2, "carriage return"),
        ("\ufeffNCCL_DEBUG=INFO", 1, "byte order mark"),
        ("NCCL_DEBUG_FILE=$HOME/nccl.log", 1, "nothing is expanded"),
        ("NCCL_DEBUG: INFO", 1, "not NAME=VALUE"),
        ("NCCL_IB_HCA=" + "mlx5_0," * 200, 1, "cut after"),
    ],
)
def test_a_line_that_nccl_misreads_is_reported_with_its_number(node, text, line, why):
    node.put(PATH, text)
    finding = node.finding("nccl.conf_file")
    (evidence,) = finding.evidence
    assert (finding.status, evidence.split()[0]) == (Status.WARN, f"{PATH}:{line}")
    assert why in evidence


def test_lines_that_only_look_odd_are_fine(node):
    node.put(PATH, '#NCCL_A="1"\n  # x=y\n\nNCCL_IB_HCA=^=mlx5_0:1\nNCCL_DEBUG_FILE=/tmp/%h#%p\nNCCL_B=1\nNCCL_B=1\n')
    assert node.finding("nccl.conf_file").status is Status.OK


def test_a_file_that_users_cannot_read_sets_nothing_for_them(node):
    node.put(PATH, "NCCL_DEBUG=WARN\n", mode=0o600)
    assert node.finding("nccl.conf_file").status is Status.WARN
    assert node.finding("nccl.settings", nccl_settings={"NCCL_DEBUG": "WARN"}).status is Status.FAULT


def test_a_correction_further_down_does_not_count_and_is_moved_up(node):
    node.put(PATH, "NCCL_IB_TIMEOUT=14\nNCCL_DEBUG=INFO\nNCCL_IB_TIMEOUT=22")
    wanted = {"NCCL_IB_TIMEOUT": 22}
    finding = node.finding("nccl.settings", nccl_settings=wanted)
    assert (finding.status, finding.evidence) == (Status.FAULT, (f"{PATH}:1 NCCL_IB_TIMEOUT=14",))
    with node.writer() as writer:
        nccl.configure(writer, wanted)
    assert node.read(PATH) == "NCCL_IB_TIMEOUT=22\nNCCL_DEBUG=INFO\n"
    assert node.finding("nccl.settings", nccl_settings=wanted).status is Status.OK


def test_removing_a_setting_creates_no_file(node):
    with node.writer() as writer:
        nccl.configure(writer, {"NCCL_DEBUG": None})
    assert not node.exists(PATH)
