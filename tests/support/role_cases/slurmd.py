"""Faults that the slurmd role repairs."""

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import rdma, slurmd
from support.role_cases.case import case


@case("slurmd.service")
def slurmd_stopped(node):
    slurmd.healthy(node)
    node.service("slurmd")
    rdma.delete(node, f"/proc/{slurmd.PID}")


@case("slurmd.munge")
def munge_stopped(node):
    slurmd.healthy(node)
    node.service("munge")
    node.answer("munge", Result(1, err="munge: Error: Failed to access the socket"))
