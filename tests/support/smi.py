"""A stand-in for nvidia-smi on a FakeNode, by default for healthy H200s.

The fields of branches 470, 535 and 550, and the wording of every message, are those in Debian's nvidia-smi of these
branches. Later fields are given to the first branch that is known to have them.
"""

import uuid

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import hardware, nvidia

_SLOWDOWNS = ("hw_slowdown", "hw_thermal_slowdown", "hw_power_brake_slowdown")
_REMAPS = {"remapped_rows.pending": "No", "remapped_rows.failure": "No", "remapped_rows.uncorrectable": "0"}
#: What each branch has added to --query-gpu.
_SINCE = {
    0: {
        "name": "NVIDIA H200",
        "vbios_version": "96.00.A5.00.03",
        "persistence_mode": "Enabled",
        "mig.mode.current": "Disabled",
        "pstate": "P0",
        "clocks.current.graphics": "345 MHz",
        "clocks.max.graphics": "1980 MHz",
        "pcie.link.width.current": "16",
        "pcie.link.width.max": "16",
        **{f"retired_pages.{name}": "[N/A]" for name in ("pending", "sbe", "dbe")},
        **{f"clocks_throttle_reasons.{name}": "Not Active" for name in _SLOWDOWNS},
    },
    510: {"compute_cap": "9.0"},
    525: {"fabric.state": "N/A", "fabric.status": "N/A"},
    535: {
        **{f"clocks_event_reasons.{name}": "Not Active" for name in _SLOWDOWNS},
        **{f"reset_status.{name}": "No" for name in ("reset_required", "drain_and_reset_recommended")},
    },
    550: {"c2c.mode": "[N/A]", "fabric.cliqueId": "N/A", "fabric.clusterUuid": "N/A"},
    570: {"gpu_recovery_action": "None"},
    580: {**_REMAPS, "ecc.errors.uncorrected.aggregate.sram.thresholdExceeded": "No", "fabric.health.summary": "N/A"},
}
_LATE = {field: since for since, fields in _SINCE.items() for field in fields}
ALL_INACTIVE = "NVML: Unable to retrieve NVLink information as all links are inActive\n"
NO_NVLINK = "Device does not have or support Nvlink\n"
IN_MIG_MODE = "Nvlink queries are not supported for Devices in MIG mode\n"


def links(count=18, inactive=(), speed="26.562 GB/s"):
    """What `nvlink --status` prints under one GPU."""
    return "".join(f"\t Link {link}: {'<inactive>' if link in inactive else speed}\n" for link in range(count))


def smi(node, rows=None, fabric=("N/A", "N/A"), ecc="0", every=None, lacks=()):
    """nvidia-smi lists every GPU that the driver has.

    `every` overrides fields of all GPUs. `rows` does so by address, or with None hides one. The field `nvlink` is what
    `nvlink --status` prints for a GPU. `lacks` names fields that this driver refuses, whatever its branch.
    """

    def listed():
        for gpu in hardware.gpus(node):
            overrides = (rows or {}).get(gpu.address, {})
            if gpu.driver == "nvidia" and overrides is not None:
                yield {
                    **{field: value for fields in _SINCE.values() for field, value in fields.items()},
                    "uuid": f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, gpu.address)}",
                    "pci.bus_id": f"0000{gpu.address.upper()}",
                    "ecc.errors.uncorrected.volatile.total": ecc,
                    "fabric.state": fabric[0],
                    "fabric.status": fabric[1],
                    "nvlink": links(),
                    **(every or {}),
                    **overrides,
                }

    def table(fields, gpus, known):
        for field in (field for field in fields if not known(field)):
            return Result(2, f'Field "{field}" is not a valid field to query.\n')
        return "".join(", ".join(gpu[field] for field in fields) + "\n" for gpu in gpus)

    def reply(argv):
        gpus, (option, _, fields) = list(listed()), argv[1].partition("=")
        branch = int((nvidia.driver_version(node) or "550")[:3])
        if not gpus:
            return Result(6, "No devices were found\n")
        if option == "--query-gpu":
            known = {field for field in gpus[0] if _LATE.get(field, 0) <= branch and field not in lacks}
            return table(fields.split(","), gpus, known.__contains__)
        if option == "--query-remapped-rows":
            named = [{**gpu, "gpu_bus_id": gpu["pci.bus_id"]} for gpu in gpus]
            return table(fields.split(","), named, {"gpu_bus_id", *_REMAPS}.__contains__)
        if argv[1:] == ["nvlink", "--status"]:
            return "".join(f"GPU {n}: {it['name']} (UUID: {it['uuid']})\n{it['nvlink']}" for n, it in enumerate(gpus))
        return Result(3, "Not Supported\n")

    node.answer("nvidia-smi", reply)
