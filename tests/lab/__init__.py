"""Test nodes with real systemd, SSH and Slurm: containers, and a VM that really reboots. See docs/testing.md."""

from lab.containers import ContainerLab
from lab.fleet import Lab
from lab.hardware import Hardware
from lab.host import LabError, wait_until
from lab.node import Node, Result
from lab.spec import NodeSpec
from lab.vm import VirtualMachine

__all__ = ["ContainerLab", "Hardware", "Lab", "LabError", "Node", "NodeSpec", "Result", "VirtualMachine", "wait_until"]
