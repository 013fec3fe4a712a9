import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.node.image import ImageNode
from support.fake_node import FakeNode
from support.images import IMAGE


@pytest.fixture
def tree(node, monkeypatch):
    """An image on `node`. Its programs are the fake node's table of commands."""
    tree = FakeNode(node.locate(IMAGE))
    tree.mkdir("/usr/sbin")
    monkeypatch.setattr(ImageNode, "execute", lambda _, *arguments, **options: tree.execute(*arguments, **options))
    return tree
