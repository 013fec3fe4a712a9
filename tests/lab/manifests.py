"""Compare two manifests of a node's files."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase


def differences(before: Mapping[str, str], after: Mapping[str, str], ignore: Sequence[str] = ()) -> list[str]:
    """One line for each path that differs. A pattern in `ignore` covers the paths it matches and all below them."""
    return [
        f"{path}: {before.get(path, 'absent')} -> {after.get(path, 'absent')}"
        for path in sorted({*before, *after})
        if before.get(path) != after.get(path)
        and not any(fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*") for pattern in ignore)
    ]
