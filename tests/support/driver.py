"""A constructed NVIDIA driver on a FakeNode, with stand-ins for modinfo and dmesg."""

import os

from ansible_collections.nodemend.gpu.plugins.module_utils.system import hardware
from support.smi import smi

VERSION = "550.127.05"
BOOTED = 1_700_000_000
BEFORE_BOOT = BOOTED - 3600
PERSISTENCED = "/lib/systemd/system/nvidia-persistenced.service"


def touch(node, path, when):
    os.utime(node.locate(path), (when, when))
    node.forget()


def loaded(node, version=VERSION, open_module=True):
    kind = f"Open Kernel Module for {node.arch}  {version}  Release Build" if open_module else None
    kind = kind or f"{node.arch} Kernel Module  {version}  Tue Oct  8 03:22:07 UTC 2024"
    node.put("/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX {kind}\nGCC version:  gcc version 12.2.0\n")
    for module in ("nvidia", "nvidia_uvm"):
        node.put(f"/sys/module/{module}/version", f"{version}\n")
        node.put(f"/sys/module/{module}/initstate", "live\n")
    device_files(node)


def device_files(node):
    """Those of the GPUs that the node has so far, made at boot."""
    driven = [gpu for gpu in hardware.gpus(node) if gpu.driver == "nvidia"]
    for name in ("nvidiactl", "nvidia-uvm", *(f"nvidia{minor}" for minor in range(len(driven)))):
        node.put(f"/dev/{name}", mode=0o666)
        touch(node, f"/dev/{name}", BOOTED + 20)


def describe_gpus(node, minors=None):
    """The driver's page on each GPU. `minors` are the numbers of their device files."""
    for minor, gpu in zip(minors or range(64), hardware.gpus(node), strict=False):
        text = f"Model: \t\t Stand-in\nDevice Minor: \t {minor}\nBus Location: \t {gpu.address}\nGPU Excluded:\t No\n"
        node.put(f"/proc/driver/nvidia/gpus/{gpu.address}/information", text)


def device_script(node):
    """A stand-in for running the script that the repair installs. The real one runs in the lab and in the VM."""

    def run(argv):
        node.put("/sys/module/nvidia_uvm/initstate", "live\n")
        device_files(node)

    node.answer("nodemend-gpu-devices", run)


def persistence_off(node, options="--user nvidia-persistenced", pid=0, **properties):
    """With a stand-in for `nvidia-smi -pm`. `options` are those of the daemon's unit, or None if it has none."""

    def switch(argv):
        mode = "Enabled" if argv[2] == "1" else "Disabled"
        smi(node, {gpu.address: {"persistence_mode": mode} for gpu in hardware.gpus(node)})

    switch(["nvidia-smi", "-pm", "0"])
    node.answer("nvidia-smi -pm", switch)
    if options is not None:
        node.put(PERSISTENCED, f"[Service]\nExecStart=/usr/bin/nvidia-persistenced {options}\n")
        properties = {"UnitFileState": "disabled", "FragmentPath": PERSISTENCED, **properties}
        node.service("nvidia-persistenced", pid, **properties)
        node.answer("systemctl start", lambda argv: node.service(argv[2], 700, **properties))


def on_disk(node, version=VERSION, kernel=None, name="nvidia.ko"):
    """The module, installed just now."""
    top = f"/lib/modules/{kernel or node.kernel}"
    others = "kernel/drivers/video/backlight/nvidia-wmi-ec-backlight.ko:\n"
    node.put(f"{top}/modules.dep", f"{others}updates/dkms/nvidia-uvm.ko: updates/dkms/{name}\nupdates/dkms/{name}:\n")
    node.answer(f"modinfo -F version {top}/updates/dkms/{name}", f"{version}\n")
    node.put("/proc/stat", f"cpu  1 2 3 4\nbtime {BOOTED}\n")


def libraries(node, version=VERSION, top=None):
    top = top or f"/usr/lib/{node.arch}-linux-gnu"
    for name in ("libnvidia-ml", "libcuda"):
        node.put(f"{top}/{name}.so.{version}")
        node.symlink(f"{top}/{name}.so.1", f"{name}.so.{version}")


def kernel_log(node, *lines):
    start = f"Linux version {node.kernel} (gcc 12.2.0) #1 SMP"
    node.answer("dmesg", "".join(f"[{second:12.6f}] {line}\n" for second, line in enumerate((start, *lines))))


def healthy(node, version=VERSION, open_module=True):
    """A working driver for the node's GPUs. A node that has none gets two."""
    if not hardware.gpus(node):
        node.gpu("0000:17:00.0")
        node.gpu("0000:b3:00.0")
    loaded(node, version, open_module)
    on_disk(node, version)
    libraries(node, version)
    smi(node)
    kernel_log(node, f"NVRM: loading NVIDIA UNIX Kernel Module  {version}")
