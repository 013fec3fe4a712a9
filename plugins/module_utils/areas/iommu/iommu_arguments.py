"""What an x86 kernel makes of its IOMMU arguments."""

from __future__ import annotations

from collections.abc import Sequence

from ...formats import cmdline

PASSTHROUGH, TRANSLATED, OFF = "passthrough", "translated", "off"
INTEL, AMD = "intel_iommu", "amd_iommu"

_NAMES = (*cmdline.LISTS, "iommu.passthrough", "pcie_acs_override")
_IGNORED = {
    "amd_iommu=on": "AMD's IOMMU is on by default",
    "amd_iommu=pt": "passthrough is iommu=pt",
    "intel_iommu=pt": "passthrough is iommu=pt",
    "iommu=passthrough": "passthrough is iommu=pt",
    "iommu=on": "Intel's IOMMU is turned on by intel_iommu=on, and AMD's is on by default",
}


def relevant(words: Sequence[str]) -> list[cmdline.Setting]:
    return [each for each in cmdline.settings(words) if each.name in _NAMES]


def _domain(setting: cmdline.Setting) -> str | None:
    """The default domain that one setting asks for."""
    value = (setting.value or "").lower()
    if setting.name == "iommu":
        return {"pt": PASSTHROUGH, "nopt": TRANSLATED}.get(setting.value or "")
    if setting.name == "iommu.passthrough" and value.startswith(("1", "y", "t", "on")):
        return PASSTHROUGH
    if setting.name == "iommu.passthrough" and value.startswith(("0", "n", "f", "of")):
        return TRANSLATED
    return None


def _switches(words: Sequence[str]) -> list[str]:
    return [str(each) for each in relevant(words) if each.name == INTEL and each.value in ("on", "off")]


def asked(words: Sequence[str], driver: str) -> str | None:
    """The mode that the words ask of `driver`, `INTEL` or `AMD`. None leaves it to how the kernel was built."""
    given = [str(each) for each in relevant(words)]
    switches = _switches(words)[-1:] if driver == INTEL else given
    if "iommu=off" in given or f"{driver}=off" in switches:
        return OFF
    return next(filter(None, map(_domain, reversed(relevant(words)))), None)


def change_to(mode: str, driver: str) -> cmdline.Change:
    """The arguments for `PASSTHROUGH` or `OFF`, and those that would contradict them."""
    if mode == OFF:
        # Not iommu=off, which also takes away the bounce buffers that 32-bit devices need.
        return cmdline.Change([f"{driver}=off"], [f"{driver}=on"])
    return cmdline.Change(["iommu=pt"], ["iommu=nopt", "iommu=off", "iommu.passthrough", f"{driver}=off"])


def conflicts(words: Sequence[str]) -> list[str]:
    domains = [each for each in relevant(words) if _domain(each)]
    found = []
    if len(set(map(_domain, domains))) > 1:
        loser = next(each for each in domains if _domain(each) != _domain(domains[-1]))
        found.append(f"{domains[-1]} overrides {loser}")
    switches = _switches(words)
    if len(set(switches)) > 1:
        found.append(f"{switches[-1]} overrides {next(each for each in switches if each != switches[-1])}")
    if switches[-1:] == [f"{INTEL}=on"] and cmdline.Setting("iommu", "off") in relevant(words):
        found.append(f"iommu=off overrides {INTEL}=on")
    return found


def ignored(words: Sequence[str]) -> list[str]:
    found = []
    for setting in dict.fromkeys(relevant(words)):
        if str(setting) in _IGNORED:
            found.append(f"the kernel ignores {setting} ({_IGNORED[str(setting)]})")
        elif setting.name == "pcie_acs_override":
            found.append(f"a mainline kernel ignores {setting} (and no kernel clears ACS for it)")
    for_init = words[len(cmdline.for_kernel(words)) + 1 :]
    return found + [f"the kernel ignores {each} (what follows -- goes to init)" for each in relevant(for_init)]
