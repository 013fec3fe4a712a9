"""What the pytest suites share: a test that cannot run on this machine skips, except in CI, where it fails."""

import os
import shutil

import pytest

from lab import host


def require_lab(tools: tuple[str, ...]) -> None:
    if reason := host.missing(tools):
        unavailable(reason)


def require_programs(*names: str) -> None:
    if absent := [name for name in names if not shutil.which(name)]:
        unavailable(f"this test needs {', '.join(absent)}")


def unavailable(reason: str) -> None:
    if os.environ.get("CI", "").lower() in ("true", "1"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
