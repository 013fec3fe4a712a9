import json

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu import repair as kernel_arguments
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import undo
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from support import grubby, iommu

DROP_INS = "/etc/default/grub.d"
OPTIONS = "root=/dev/sda1 ro iommu=soft,nopt quiet"
ENTRY = "/boot/efi/loader/entries/linux.conf"
STUB = "/etc/kernelstub/configuration"


def set_arguments(node, present=("iommu=pt",), absent=("iommu=nopt",), check_mode=False, topic="iommu"):
    with node.writer(check_mode=check_mode) as writer:
        kernel_arguments.apply(writer, topic, present, absent)
    return writer.changes


def arguments_in(node, path):
    """Those after `root=... ro`, on the first line that has them."""
    return next(line for line in node.read(path).split("\n") if " ro " in line).partition(" ro ")[2].split()


def files(node):
    paths = (path for top in ("/etc", "/boot") for path in node.file(top).rglob("*"))
    return {path: path.read_bytes() for path in paths if path.is_file()}


def with_grub(node):
    iommu.grub(node, 'GRUB_CMDLINE_LINUX_DEFAULT="iommu=soft,nopt quiet"\n')
    return "/boot/grub/grub.cfg"


def with_grubby(node, options=OPTIONS, **build):
    paths = iommu.bls_grub(node, options)
    grubby.install(node, paths, **build)
    return paths[0]


def with_systemd_boot(node):
    iommu.entry_file(node, ENTRY, OPTIONS)
    return ENTRY


def with_kernelstub(node):
    """A stand-in for kernelstub, which makes the entry from its configuration."""

    def kernelstub(argv=()):
        options = json.loads(node.read(STUB))["user"]["kernel_options"]
        iommu.entry_file(node, ENTRY, f"root=/dev/sda1 ro {' '.join(options)}")

    user = {"kernel_options": ["iommu=soft,nopt", "quiet"], "esp_path": "/boot/efi"}
    node.put(STUB, json.dumps({"default": {"kernel_options": []}, "user": user}, indent=2))
    node.answer("kernelstub", kernelstub)
    kernelstub()
    return ENTRY


@pytest.fixture(autouse=True)
def _booted(node):
    node.put("/proc/cmdline", f"initrd=\\initrd BOOT_IMAGE=/vmlinuz {OPTIONS}\n")


every_loader = pytest.mark.parametrize("install", [with_grub, with_grubby, with_systemd_boot, with_kernelstub])


@every_loader
def test_a_fault_becomes_pending_and_other_arguments_stay(node, install):
    path = install(node)
    iommu.switch_with_two_gpus(node)
    iommu.groups(node, "DMA")

    assert set_arguments(node, **node.finding("iommu.mode").remedy.params)

    assert sorted(arguments_in(node, path)) == ["iommu=pt", "iommu=soft", "quiet"]
    assert node.finding("iommu.mode").status == Status.PENDING
    assert set_arguments(node) == []


@every_loader
def test_a_dry_run_tells_the_change_and_makes_none(node, install):
    install(node)
    before = files(node)

    assert "iommu=pt" in str(set_arguments(node, check_mode=True))
    assert (files(node), node.ran) == (before, [])


@pytest.mark.parametrize(
    ("install", "tool"), [(with_grub, "update-grub"), (with_grubby, "grubby"), (with_kernelstub, "kernelstub")]
)
@pytest.mark.parametrize(("reply", "said"), [(Result(1, err="no space"), "no space"), (Result(0), "lacks iommu=pt")])
def test_a_tool_that_fails_or_does_nothing_leaves_the_old_files(node, install, tool, reply, said):
    install(node)
    node.answer(tool, reply)
    before = files(node)

    with pytest.raises(RepairError, match=said):
        set_arguments(node)
    assert files(node) == before


def test_grubby_removes_every_copy_of_a_conflicting_argument(node):
    path = with_grubby(node, "root=/dev/sda1 ro iommu.passthrough=0 quiet iommu.passthrough=0")
    set_arguments(node, absent=["iommu.passthrough"])
    assert arguments_in(node, path) == ["quiet", "iommu=pt"]


