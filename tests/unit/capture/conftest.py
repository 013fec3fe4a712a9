import pytest

from support import captures, machines
from support.fake_node import FakeNode


@pytest.fixture(scope="session")
def hgx_capture(tmp_path_factory):
    """The file of a healthy 8-GPU host called gpu01."""
    node = FakeNode(tmp_path_factory.mktemp("hgx"))
    machines.hgx_host(node)
    return captures.text_of(node)
