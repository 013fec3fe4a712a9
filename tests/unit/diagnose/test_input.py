import bz2
import gzip
import json
import lzma
import os
import random
import tracemalloc

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nodemend.diagnose import diagnose, render, sieve, sources
from nodemend.errors import BadInput

FAILURE = b"%s:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"
STAMP = "2026-03-03T10:00:00.000000001Z"


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def prefixed(prefix):
    return each_line(lambda line: prefix + line)


def docker_json(line):
    record = json.dumps(
        {"log": f"{line}\n".replace("WARN ", "\x1b[31mWARN\x1b[0m "), "stream": "stdout", "time": STAMP}
    )
    return record.replace("<", "\\u003c").replace(">", "\\u003e")


FORMS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "zstd frames": lambda text: zstandard.compress(text[:99].encode()) + zstandard.compress(text[99:].encode()),
    "srun": prefixed(" 3: "),
    "mpirun": prefixed("[1,0]<stdout>:"),
    "torchrun": prefixed("[default0]:[rank0]: "),
    "ray": prefixed("\x1b[36m(Worker pid=12, ip=192.0.2.1)\x1b[0m "),
    "compose": prefixed("trainer-1  | "),
    "kubectl": prefixed(f"[pod/trainer-0/main] {STAMP} "),
    "journald": prefixed("Mar 03 10:00:00 collector python[12]: "),
    "cri": prefixed(f"{STAMP} stdout F "),
    "docker json": each_line(docker_json),
    "journald json": each_line(lambda line: json.dumps({"MESSAGE": line, "_PID": "12"})),
    "colours": each_line(lambda line: line.replace(" ", "\x1b[1;31m \x1b[0m")),
    "progress bars": prefixed(" 10%|\u2588  | 1/10\r"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "invalid bytes": lambda text: b"\x80\xfe " + text.encode().replace(b"\n", b" \xff\n"),
    "typographic": lambda text: text.replace(" '", " \u2018").replace("'", "\u2019").replace(" ", "\xa0").encode(),
    "windows-1252": lambda text: text.replace(" '", " \u2018").replace("'", "\u2019").encode("cp1252"),
    "a hole from a crash": lambda text: bytes(70_000) + text.encode(),
}


def answer(diagnosis):
    causes = [
        (cause.area, cause.confidence, cause.summary, cause.hosts, cause.next, [each.line for each in cause.evidence])
        for cause in diagnosis.causes
    ]
    return causes, [note.signature for note in diagnosis.harmless], diagnosis.seen


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_logs_answer(logs, diagnosed, form):
    for log in ("memlock-slurm", "iommu-hang", "nccl-2.4.2"):
        text = (logs / f"{log}.log").read_text()
        assert answer(diagnosed(FORMS[form](text))) == answer(diagnosed(text))


def test_a_message_split_over_cri_records_is_joined(diagnosed):
    line = (FAILURE % b"gpu03").decode()
    log = f"{STAMP} stdout P {line[:55]}\n{STAMP} stderr F other\n{STAMP} stdout F {line[55:]}"
    (evidence,) = diagnosed(log).causes[0].evidence
    assert (evidence.line, evidence.text) == (1, line.strip())


def test_a_message_split_over_docker_records_is_joined(diagnosed):
    line = (FAILURE % b"gpu03").decode()
    log = "".join(json.dumps({"log": part, "stream": "stdout"}) + "\n" for part in (line[:55], line[55:]))
    (evidence,) = diagnosed(log).causes[0].evidence
    assert (evidence.line, evidence.text) == (1, line.strip())


