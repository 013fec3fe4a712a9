"""Constructed RDMA adapters on a FakeNode, with stand-ins for libibverbs and modprobe."""

import os
import shutil

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.system import snippet
from ansible_collections.nodemend.gpu.plugins.module_utils.system import verbs as system_verbs

LIBRARIES = "/usr/lib/x86_64-linux-gnu"
ACTIVE, NO_CABLE, NO_MANAGER = ("4: ACTIVE", "5: LinkUp"), ("1: DOWN", "2: Polling"), ("2: INIT", "5: LinkUp")
_PROVIDERS = {"mlx5_core": "mlx5", "ice": "irdma", "bnxt_en": "bnxt_re", "efa": "efa", None: "rxe"}


def answer_snippet(node, source, reply):
    """Answer the child process that would run `source`. `reply` gets its arguments."""
    program, *words = snippet.command(node, source)
    node.commands[(os.path.basename(program), *words)] = lambda argv: reply(*argv[len(words) + 1 :])
    node.forget()


def delete(node, *paths):
    for path in map(node.file, paths):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    node.forget()


def register(node, name, device=None, layer="InfiniBand", link=ACTIVE, gbps=400, firmware=None, board=None):
    """An RDMA device with one port, below the PCI directory `device`. Without one it is soft-RoCE."""
    top, index = f"/sys/class/infiniband/{name}", len(node.listdir("/sys/class/infiniband"))
    port = {"state": link[0], "phys_state": link[1], "link_layer": layer, "rate": f"{gbps} Gb/sec (4X)"}
    for key, value in port.items():
        node.put(f"{top}/ports/1/{key}", f"{value}\n")
    if layer == "InfiniBand":
        counters(node, name, link_downed=0, symbol_error=0)
    for key, value in {"fw_ver": firmware, "board_id": board}.items():
        if value:
            node.put(f"{top}/{key}", f"{value}\n")
    if device:
        node.symlink(f"{top}/device", device)
    else:
        node.put(f"{top}/parent", "eth0\n")
    node.put(f"{system_verbs.SYSFS}/uverbs{index}/ibdev", f"{name}\n")
    node.put(f"{system_verbs.SYSFS}/uverbs{index}/dev", f"231:{192 + index}\n")
    node.put(f"/dev/infiniband/uverbs{index}", mode=0o666)
    node.mkdir("/sys/module/ib_uverbs")


def adapter(node, name="mlx5_0", address="0000:18:00.0", layer="InfiniBand", behind=(), driver="mlx5_core", **port):
    """A ConnectX-7, with `port` as for `register`. With no `name` it is not registered. Returns its PCI directory."""
    path = node.pci(address, 0x15B3, 0x1021, 0x020700 if layer == "InfiniBand" else 0x020000, driver, behind)
    if name:
        register(node, name, path, layer, **port)
        node.mkdir("/sys/module/mlx5_ib")
    return path


def nvswitch_bridge(node, names=("mlx5_0", "mlx5_1", "mlx5_2", "mlx5_3"), card="0000:05:00", vpd=True):
    """The ConnectX-7 that manages a B200's NVSwitches, with a function for each name. Returns their PCI directories.

    Only the first two functions carry the marker. Without `vpd` there is no product data at all.
    """
    paths = [adapter(node, name, f"{card}.{index}", gbps=100) for index, name in enumerate(names)]
    for index, path in enumerate(paths if vpd else ()):
        marker = b":SMDL=SW_MNG" if index < 2 else b""
        node.put(
            f"{path}/vpd", b"\x82\x0a\x00ConnectX-7\x90\x30\x00SN\x0cMT2400SERIALVA\x13MLX:MN=MLNX" + marker + b"x"
        )
    return paths


def rails(node, count=8, layer="InfiniBand", first=0, ports=1, odd=None, **usual):
    """Like cards from mlx5_`first` on. `odd` has, by that number, how an adapter differs. Returns their directories."""
    paths = []
    for offset in range(count * ports):
        number, address = first + offset, f"0000:{0x40 + first + offset // ports:02x}:00.{offset % ports}"
        paths.append(adapter(node, f"mlx5_{number}", address, layer, **{**usual, **(odd or {}).get(number, {})}))
    return paths


def counters(node, name, **totals):
    for counter, total in totals.items():
        node.put(f"/sys/class/infiniband/{name}/ports/1/counters/{counter}", f"{total}\n")


def ethernet(node, name, interface, **attributes):
    """The network interface of a RoCE port, which is up and has had a link once."""
    node.put(f"/sys/class/infiniband/{name}/ports/1/gid_attrs/ndevs/0", f"{interface}\n")
    usual = {"flags": "0x1003", "mtu": 9000, "carrier_up_count": 1, "carrier_down_count": 1}
    for key, value in {**usual, **attributes}.items():
        node.put(f"/sys/class/net/{interface}/{key}", f"{value}\n")


def provider(node, name):
    node.put(f"{LIBRARIES}/libibverbs/lib{name}-rdmav34.so")
    node.put(f"/etc/libibverbs.d/{name}.driver", f"driver {name}\n")


def verbs(node, release="44.0", providers=("mlx5",), unlisted=(), warnings=""):
    """A stand-in for loading libibverbs, which follows the node's files. With no `release` the library is absent."""

    def serves(file):
        driver = node.readlink(f"/sys/class/infiniband/{file.adapter}/device/driver")
        name = _PROVIDERS[driver and os.path.basename(driver)]
        needed = (file.path, f"{LIBRARIES}/libibverbs/lib{name}-rdmav34.so")
        declared = node.read(f"/etc/libibverbs.d/{name}.driver") == f"driver {name}\n"
        return all(map(node.exists, needed)) and declared and file.adapter not in unlisted

    def load(listing, user):
        if not release:
            return ascii({"error": "libibverbs.so.1: cannot open shared object file: No such file or directory"})
        devices = [file.adapter for file in system_verbs.device_files(node) if listing and serves(file)]
        answer = {"path": f"{LIBRARIES}/libibverbs.so.1.14.{release}", "dmabuf": float(release) >= 34}
        return Result(0, ascii({**answer, "devices": devices}), warnings)

    for name in providers if release else ():
        provider(node, name)
    answer_snippet(node, system_verbs.LOAD, load)


def modprobe(node, refuses=(), **modules):
    """A stand-in for modprobe. Each keyword is a module on disk, with the modules that it depends on."""

    def run(argv):
        name = argv[-1]
        if name not in modules:
            return Result(1, err=f"modprobe: FATAL: Module {name} not found in directory /lib/modules/{node.kernel}")
        chain = [*modules[name], name]
        if "--show-depends" in argv:
            return "".join(f"insmod /lib/modules/{node.kernel}/{each.replace('a_p', 'a-p')}.ko.xz \n" for each in chain)
        if name in refuses:
            return Result(1, err=f"modprobe: ERROR: could not insert '{name}': Invalid argument")
        for each in chain:
            node.put(f"/sys/module/{each}/version", "1\n")
        return ""

    node.answer("modprobe", run)


def healthy(node, adapters=1):
    """Make user space fit for RDMA, with this many more InfiniBand adapters."""
    for index in range(adapters):
        adapter(node, f"mlx5_{index}", f"0000:{0xC0 + index:02x}:00.0")
    verbs(node)
