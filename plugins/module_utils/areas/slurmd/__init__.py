"""slurmd runs where it should, can authenticate, finds its GPUs, and has the limits that its unit states."""

from __future__ import annotations

from ...finding import Area
from . import checks, order

AREA = Area(
    "slurmd",
    "A node is `down*` or `Not responding`, srun says `Communication connection failure`, or a limit that was raised "
    "does not reach jobs. slurmd is dead, cannot reach munged, or has not been restarted since its unit changed. "
    "Or the node is `inval`, because slurmd found fewer GPUs than its Gres states. "
    "Running jobs survive a restart, unless KillMode is wrong or slurmd cannot come back; then it needs a drain.",
    checks.CHECKS,
    skip=checks.skip,
    role="Start or restart slurmd when it needs it, and after the GPUs' device files",
    next_boot={checks.SERVICE: checks.service_at_boot, order.ORDER: order.at_boot},
    acts_with={checks.SERVICE.id: "slurmd installed and enabled, which is left to the site"},
)
