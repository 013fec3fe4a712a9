"""The child process, against this machine's real dynamic loader."""

import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Node
from ansible_collections.nodemend.gpu.plugins.module_utils.system import verbs


@pytest.fixture
def job(tmp_path):
    node = Node(timeout=30)
    node.environ = {**os.environ, "SLURM_STEP_ID": "0", "LD_LIBRARY_PATH": str(tmp_path)}
    return node


def test_a_damaged_library_on_the_jobs_path_is_reported_in_the_loaders_words(job, tmp_path):
    for name in ("libibverbs.so", "libibverbs.so.1"):
        (tmp_path / name).write_text("truncated")
    library = verbs.library(job)
    assert library.path is None
    assert f"{tmp_path}/libibverbs.so.1" in library.error


def test_a_load_that_hangs_times_out(job, tmp_path, hang):
    os.mkfifo(tmp_path / "libibverbs.so")
    hang.commands()
    with pytest.raises(CannotLook, match=r"libibverbs.*did not answer"):
        verbs.library(job)
