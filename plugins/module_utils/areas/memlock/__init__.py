"""Each way in which a job ends up with too little lockable memory."""

from __future__ import annotations

from ...finding import Area, Check, Judge
from . import capture, common, daemons, job, logins, proof, propagation

_FROM_FILES: dict[Check, Judge] = {
    logins.PAM: logins.login_limit,
    daemons.SLURMD: daemons.slurmd_limit,
    propagation.PROPAGATION: propagation.propagation,
    daemons.DOCKER: daemons.docker_limit,
    daemons.CONTAINERD: daemons.containerd_limit,
}

AREA = Area(
    "memlock",
    "RDMA pins the memory that it sends from, and RLIMIT_MEMLOCK caps how much a process may pin. Over the cap, NCCL "
    "stops with `Call to ibv_reg_mr failed` or `ibv_create_cq failed: Cannot allocate memory`. A job gets its limit "
    "from a login, from slurmd, from the host that it was submitted on, or from a container engine, and raising one "
    "of them leaves the others as they were.",
    {**_FROM_FILES, **job.CHECKS, **proof.CHECKS},
    skip=common.skip,
    role="Raise the locked-memory limit that logins, Slurm jobs and containers get",
    capture=capture.RULES,
    next_boot=_FROM_FILES,
    acts_with={
        logins.PAM.id: "rdma_required: true",
        **{common.masked(unit): f"`systemctl unmask {unit}`" for unit in ("slurmd", "docker", "containerd")},
    },
)
