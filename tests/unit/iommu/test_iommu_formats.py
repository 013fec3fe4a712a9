import itertools
import struct
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu import iommu_arguments
from ansible_collections.nodemend.gpu.plugins.module_utils.areas.iommu.iommu_arguments import AMD, INTEL
from ansible_collections.nodemend.gpu.plugins.module_utils.formats import boot_entry, cmdline, grub, pci_config
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.cmdline import Change
from support import iommu

PASSTHROUGH = iommu_arguments.change_to("passthrough", INTEL)
CHANGES = st.sampled_from(
    [
        PASSTHROUGH,
        iommu_arguments.change_to("off", INTEL),
        iommu_arguments.change_to("off", AMD),
        Change(["hugepages=4", "rd.x-y=a+b"], ["hugepages", "quiet"]),
    ]
)
UNRELATED = ["ro", "console=ttyS0,115200", 'acpi_osi="Windows 2020"', "$vt_handoff", "a=`id`&\\;'*", "xiommu=nopt", "é"]
RELATED = [
    *("iommu=pt", "iommu=nopt", "iommu=off", "iommu=force,nopt", "iommu=nopt,soft,nopt", "iommu=noptx", "quiet"),
    *("iommu.passthrough=0", "iommuXpassthrough=0", "intel-iommu=on", "intel_iommu=on,sm_on", "intel_iommu=off"),
    *("amd_iommu=on", "hugepages=1", "hugepages=4", "hugepagesz=1G"),
]


@st.composite
def lines(draw, gaps=(" ", "  ", "\t")):
    words = draw(st.lists(st.sampled_from(UNRELATED + RELATED), max_size=7))
    return "".join(draw(st.sampled_from(gaps)) * bool(index) + word for index, word in enumerate(words))


def others(change, text):
    """In order, and with repeats."""
    words = cmdline.split(text)
    return [each for each in cmdline.settings(words) if each in change.others(words)]


@given(lines(), st.sampled_from(["", "\n", "\r\n", " -- single iommu=nopt\n"]), CHANGES)
def test_an_edit_makes_the_change_once_and_keeps_the_rest(line, ending, change):
    edited = change.edit(line + ending)

    assert not change.shortfall(cmdline.split(edited))
    assert others(change, edited) == others(change, line)
    assert [word for word in cmdline.split(edited) if word in UNRELATED] == [
        word for word in cmdline.split(line) if word in UNRELATED
    ]
    assert edited.endswith(ending)
    assert change.edit(edited) == edited


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ro  iommu=nopt\tquiet\n", "ro\tquiet iommu=pt\n"),
        ("iommu=force,nopt", "iommu=force iommu=pt"),
        ('"iommu=nopt" ro', "ro iommu=pt"),
        ('x="a iommu=nopt b"', 'x="a iommu=nopt b" iommu=pt'),
        ("-- iommu=pt", "iommu=pt -- iommu=pt"),
        ('ro x="never closed', 'iommu=pt ro x="never closed'),
        ("ro iommu=soft,pt", "ro iommu=soft,pt"),
    ],
)
def test_edits_follow_the_kernels_own_reading(before, after):
    assert PASSTHROUGH.edit(before) == after


@pytest.mark.parametrize("word", ["a b", "a=$(id)", 'a="b"', "a=b;c", "a=b\n", "--", "", "a=#"])
def test_a_word_that_a_shell_would_act_on_is_refused(word):
    with pytest.raises(ValueError, match="is not NAME or NAME=VALUE"):
        Change([word])


@given(lines(), lines(), st.sampled_from(["", " -- single"]), CHANGES)
def test_a_real_shell_gets_the_change_and_all_else_from_the_drop_in(linux, default, for_init, change):
    show = 'printf "%s %s" "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT"'
    variables = {"GRUB_CMDLINE_LINUX": linux, "GRUB_CMDLINE_LINUX_DEFAULT": default + for_init, "PATH": "/usr/bin:/bin"}
    script = f"{grub.drop_in(change)}{show}; echo\n{grub.drop_in(change)}{show}"

    once, twice = subprocess.check_output(["sh", "-ec", script], env=variables, encoding="utf-8").split("\n")

    assert not change.shortfall(cmdline.split(once))
    assert others(change, once) == others(change, f"{linux} {default}")
    assert once.endswith(for_init.strip())
    assert twice == once


