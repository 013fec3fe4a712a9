import pytest

from lab import VirtualMachine, host
from lab.testing import require_lab


@pytest.fixture(scope="session")
def vm():
    """One VM for the whole run."""
    require_lab(host.VM_TOOLS)
    with VirtualMachine() as machine:
        yield machine


@pytest.fixture(scope="module", autouse=True)
def _pristine_vm(vm):
    """Every test file starts from the saved machine, so no file depends on what another left behind."""
    vm.reset()
