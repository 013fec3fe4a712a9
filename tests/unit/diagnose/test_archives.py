"""A failing log is found however it is packed, and one that cannot be read never gives an all-clear."""

import bz2
import gzip
import io
import lzma
import os
import random
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nodemend.diagnose import diagnose, render

FAILURE = b"gpu03:7:7 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory\n"
HEALTHY = b"step 1 loss 0.5\n"
NOISE = random.Random(0).randbytes(4000)


def zipped(*contents, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"logs/{number}", content)
    return data.getvalue()


def tarred(*contents):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for number, content in enumerate(contents):
            entry = tarfile.TarInfo(f"logs/{number}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


PACKED = {
    "bzip2 -1": (bz2.compress(FAILURE, 1), ""),
    "pbzip2": (bz2.compress(HEALTHY, 5) + bz2.compress(FAILURE, 5), ""),
    "lzma": (lzma.compress(FAILURE, lzma.FORMAT_ALONE), ""),
    "gzip twice": (gzip.compress(gzip.compress(FAILURE)), ""),
    "zip": (zipped(HEALTHY, FAILURE), "/logs/1"),
    "rotated logs in a tar.gz": (gzip.compress(tarred(HEALTHY, gzip.compress(FAILURE))), "/logs/1"),
    "zip in a tar": (tarred(zipped(FAILURE)), "/logs/0/logs/0"),
}


@pytest.mark.parametrize("form", PACKED)
def test_a_packed_log_is_read(diagnosed, form):
    content, member = PACKED[form]
    diagnosis = diagnosed(HEALTHY, content)
    (evidence,) = diagnosis.causes[0].evidence
    assert evidence.file.endswith(f"job1.log{member}")
    assert (diagnosis.exit_code, diagnosis.skipped) == (1, [])


UNREADABLE = {
    "unknown packing": NOISE,
    "lz4": b"\x04\x22\x4d\x18" + HEALTHY * 9,
    "zeroed by a crash": bytes(4096),
    "zip without its end": zipped(HEALTHY, FAILURE)[:-30],
    "zip whose first entry swallows the next": re.sub(
        rb"(?s)(PK\x01\x02.{28})\0", lambda found: found[1] + b"\xff", zipped(HEALTHY, FAILURE), count=1
    ),
    "zip with another method": zipped(FAILURE, method=zipfile.ZIP_LZMA),
    "tar cut between two files": tarred(HEALTHY, FAILURE)[:1024],
    "two tars in a row": tarred(HEALTHY) + tarred(FAILURE),
    "damaged second stream": bz2.compress(HEALTHY) + b"?" + bz2.compress(FAILURE),
}


@pytest.mark.parametrize("form", UNREADABLE)
def test_a_log_that_cannot_be_read_is_no_all_clear(diagnosed, form):
    diagnosis = diagnosed(HEALTHY, UNREADABLE[form])
    assert diagnosis.exit_code == 3
    for text in (render.as_table(diagnosis), render.as_markdown(diagnosis)):
        assert "not every log could be read" in text
        assert "job1.log" in text


@settings(max_examples=40, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(sorted(PACKED)), st.data())
def test_a_packed_log_that_is_cut_short_is_no_all_clear(diagnosed, form, data):
    content = PACKED[form][0]
    length = data.draw(st.integers(300 if form == "zip in a tar" else 10, len(content) - 1))
    between_streams = content[length:].startswith(b"BZh")
    assert diagnosed(HEALTHY, content[:length]).exit_code in (1, 3) or between_streams


def test_checkpoints_beside_a_log_are_no_loss_but_a_link_that_is_not_followed_is(tmp_path):
    job = tmp_path / "job"
    job.mkdir()
    for name, content in {"job.out": HEALTHY, "model.pt": zipped(NOISE), "a.safetensors": NOISE}.items():
        (job / name).write_bytes(content)
    (job / "best.pth.tar").write_bytes(zipped(NOISE))
    os.truncate(job / "model.pt", 70 << 30)
    assert diagnose([str(job)]).exit_code == 0
    for target in (tmp_path / "unmounted/rank3.log", tmp_path):
        (job / "link").symlink_to(target)
        assert diagnose([str(job)]).exit_code == 3
        (job / "link").unlink()


def nodemend(*args, **options):
    return subprocess.run([sys.executable, "-m", "nodemend", *args], capture_output=True, timeout=120, **options)


def test_a_zip_file_may_come_through_a_pipe():
    assert nodemend("diagnose", "-", input=zipped(FAILURE)).returncode == 1


@pytest.mark.parametrize("logs", [["cut.gz"], ["healthy", "missing"]])
def test_a_repair_from_a_log_that_was_not_all_read_is_no_all_clear(tmp_path, logs):
    (tmp_path / "healthy").write_bytes(HEALTHY)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(HEALTHY * 99)[:-4])
    (tmp_path / "hosts.ini").write_text("gpu01 ansible_connection=local\n")
    done = nodemend("repair", "--dry-run", "-i", "hosts.ini", *(f"--from-log={log}" for log in logs), cwd=tmp_path)
    assert done.returncode == 3, done.stderr