def test_the_drop_in_adds_ahead_of_inits_arguments():
    script = f'GRUB_CMDLINE_LINUX="ro -- single"\n{grub.drop_in(PASSTHROUGH)}echo "$GRUB_CMDLINE_LINUX"'
    assert subprocess.check_output(["sh", "-ec", script], text=True) == "ro iommu=pt -- single\n"


@given(st.lists(lines(), max_size=3), st.sampled_from(["\n", "\r\n"]), st.booleans(), CHANGES)
def test_an_entry_file_changes_only_in_its_options(options, newline, final, change):
    rest = ["title Linux \udcff", "# options iommu=nopt", "linux\t/vmlinuz"]
    text = newline.join([*rest, *(f"options {line}".rstrip() for line in options)]) + newline * final

    edited = boot_entry.edit(text, change)

    after = boot_entry.parse("a.conf", edited).arguments
    assert not change.shortfall(after)
    assert others(change, " ".join(after)) == others(change, " ".join(options))
    assert edited.startswith(newline.join(rest))
    assert boot_entry.edit(edited, change) == edited


@pytest.mark.parametrize(
    ("line", "driver", "mode"),
    [
        ("ro", INTEL, None),
        ("iommu=nopt iommu=force,pt", AMD, "passthrough"),
        ("iommu=pt iommu.passthrough=off", INTEL, "translated"),
        ("iommu.passthrough=Y", INTEL, "passthrough"),
        ("iommu=pt intel-iommu=off", INTEL, "off"),
        ("intel_iommu=off intel_iommu=on", INTEL, None),
        ("amd_iommu=off amd_iommu=on", AMD, "off"),
        ("amd_iommu=off", INTEL, None),
        ("amd_iommu=pt", AMD, None),
        ("ro -- iommu=pt", AMD, None),
    ],
)
def test_the_mode_that_a_command_line_asks_for(line, driver, mode):
    assert iommu_arguments.asked(cmdline.split(line), driver) == mode


@pytest.mark.parametrize(
    ("default", "saved", "image"),
    [
        ("0", {}, "/boot/vmlinuz-new"),
        ("1>1", {}, "/boot/vmlinuz-old"),
        ("Advanced options>Debian, with Linux old", {}, "/boot/vmlinuz-old"),
        ("${saved_entry}", {"saved_entry": "gnulinux-advanced>gnulinux-old"}, "/boot/vmlinuz-old"),
        ("${saved_entry}", {}, "/boot/vmlinuz-new"),
        ("gone", {}, "/boot/vmlinuz-new"),
        ("0", {"next_entry": "Other Linux"}, "/boot/vmlinuz-other"),
        ("3", {}, ""),
    ],
)
def test_the_entry_that_grub_boots_next(default, saved, image):
    text = iommu.grub_menu("quiet $vt_handoff", ["new", "old"], default)
    known = grub.variables(text, saved)

    config = grub.parse("grub.cfg", text, known)

    assert grub.chosen(config.menu, known["default"]).image == image
    assert [list(entry.arguments) for entry in config.own] == [["root=/dev/sda1", "ro", "quiet"]] * 3


@given(st.lists(st.sampled_from(["menuentry", "submenu", "linux", "{", "}", "'", "\n", "blscfg", "--id", "x"])))
def test_any_menu_can_be_read(words):
    config = grub.parse("grub.cfg", " ".join(words), {})
    assert all(entry.image for entry in config.own)


def control_in(space):
    return pci_config.acs_control(lambda offset, size: space[offset : offset + size])


@given(st.lists(st.integers(0x21, 0x1FF), unique=True, max_size=5), st.integers(0, 0x7F))
def test_acs_is_found_wherever_the_list_leads(slots, control):
    space, offsets = bytearray(4096), [0x100, *(slot * 8 for slot in slots)]
    for offset, following in itertools.pairwise(offsets):
        struct.pack_into("<I", space, offset, 0x00010001 | following << 20)
    struct.pack_into("<IHH", space, offsets[-1], 0x0001000D, 0x7F, control)

    assert control_in(space) == control


@pytest.mark.parametrize("space", [bytes(256), bytes(4096), b"\xff" * 4096, bytes(256) + b"\x01\x00\x01\x10" * 960])
def test_short_blank_dead_and_looping_config_spaces_have_no_acs(space):
    assert control_in(space) is None