DISTRIBUTOR = "GRUB_DISTRIBUTOR=\"$(sed 's, release .*$,,g' /dev/null)\"\n"


@pytest.mark.parametrize(
    ("defaults", "always", "normal_boot"),
    [
        ('GRUB_CMDLINE_LINUX="ro"\nGRUB_CMDLINE_LINUX_DEFAULT="console=ttyS0"\n', "ro iommu=pt", "console=ttyS0"),
        ('GRUB_CMDLINE_LINUX_DEFAULT="net.ifnames=0"\n', "", "net.ifnames=0 iommu=pt"),
        ('GRUB_CMDLINE_LINUX=""\nGRUB_CMDLINE_LINUX_DEFAULT=quiet', "", "quiet iommu=pt"),
        ("GRUB_CMDLINE_LINUX=ro\nGRUB_CMDLINE_LINUX_DEFAULT='iommu=soft,nopt' # site\n", "ro iommu=pt", "iommu=soft"),
        ('GRUB_CMDLINE_LINUX="old"\nexport GRUB_CMDLINE_LINUX=\'a="b c"\'\n', 'a="b c" iommu=pt', ""),
        ('#GRUB_CMDLINE_LINUX="quiet"\nGRUB_TIMEOUT=5', "iommu=pt", ""),
        ('X="iommu=nopt"\nGRUB_CMDLINE_LINUX="ro $X"\nGRUB_CMDLINE_LINUX_DEFAULT="quiet"\n', "ro iommu=pt", "quiet"),
        ('GRUB_CMDLINE_LINUX="ro \\\n  iommu=nopt quiet"\n', "ro quiet iommu=pt", ""),
        ("GRUB_CMDLINE_LINUX=ro\nif false; then\nGRUB_CMDLINE_LINUX=debug\nfi\n", "ro iommu=pt", ""),
    ],
)
def test_with_grubby_the_defaults_get_the_change_and_lose_nothing(node, defaults, always, normal_boot):
    with_grubby(node)
    node.put(grubby.DEFAULTS, DISTRIBUTOR + defaults)
    before = files(node)

    set_arguments(node)

    assert grubby.sourced(node) == (always, normal_boot)
    assert node.read(grubby.DEFAULTS).startswith(DISTRIBUTOR)
    undo.Restorer(node, Policy(), "r1", check_mode=False).restore()
    assert files(node) == before


def test_defaults_that_are_computed_get_one_block_however_often_they_change(node):
    with_grubby(node)
    node.put(grubby.DEFAULTS, 'X=ro\nGRUB_CMDLINE_LINUX="$X"\n')
    set_arguments(node, ["intel_iommu=off"], [])
    set_arguments(node, ["iommu=pt"], ["intel_iommu=off"])
    assert (grubby.sourced(node)[0], node.read(grubby.DEFAULTS).count("# BEGIN")) == ("ro iommu=pt", 1)


def test_a_grubby_from_before_the_option_still_works(node):
    path = with_grubby(node, touches_defaults=False)
    set_arguments(node)
    assert "iommu=pt" in arguments_in(node, path)


def test_a_grubby_that_loses_an_argument_is_taken_back(node):
    with_grubby(node)
    paths = node.glob("/boot/loader/entries/*")
    node.answer("grubby", lambda argv: [node.put(path, "linux /vmlinuz\noptions iommu=pt\n") for path in paths] and "")
    before = files(node)

    with pytest.raises(RepairError, match=r"would lose .*root=/dev/sda1.*the old files are back"):
        set_arguments(node)
    assert files(node) == before


def test_the_drop_in_wins_over_any_other_and_there_is_only_ever_one(node):
    menu = with_grub(node)
    set_arguments(node)
    node.put(f"{DROP_INS}/zzz-cloud.cfg", 'GRUB_CMDLINE_LINUX="iommu=nopt"\nGRUB_CMDLINE_LINUX_DEFAULT="nosmt"\n')
    node.execute(["update-grub"])

    set_arguments(node)

    assert arguments_in(node, menu) == ["iommu=pt", "nosmt"]
    assert node.listdir(DROP_INS) == ["zzz-cloud.cfg", "zzzz-nodemend-iommu.cfg"]


