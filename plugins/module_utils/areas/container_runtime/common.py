"""What the area's checks share."""

from __future__ import annotations

from collections.abc import Sequence

from ...disruption import INSTALL
from ...finding import Remedy

ROLE = "container_runtime"
NO_ENGINE = "no container engine here needs the toolkit"


def mend(
    text: str, install: Sequence[str] = (), steps: Sequence[str] = (), paths: Sequence[str] = (), **params: object
) -> Remedy:
    """A remedy that first installs the packages it depends on: a runtime without its program breaks containers."""
    activation = [*([INSTALL] if install else []), *steps]
    return Remedy(text, ROLE, activation, paths, {"toolkit": list(install), **params})
