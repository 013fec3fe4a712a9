"""Faults that the hardware role repairs."""

from support import driver
from support.role_cases.case import case

GPU = "0000:17:00.0"
SWITCH = "0000:05:00.0"


@case("hardware.recovery", GPU)
@case("hardware.memory", GPU)
@case("hardware.ecc", GPU)
@case("hardware.xid", GPU)
def after_an_uncontained_error(node):
    driver.healthy(node, "570.133.20")
    driver.smi(node, ecc="2", every={"gpu_recovery_action": "Reset", "remapped_rows.pending": "Yes"})
    driver.kernel_log(node, "NVRM: Xid (PCI:0000:17:00): 95, pid=7062, Uncontained: LTC TAG")


@case("hardware.gpus", GPU)
def unreadable_until_its_reset(node):
    driver.healthy(node)
    driver.smi(node, ecc="[GPU requires reset]")


@case("hardware.sxid", SWITCH)
def after_a_fatal_switch_error(node):
    driver.healthy(node)
    driver.kernel_log(node, f"nvidia-nvswitch0: SXid (PCI:{SWITCH}): 20034, Fatal, Link 30 LTSSM Fault Up")
