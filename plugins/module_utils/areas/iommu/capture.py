"""What a capture keeps of the processors, the kernel's arguments and the boot loader."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...formats import boot_entry, regex
from ...formats.excerpt import WITHHELD, lines, safe, whole
from ...node import Node, keep
from ...node.keep import Command, File, Under
from ...system import boot
from . import peer_access, read_acs
from . import read as iommu

_ARGUMENT = regex.lazy(r"""(?:[^\s"']|"[^"]*"?|'[^']*'?)+""")
#: Installers and boot servers pass passwords and tokens as arguments, so only these keep their values.
_KNOWN_ARGUMENTS = regex.lazy(
    r"BOOT_IMAGE|root(?:fstype)?|resume|console|crashkernel|pci\w*|\w*iommu[\w.]*|intremap|mem_encrypt|\w*hugepage\w*"
    r"|(?:rd\.)?modules_load|module_blacklist|modprobe\.blacklist|rd\.(?:driver\.blacklist|lvm\.lv)|(?:nvidia|nouveau)[\w.]*"
    r"|init_on_alloc|mitigations|numa_balancing|net\.ifnames|biosdevname|loglevel|panic|selinux|vt\.handoff"
)
_SET = regex.lazy(r"""([ \t]*set (\w+)=(["']?))(.*)(\3)[ \t\r]*""")
_CPU = r"vendor_id|model name|flags|Features|CPU implementer|CPU part"


def _arguments(text: str) -> str:
    def argument(match: re.Match[str]) -> str:
        name, equals, value = match[0].partition("=")
        name = name.strip("\"'")
        # A root on the network names its server, and with iSCSI the login too.
        is_remote = name == "root" and ":" in value
        if not equals or (_KNOWN_ARGUMENTS.fullmatch(name.replace("-", "_")) and not is_remote):
            return safe(match[0])
        return f"{name}={WITHHELD}"

    return _ARGUMENT.sub(argument, text)


def _grub_config(text: str) -> str:
    """The menu's structure and each entry's kernel. A `password` line is none of those."""
    kernels = re.findall(r"(?m)^\s*linux(?:16|efi)?\s.*", text)
    variables = {"default", "kernelopts", "tuned_params", *boot_entry.variables_in(" ".join(kernels))}

    def line(written: str) -> str:
        setting, command = _SET.fullmatch(written), "".join(written.split()[:1])
        if setting and setting[2] in variables:
            return setting[1] + _arguments(setting[4]) + setting[5]
        if command in ("linux", "linux16", "linuxefi"):
            return _arguments(re.sub(r"(?<=\s#).+", WITHHELD, written))
        if command in ("menuentry", "submenu"):
            return safe(re.sub(r"--users[ =]\S+", "", written))
        if re.fullmatch(r"\s*(?:### (?:BEGIN|END) \S+ ###|\}|blscfg)\s*", written):
            return written
        return "{" if written.rstrip().endswith("{") and not command.startswith("#") else ""

    return "\n".join(map(line, text.split("\n")))


def _grub_variable(line: str) -> str:
    name, _, value = line.partition("=")
    is_known = name.endswith(("_entry", "opts", "_params", "_cmdline"))
    return f"{name}={_arguments(value) if is_known else WITHHELD}"


def _cpus(text: str) -> str:
    """The first processor's kind, and every processor's number."""

    def fields(block: str, names: str) -> str:
        return "".join(f"{line}\n" for line in re.findall(rf"(?m)^(?:{names})\s*:.*", block))

    first, *others = text.split("\n\n")
    return "\n".join(
        [fields(first, f"processor|apicid|{_CPU}"), *(fields(each, "processor|apicid") for each in others)]
    )


def _loader(node: Node) -> Iterator[keep.Rule]:
    found = boot.loader(node)
    if found and found.environment:
        yield File(keep.literal(found.environment), _GRUB_ENVIRONMENT)
    if found and found.default:
        boot.release_of(node, found.default)


def _bridges(node: Node) -> None:
    read_acs.bridges(node, [each for device in iommu.endpoints(node) for each in iommu.lineage(node, device.path)[:-1]])


_GRUB_ENVIRONMENT = lines(r"^\w+=.*", _grub_variable)
_ENTRY = lines(r"^\s*(?:title|version|linux|options|default)\b.*", _arguments)
RULES: keep.Rules = (
    File("/proc/cpuinfo", _cpus),
    File("/proc/cmdline", _arguments),
    File("/boot/*/grub.cfg", _grub_config, always=False),
    File("/boot/*/grubenv", _GRUB_ENVIRONMENT, always=False),
    *(File(f"{top}/loader/*.conf", _ENTRY, always=False) for top in ("/boot", "/efi", "/boot/efi")),
    _loader,
    _bridges,
    Command(" ".join(("nvidia-smi", *peer_access.QUESTION)), whole),
    File(read_acs.UNIT, lines(r"^\[Service\]|^ExecStart=setpci -s \S+ -d \S+ \S+$")),
    Under({"iommu_mode": "passthrough", "iommu_acs": "disable"}),
    Under({"iommu_mode": "off"}),
)
