"""Regular expressions that are compiled at their first use. A check uses a quarter of those that it imports."""

from __future__ import annotations

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        attribute = vars(self)[name] = getattr(re.compile(*self._arguments), name)
        return attribute


def lazy(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use it through its methods. The functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Lazy(pattern, flags))
