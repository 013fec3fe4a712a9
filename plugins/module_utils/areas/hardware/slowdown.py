"""GPUs that the hardware itself holds back."""

from __future__ import annotations

from ...finding import Check, Finding, Judge, Remedy
from ...node import Node
from ...policy import Policy
from ...system import nvidia
from . import read

SLOWDOWN = Check(
    "hardware.slowdown",
    "No GPU is slowed by the power brake or by overheating",
    "Either cuts the clock to a half or less, and every rank of a job then waits for that GPU. nvidia-smi gives the "
    "reasons that hold now. An idle clock, a power cap and the driver's own thermal limit are normal.",
)
_BRAKE = Remedy(
    "The server is asserting the power brake. Read the BMC's event log, and check each power supply and its feed. "
    "If they are sound, cycle the node's power and update the BMC and BIOS"
)
_HEAT = Remedy("Check the fans or the coolant, the inlet temperature and the GPU's heat sink")
_UNEXPLAINED = Remedy("Check again, since a change of clocks also sets this for a moment. If it stays, check the power")


def _evidence(gpus: list[nvidia.Gpu], reason: str) -> list[str]:
    def clock(gpu: nvidia.Gpu) -> str:
        return f", at {gpu.clock} of {gpu.max_clock}" if gpu.clock and gpu.max_clock else ""

    return [f"{gpu.address}: {reason} is active{clock(gpu)}" for gpu in gpus]


def slowdown(node: Node, policy: Policy) -> Finding:
    no_rows = read.why_no_rows(node)
    if no_rows:
        return SLOWDOWN.skipped(no_rows)
    gpus = nvidia.answering_gpus(node)
    braked = [gpu for gpu in gpus if gpu.power_brake == "Active"]
    hot = [gpu for gpu in gpus if gpu.thermal_slowdown == "Active"]
    slowed = [gpu for gpu in gpus if gpu.slowdown == "Active"]
    evidence = [*_evidence(braked, "the power brake"), *_evidence(hot, "the thermal slowdown")]
    if braked:
        summary = f"the power brake holds back {len(braked)} of {len(gpus)} GPUs; jobs crawl"
        return SLOWDOWN.fault(summary, evidence, _BRAKE)
    if hot:
        summary = f"overheating holds back {len(hot)} of {len(gpus)} GPUs; jobs run at half speed or less"
        return SLOWDOWN.fault(summary, evidence, _HEAT)
    if slowed:
        summary = f"the hardware is slowing {len(slowed)} of {len(gpus)} GPUs, and does not say why"
        return SLOWDOWN.warn(summary, _evidence(slowed, "the hardware slowdown"), _UNEXPLAINED)
    if not any(gpu.slowdown or gpu.power_brake for gpu in gpus):
        return SLOWDOWN.skipped("these GPUs do not say what limits their clocks")
    return SLOWDOWN.ok("the hardware slows no GPU")


CHECKS: dict[Check, Judge] = {SLOWDOWN: slowdown}
