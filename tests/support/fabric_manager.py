"""Constructed NVSwitches on a FakeNode, with stand-ins for Fabric Manager and IMEX."""

import json

from support import driver, rdma

UNIT_FILE = "/lib/systemd/system/nvidia-fabricmanager.service"
NVLSM = "/opt/nvidia/nvlsm/sbin/nvlsm"
CHANNEL = "/dev/nvidia-caps-imex-channels/channel0"
PEERS_FILE = "/etc/nvidia-imex/nodes_config.cfg"
#: PCI device ids.
B200, GB200 = 0x2901, 0x2941
_JOINED = {"fabric.state": "Completed", "fabric.status": "Success", "fabric.health.summary": "Healthy"}
#: What nvidia-smi says of the fabric on a healthy board and on a healthy tray, for its `every`.
B200_FIELDS = {**_JOINED, "fabric.cliqueId": "0", "fabric.clusterUuid": "00000000-0000-0000-0000-000000000000"}
GB200_FIELDS = {**_JOINED, "fabric.cliqueId": "32766", "fabric.clusterUuid": "5b1e7c2a-90d4-4f63-8a17-c3e2d9046bf1"}


def switches(node, count=4, bound="nvidia-nvswitch"):
    for index in range(count):
        node.pci(f"0000:{5 + index:02x}:00.0", 0x10DE, 0x22A3, 0x068000, bound)


def installed(node, version=driver.VERSION, pid=2100, **properties):
    node.put(UNIT_FILE, "[Service]\nType=forking\nExecStart=/usr/bin/nv-fabricmanager\n")
    node.service("nvidia-fabricmanager", pid, FragmentPath=UNIT_FILE, **properties)
    node.answer("nv-fabricmanager --version", f"Fabric Manager version is : {version}\n")


def healthy(node, version=driver.VERSION):
    """Call it after `driver.healthy`."""
    switches(node)
    installed(node, version)
    driver.smi(node, fabric=("Completed", "Success"))


def bridged_software(node, version=driver.VERSION):
    """All that a B200 runs its hidden switches with: Fabric Manager, NVLSM, ibstat and the kernel's modules."""
    installed(node, version)
    for program in (NVLSM, "/usr/sbin/ibstat"):
        node.put(program, mode=0o755)
    for module in ("mlx5_core", "mlx5_ib", "ib_umad"):
        node.mkdir(f"/sys/module/{module}")


def hgx_b200(node, version=driver.VERSION, **bridge):
    """Call it after `driver.healthy`. `bridge` is as for `rdma.nvswitch_bridge`."""
    rdma.nvswitch_bridge(node, **bridge)
    bridged_software(node, version)
    driver.smi(node, every=B200_FIELDS)


def imex_domain(node, state="UP", version=driver.VERSION, odd=None):
    """A stand-in for nvidia-imex-ctl, in the layout that DCGM reads. `odd` overrides fields of nodes by index."""
    hosts = (node.read(PEERS_FILE) or "").split()
    nodes = {
        str(index): {"status": "READY", "host": host, "version": version, **(odd or {}).get(index, {})}
        for index, host in enumerate(hosts)
    }
    node.answer("nvidia-imex-ctl -N -j", json.dumps({"nodes": nodes, "timestamp": "1/1/2026", "status": state}))


def imex(node, version=driver.VERSION, pid=2200, **properties):
    """IMEX as a service of the host, in a rack of 18 trays, with one channel for all users."""
    node.put("/etc/nvidia-imex/config.cfg", f"IMEX_NODE_CONFIG_FILE={PEERS_FILE}\nIMEX_CMD_ENABLED=1\n")
    node.put(PEERS_FILE, "".join(f"192.0.2.{11 + tray}\n" for tray in range(18)))
    node.put(CHANNEL, mode=0o666)
    node.service("nvidia-imex", pid, **properties)
    node.answer("nvidia-imex --version", f"IMEX version is: {version}\n")
    imex_domain(node, version=version)


def gb200_tray(node, version=driver.VERSION):
    """Call it after `driver.healthy`. The image's Fabric Manager fails at every boot, as it must here."""
    installed(node, version, pid=0, ActiveState="failed")
    imex(node, version)
    driver.smi(node, every=GB200_FIELDS)
