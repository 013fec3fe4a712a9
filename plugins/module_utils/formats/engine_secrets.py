"""Hide what a diff of a container engine's configuration must not show.

Proxies, registries and log drivers keep passwords under any name, so every string is hidden but those we set.
"""

from __future__ import annotations

import re

from . import regex

_MASK = "********"
_PUBLIC = (
    "path", "default-runtime", "default-shm-size", "Name",
    "runtime_type", "BinaryName", "default_runtime_name", "ldconfig",
)  # fmt: skip
_BASIC = r'"(?:[^"\\\n]|\\.)*"'
_STRING = rf"{_BASIC}|'[^'\n]*'"
_KEY = rf"[ \t]*(?:[\w-]+|{_STRING})[ \t]*"
_NAMES = "|".join(_PUBLIC)
_JSON = re.compile(rf'(?P<kept>"(?:{_NAMES})"\s*:\s*{_BASIC}|{_BASIC}\s*:)|{_BASIC}|"[^\n]*')
_DUMP = regex.lazy(r"(?i)(start(?:ing)? cri plugin|reloaded configuration:|\(from flag:).*")
_TOML = re.compile(
    r'"""(?:[^\\]|\\[\s\S])*?"{3,5}'
    r"|'''[\s\S]*?'{3,5}"
    rf"|(?P<kept>^[ \t]*(?:{_NAMES})[ \t]*=[ \t]*(?!\"\"\"|''')(?:{_STRING})"
    rf"|^[ \t]*\[\[?[ \t]*[\w-]+[ \t]*(?:\.{_KEY})*\]"
    rf"|(?:{_STRING})(?=[ \t]*[.=]))"
    rf"|{_STRING}|[#\"'][^\r\n]*",
    re.MULTILINE,
)


def _hidden(match: re.Match[str]) -> str:
    if match["kept"] or match[0] in ('""', "''", "#"):
        return match[0]
    return f"# {_MASK}" if match[0].startswith("#") else f'"{_MASK}"' + "\n" * match[0].count("\n")


def masked(path: str, text: str) -> str:
    """`text` with as many lines as before. Files that are neither JSON nor TOML come back as they are."""
    pattern = _JSON if path.endswith(".json") else _TOML if path.endswith(".toml") else None
    return pattern.sub(_hidden, text) if pattern else text


def without_settings(log_line: str) -> str:
    """Both engines log their whole configuration, and dockerd repeats the values that conflict."""
    return _DUMP.sub(rf"\1 {_MASK}", log_line)
