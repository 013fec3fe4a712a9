"""Whole machines in good health, each as a function that furnishes a FakeNode."""

from support.machines.generic import arm_node, h200_guest, hgx_host, login_node, workstation
from support.machines.products import aws_p5, dgx_h100, gb200_tray, google_a3, hgx_b200, operator_node

__all__ = [
    "arm_node",
    "aws_p5",
    "dgx_h100",
    "gb200_tray",
    "google_a3",
    "h200_guest",
    "hgx_b200",
    "hgx_host",
    "login_node",
    "operator_node",
    "workstation",
]
