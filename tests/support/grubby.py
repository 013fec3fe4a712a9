"""A stand-in for `grubby --update-kernel=ALL`, after the behaviour of grubby-bls in 8.40-48.el8 and 8.40-63.el9."""

import re
import subprocess

from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result

DEFAULTS, GRUBENV, CMDLINE = "/etc/default/grub", "/boot/grub2/grubenv", "/etc/kernel/cmdline"
SPARE_DEFAULTS = "--no-etc-grub-update"


def sourced(node):
    """GRUB_CMDLINE_LINUX and GRUB_CMDLINE_LINUX_DEFAULT, as a real shell reads them from the file."""
    script = '. "$1"; printf "%s\\0%s" "$GRUB_CMDLINE_LINUX" "$GRUB_CMDLINE_LINUX_DEFAULT"'
    output = subprocess.check_output(["sh", "-ec", script, "sh", node.locate(DEFAULTS)], text=True)
    return tuple(" ".join(value.split()) for value in output.split("\0"))


def _updated(line, removed, added):
    """NAME=VALUE removes one copy, a bare NAME every value, and an added argument replaces its namesakes."""
    words = line.split()
    for word in removed:
        if "=" in word and word in words:
            words.remove(word)
    names = {word for word in removed if "=" not in word} | {word.partition("=")[0] for word in added}
    return " ".join([*(word for word in words if word.partition("=")[0] not in names), *added])


def install(node, entries, touches_defaults=True):
    """Without `touches_defaults` it is a build before 8.40-39, which knows neither that file nor the option."""

    def grubby(argv):
        words = argv[1:]
        spare = SPARE_DEFAULTS in words
        if spare and not touches_defaults:
            return Result(1, err=f"grubby: unrecognized option '{SPARE_DEFAULTS}'")
        if spare and words[-1] != SPARE_DEFAULTS:
            # Its parser takes the next word too, and then stumbles over that option's value.
            return Result(1, err="grubby: invalid option")
        given = {flag: value.split() for flag, _, value in (word.partition("=") for word in words)}
        assert given["--update-kernel"] == ["ALL"]

        def update(line):
            return _updated(line, given.get("--remove-args", []), given.get("--args", []))

        def rewrite(path, pattern, replacement):
            node.put(path, re.sub(pattern, replacement, node.read(path), flags=re.MULTILINE))

        if touches_defaults and not spare and node.exists(DEFAULTS) and sourced(node)[0]:
            rewrite(DEFAULTS, "^GRUB_CMDLINE_LINUX.*", f'GRUB_CMDLINE_LINUX="{update(sourced(node)[0])}"')
        if node.exists(GRUBENV):
            rewrite(GRUBENV, "^kernelopts=(.+)", lambda line: f"kernelopts={update(line[1])}")
        oldest = re.search("^options (.*)", node.read(entries[0]), re.MULTILINE)[1]
        for path in entries:
            rewrite(path, r"^options (?!.*\$kernelopts)(.*)", lambda line: f"options {update(line[1])}")
        node.put(CMDLINE, update(node.read(CMDLINE) or oldest) + "\n")
        return ""

    node.answer("grubby", grubby)
