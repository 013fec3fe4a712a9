import functools
from pathlib import Path

import pytest

from nodemend.diagnose import catalogue, diagnose

read_once = functools.cache(catalogue.read)


@pytest.fixture(autouse=True)
def built_in_catalogue_only(monkeypatch, tmp_path):
    monkeypatch.setattr(catalogue, "SITE", tmp_path / "no-site")
    monkeypatch.setattr(catalogue, "read", read_once)
    monkeypatch.delenv("NODEMEND_SIGNATURES", raising=False)


@pytest.fixture(scope="session")
def logs():
    return Path(__file__).parents[2] / "fixtures/logs"


@pytest.fixture
def diagnosed(tmp_path):
    """Diagnoses each argument, text or bytes, as a file of the same job."""

    def run(*contents):
        paths = [tmp_path / f"job{number}.log" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return diagnose([str(path) for path in paths])

    return run
