"""Faults that the slurmd role repairs."""

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from support import driver, rdma, slurmd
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


@case("slurmd.order", "/etc/systemd/system/nodemend-gpu-devices.service")
def device_file_never_made(node):
    driver.healthy(node)
    driver.describe_gpus(node)
    driver.device_script(node)
    slurmd.with_gres(node, "gpu:1", "Name=gpu File=/dev/nvidia0")
    rdma.delete(node, "/dev/nvidia0")
