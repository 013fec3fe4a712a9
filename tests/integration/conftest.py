from contextlib import ExitStack

import pytest

from lab import ContainerLab, host
from lab.testing import require_lab


def lab_starter():
    require_lab(host.CONTAINER_TOOLS)
    with ExitStack() as labs:
        yield lambda *specs: labs.enter_context(ContainerLab(*specs))


@pytest.fixture
def start_lab():
    """`start_lab(NodeSpec(...), ...)` starts nodes that last until the test ends."""
    yield from lab_starter()


@pytest.fixture(scope="module")
def start_module_lab():
    """The same, for a fixture that a whole file shares."""
    yield from lab_starter()
