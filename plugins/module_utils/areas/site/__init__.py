"""The site's own checks. They come from the policy, so the area lists none; see `checks.py`."""

from __future__ import annotations

from ...finding import Area
from ...formats import excerpt, site_checks
from ...node import keep
from . import progress

AREA = Area(
    site_checks.AREA,
    "What only the site can know, such as a mount, free space or the driver that it wants. Each entry of "
    "`nodemend_site_checks` is a shell command and gives the finding site.ID: exit code 0 is ok, and the output is the "
    "evidence. One that names a `role` is repaired by that role inside the usual rollout, which undo cannot take back.",
    {},
    breaks_most_jobs=True,
    capture=(keep.File(progress.PATH, excerpt.whole, always=False),),
)
