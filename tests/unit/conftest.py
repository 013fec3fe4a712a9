import pytest
from hypothesis import settings

from support.fake_node import FakeNode

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def node(tmp_path):
    return FakeNode(tmp_path / "node")
