import os

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Node
from support.fake_node import FakeNode


class ShellNode(FakeNode):
    """A constructed node whose `sh` is real. `$WORK` is a scratch folder, and `$WORK/bin` comes first on PATH."""

    def __init__(self, root, work):
        super().__init__(root)
        self.work = work
        (work / "bin").mkdir(parents=True)

    def stand_in(self, name, script):
        (self.work / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.work / "bin" / name).chmod(0o755)

    def execute(self, argv, timeout=None, env=None):
        if argv[0] != "sh":
            return super().execute(argv, timeout, env)
        variables = {**(env or {}), "WORK": str(self.work), "PATH": f"{self.work}/bin:{os.environ['PATH']}"}
        return Node(timeout=self.timeout).execute(argv, timeout, variables)


@pytest.fixture
def node(tmp_path):
    return ShellNode(tmp_path / "node", tmp_path / "work")