def test_a_directory_is_read_whole_and_its_junk_stops_nothing(tmp_path):
    (tmp_path / "ranks").mkdir()
    (tmp_path / "ranks/3.log.gz").write_bytes(gzip.compress(FAILURE % b"gpu03"))
    (tmp_path / "checkpoint").write_bytes(random.Random(0).randbytes(4000))
    (tmp_path / "job.err").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    diagnosis = diagnose([str(tmp_path), str(tmp_path / "ranks"), str(tmp_path / "gone")])
    assert diagnosis.causes[0].hosts == ["gpu03"]
    assert diagnosis.seen.files == 1
    reasons = ["a binary file, not a log", "the file is empty", "No such file or directory"]
    assert [item.reason for item in diagnosis.skipped] == reasons


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (bytes(500), "binary"),
        (b"\x7fELF\2\1\1" * 9, "binary"),
        (b"\x1f\x8b?", "damaged"),
    ],
)
def test_nothing_to_read_is_bad_input(diagnosed, content, reason):
    with pytest.raises(BadInput, match=f"job0.log: .*{reason}"):
        diagnosed(content)


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstandard.compress])
def test_a_truncated_archive_gives_what_it_holds_and_says_so(diagnosed, compress):
    log = FAILURE % b"gpu03" + random.Random(0).randbytes(150_000).hex("\n", 40).encode()
    diagnosis = diagnosed(compress(log)[:-2000])
    assert diagnosis.causes[0].area == "memlock"
    assert "cut short" in diagnosis.skipped[0].reason


@pytest.mark.parametrize("filler", [b"x", b"x\n"])
def test_a_message_across_a_chunk_boundary_is_found(diagnosed, filler):
    for offset in (3, 55, 80):
        before = filler * ((sources.CHUNK - offset) // len(filler))
        (cause,) = diagnosed(before + b" " + (FAILURE % b"gpu03").strip() + b" " + filler * sources.CHUNK).causes
        assert (cause.hosts, cause.evidence[0].line) == (["gpu03"], before.count(b"\n") + 1)
        assert len(cause.evidence[0].text) < 600


def test_short_cuts_in_a_long_log_lose_no_host_and_no_failure(logs, diagnosed, monkeypatch):
    monkeypatch.setattr(sieve, "THOROUGH_LINES", 50)
    monkeypatch.setattr(sources, "CHUNK", 20_000)
    healthy = (logs / "h200/healthy-two-ranks-socket.log").read_bytes()
    repeats = (healthy + FAILURE % b"gpu01") * 30
    diagnosis = diagnosed(repeats + FAILURE % b"gpu09" + repeats + healthy.replace(b"gpu01", b"gpu02") * 6)
    assert diagnosis.causes[0].hosts == ["gpu01", "gpu09"]
    assert diagnosis.causes[0].evidence[1].line == repeats.count(b"\n") + 1
    assert [(host.name, host.ranks) for host in diagnosis.seen.hosts] == [("gpu01", 2), ("gpu02", 2), ("gpu09", 1)]


def test_an_endless_line_is_never_held_whole(tmp_path):
    path = tmp_path / "line.zst"
    path.write_bytes(zstandard.compress(b"x" * sources.CHUNK) * 40 + zstandard.compress(b" " + FAILURE % b"gpu03"))
    tracemalloc.start()
    try:
        assert diagnose([str(path)]).causes[0].hosts == ["gpu03"]
        assert tracemalloc.get_traced_memory()[1] < 20 * sources.CHUNK
    finally:
        tracemalloc.stop()


PIECES = [
    FAILURE % b"g",
    b"NCCL WARN ",
    b'{"log":',
    b'"',
    b"}",
    b"\x1b[",
    b"\n",
    b"\r",
    b"\xff",
    b"\\ud800",
    b"Error: ",
]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4)))
def test_any_bytes_render_as_plain_text(diagnosed, pieces):
    diagnosis = diagnosed(b"".join(pieces), "a second file\n")
    assert render.as_markdown(diagnosis).encode().translate(None, sources.CONTROL_BYTES + b"\x1b\r") == (
        render.as_markdown(diagnosis).encode()
    )


def test_of_two_ranks_on_one_line_the_one_that_failed_is_named(diagnosed):
    assert diagnosed(b"gpu01:1:1 [0] NCCL INFO Trees [0] " + FAILURE % b"gpu03").causes[0].hosts == ["gpu03"]
