import pytest

from support.invented import install
from support.steps import StandInSlurm


@pytest.fixture
def invented(monkeypatch):
    install(monkeypatch)


@pytest.fixture
def slurm(node):
    return StandInSlurm(node)
