"""docs/examples/site_checks.yml under a real shell, with stand-ins for the programs that it asks."""

from pathlib import Path

import pytest
import yaml

EXAMPLES = yaml.safe_load((Path(__file__).parents[3] / "docs/examples/site_checks.yml").read_text())
DF = "echo Filesystem 1024-blocks Used Available Capacity Mounted on; echo /dev/sda1 99999999 1 {} 1% /tmp"
# A stand-in for dcgmi, after dcgmi/Diag.cpp and Command.cpp of DCGM 4.6. It prints everything on standard output, and
# exits with a negative dcgmReturn_t: NVVS_ERROR is -30, NVVS_ISOLATE_ERROR -51 and CONNECTION_NOT_VALID -21.
DCGMI = """[ "$*" = "diag -r 2" ] || exit 254
cat <<END
Successfully ran diagnostic for group.
+---------------------------+------------------------------------------------+
| Diagnostic                | Result                                         |
+===========================+================================================+
| memory                    | {}                                           |
+---------------------------+------------------------------------------------+
END
exit $((256 + {} & 255))"""
NO_HOST_ENGINE = "echo 'Error: unable to establish a connection to the specified host: localhost'; exit $((256 - 21))"


@pytest.mark.parametrize(
    ("name", "stand_ins", "status", "evidence"),
    [
        ("scratch", {"mountpoint": "true", "stat": "echo nfs answers"}, "ok", "nfs answers"),
        ("scratch", {"mountpoint": "echo $1 is not a mountpoint; exit 32"}, "fault", "/scratch is not a mountpoint"),
        ("scratch", {"mountpoint": "true", "stat": "echo Stale file handle >&2; exit 1"}, "fault", "Stale file"),
        ("tmp_space", {"df": DF.format(10 << 20)}, "ok", "/tmp has 10 GiB free"),
        ("tmp_space", {"df": DF.format((10 << 20) - 1)}, "warn", "/tmp has 9 GiB free"),
        ("tmp_space", {"df": "echo df: /tmp: Input/output error >&2; exit 1"}, "unknown", "Input/output error"),
        ("clock", {"timedatectl": "echo yes"}, "ok", ""),
        ("clock", {"timedatectl": "echo no"}, "fault", ""),
        ("clock", {"timedatectl": "echo Failed to connect to bus >&2; exit 1"}, "unknown", "Failed to connect"),
        ("dcgm", {"dcgmi": DCGMI.format("Pass", 0)}, "ok", "Pass"),
        ("dcgm", {"dcgmi": DCGMI.format("Fail", -30)}, "fault", "Fail"),
        ("dcgm", {"dcgmi": DCGMI.format("Fail", -51)}, "fault", "Fail"),
        ("dcgm", {"dcgmi": NO_HOST_ENGINE}, "unknown", "unable to establish a connection"),
    ],
)
def test_each_example_tells_sound_from_broken_from_unseen(node, name, stand_ins, status, evidence):
    for program, script in stand_ins.items():
        node.stand_in(program, script)
    found = node.finding(f"site.{name}", **EXAMPLES, nodemend_prove=True)
    assert str(found.status) == status
    assert evidence in "\n".join(found.evidence)


def test_the_free_space_is_read_from_a_real_df(node):
    found = node.finding("site.tmp_space", **EXAMPLES)
    assert (str(found.status) in ("ok", "warn"), found.evidence[0].split()[2].isdigit()) == (True, True)


def test_an_ordinary_check_leaves_the_gpus_alone(node):
    node.stand_in("dcgmi", "touch $WORK/loaded")
    assert (str(node.finding("site.dcgm", **EXAMPLES).status), (node.work / "loaded").exists()) == ("skipped", False)
