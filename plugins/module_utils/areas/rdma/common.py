"""What the area's advice and its repair both state."""

from __future__ import annotations

#: That of a device file as the kernel makes it.
DEVICE_MODE = "0666"


def declaring(provider: str) -> str:
    """The line in /etc/libibverbs.d that has libibverbs load a provider."""
    return f"driver {provider}"
