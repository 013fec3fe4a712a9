"""The release of NCCL that jobs get, and its settings."""

from __future__ import annotations

from ...finding import Area, Check, Comparison, Judge
from . import capture, job, proof, releases, settings

_FROM_FILES: dict[Check, Judge] = {
    releases.PIN: releases.pinned,
    releases.COPIES: releases.copies,
    releases.KNOWN_BUGS: releases.known_bugs,
    releases.CUDA: releases.cuda,
    settings.SETTINGS: settings.settings,
    settings.CONF_FILE: settings.conf_file,
}

AREA = Area(
    "nccl",
    "Jobs hang, crash or compute wrong results on a release of NCCL with a known bug, or fail because their nodes run "
    "different releases. An upgrade moves the system's copy unless it is held, and Python environments and containers "
    "bring copies of their own.",
    {**_FROM_FILES, **job.CHECKS, **proof.CHECKS},
    facts=releases.facts,
    comparisons=[Comparison("nccl.drift", "nccl", "NCCL {}", "the NCCL release")],
    role="Pin the NCCL release, and manage /etc/nccl.conf",
    capture=capture.RULES,
    next_boot=_FROM_FILES,
    acts_with={releases.PIN.id: "nccl_version", settings.CONF_FILE.id: "nccl_settings"},
)