def test_later_edits_to_the_defaults_still_count(node):
    menu = with_grub(node)
    set_arguments(node)

    node.put("/etc/default/grub", 'GRUB_CMDLINE_LINUX="nosmt"\n')
    node.execute(["update-grub"])

    assert arguments_in(node, menu) == ["nosmt", "iommu=pt"]


def test_going_back_from_off_restores_what_off_removed(node):
    iommu.grub(node, 'GRUB_CMDLINE_LINUX="intel_iommu=on"\n')
    set_arguments(node, ["intel_iommu=off"], ["intel_iommu=on"])
    set_arguments(node, ["iommu=pt"], ["intel_iommu=off"])

    assert arguments_in(node, "/boot/grub/grub.cfg") == ["intel_iommu=on", "iommu=pt"]


def test_a_run_that_was_cut_off_before_update_grub_is_finished(node):
    menu = with_grub(node)
    old = node.read(menu)
    set_arguments(node)
    node.put(menu, old)

    assert set_arguments(node)
    assert "iommu=pt" in arguments_in(node, menu)


def test_an_argument_in_use_that_was_only_in_the_generated_menu_is_carried_over(node):
    menu = with_grub(node)
    node.put(menu, node.read(menu).replace("quiet", "quiet pci=realloc=off"))
    node.put("/proc/cmdline", "ro quiet pci=realloc=off\n")
    set_arguments(node)

    assert {"pci=realloc=off", "iommu=pt"} <= set(arguments_in(node, menu))


def test_an_argument_that_was_only_in_the_generated_menu_is_named_when_it_goes(node):
    menu = with_grub(node)
    node.put(menu, node.read(menu).replace("quiet", "quiet nosmt"))

    assert "dropped nosmt" in set_arguments(node)[-1]["summary"]


def test_systemd_boot_passes_the_change_to_later_kernels_and_spares_other_systems(node):
    with_systemd_boot(node)
    iommu.entry_file(node, "/boot/efi/loader/entries/other.conf", "root=/dev/sdb1 ro quiet")

    set_arguments(node)

    assert node.read("/etc/kernel/cmdline") == "root=/dev/sda1 ro iommu=soft quiet iommu=pt\n"
    assert arguments_in(node, "/boot/efi/loader/entries/other.conf") == ["quiet"]


def test_the_loader_that_booted_counts_before_anothers_leftovers(node):
    menu, entry = with_grub(node), with_systemd_boot(node)
    iommu.efi_variable(node, "LoaderInfo", "systemd-boot 252")

    set_arguments(node)

    assert ("iommu=pt" in arguments_in(node, entry), "iommu=pt" in arguments_in(node, menu)) == (True, False)


def test_el8_keeps_its_arguments_in_grubenv(node):
    iommu.bls_grub(node, "$kernelopts $tuned_params")
    node.put("/boot/grub2/grubenv", "# GRUB Environment Block\nkernelopts=root=/dev/sda1 iommu=pt\n####")
    node.answer("grubby", Result(1))

    assert set_arguments(node) == []


@pytest.mark.parametrize(
    ("plant", "said"),
    [
        (lambda node: node.put("/proc/cmdline", "BOOTIF=01-aa\n"), "provisioning server"),
        (lambda node: iommu.efi_variable(node, "LoaderEntrySelected", "linux.efi"), "not one that nodemend"),
        (lambda node: node.put("/proc/mounts", "/dev/sda2 /boot/efi vfat ro 0 0\n"), "read-only"),
        (lambda node: (with_kernelstub(node), node.put(STUB, "{")), "is not as kernelstub writes it"),
    ],
)
def test_what_cannot_be_edited_is_explained_and_left_alone(node, plant, said):
    with_systemd_boot(node)
    plant(node)
    before = files(node)

    with pytest.raises(RepairError, match=said):
        set_arguments(node)
    assert files(node) == before
