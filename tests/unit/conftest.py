import pytest
from hypothesis import settings

from support.fake_node import FakeNode
from support.hangs import Hangs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def node(tmp_path):
    return FakeNode(tmp_path / "node")


@pytest.fixture
def hang(monkeypatch):
    hangs = Hangs(monkeypatch)
    yield hangs
    hangs.end()
