"""What only traffic between nodes can show. The test itself is in `module_utils.fabric`."""

from __future__ import annotations

from ...finding import Area
from . import checks

AREA = Area(
    "fabric",
    "A job is slow or hangs on certain nodes, and every node passes its checks. A cable, a switch port or an MTU is "
    "bad in a way that shows only under traffic. `nodemend fabric` sends that traffic; `check` never does.",
    {},
    under_traffic=checks.ALL,
)
