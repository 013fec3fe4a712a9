import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import fingerprint


@pytest.fixture(autouse=True)
def _quick_fingerprints(monkeypatch):
    monkeypatch.setattr(fingerprint, "_ROUNDS", 1)
