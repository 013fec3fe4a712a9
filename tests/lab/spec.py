"""What a test asks of a node. The fields are also the keys of a Molecule platform."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lab.hardware import Hardware
from lab.host import LabError

SLURM_ROLES = ("controller", "compute", "submit")


@dataclass(frozen=True)
class NodeSpec:
    name: str
    image: str = "debian12"
    variant: str | None = None
    packages: Sequence[str] = ()
    privileged: bool = False
    hardware: Hardware = field(default_factory=Hardware)
    shm_size: str = "8g"
    groups: Sequence[str] = ()
    slurm: Sequence[str] = ()
    slurm_controller: str | None = None
    slurm_name: str | None = None
    slurm_conf: Mapping[str, object] = field(default_factory=dict)
    undo: bool = True
    undo_except: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,29}", self.name):
            raise LabError(f"node name {self.name!r} must be a short host name in lower case")
        for key in ("packages", "groups", "slurm", "undo_except"):
            if isinstance(getattr(self, key), str):
                raise LabError(f"{self.name}: {key} must be a list")
        if unknown := set(self.slurm) - set(SLURM_ROLES):
            raise LabError(f"{self.name}: unknown Slurm role {unknown.pop()!r}: choose from {', '.join(SLURM_ROLES)}")

    @classmethod
    def from_platform(cls, platform: Mapping[str, Any]) -> "NodeSpec":
        try:
            return cls(**{**platform, "hardware": Hardware(**platform.get("hardware", {}))})
        except TypeError as error:
            raise LabError(f"platform {platform.get('name')}: {error}") from error
