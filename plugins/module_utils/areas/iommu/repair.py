"""Change the kernel's arguments for later boots, in the way that the node's boot loader expects."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence

from ...changes.error import RepairError
from ...changes.writer import Writer, must
from ...disruption import REBOOT
from ...formats import boot_entry, cmdline, grub
from ...formats.cmdline import Change
from ...system import boot, provisioner
from . import grub_defaults

#: Without it grubby overwrites GRUB_CMDLINE_LINUX_DEFAULT with a copy of GRUB_CMDLINE_LINUX. It must come last,
#: because grubby's parser swallows the word after it.
_SPARE_DEFAULTS = "--no-etc-grub-update"


class _Edit:
    """One change, and each loader's way of making it."""

    def __init__(self, writer: Writer, loader: boot.Loader, topic: str, change: Change) -> None:
        self.writer, self.node, self.loader, self.topic, self.change = writer, writer.node, loader, topic, change
        self.why = f"boot with {' '.join(change.present)}" if change.present else f"drop {' '.join(change.absent)}"
        self.activation = [REBOOT] if change.shortfall(boot.running_arguments(self.node)) else []

    def _generate(self, path: str, content: str, command: Sequence[str]) -> None:
        if not self.writer.write(path, content, self.why, activation=self.activation, refresh=[command]):
            # An earlier run was cut off between the two steps.
            self.writer.run(
                command, f"run {command[0]} to {self.why}", undo=[], activation=self.activation, makes_files=True
            )

    def grub(self) -> None:
        command = ["update-grub"] if self.node.which("update-grub") else ["grub-mkconfig", "-o", self.loader.config]
        path = boot.drop_in_path(self.node, self.topic)
        for earlier in grub_defaults.overridden_drop_ins(self.node, self.topic):
            self.writer.remove(earlier, "remove a drop-in that another overrides", refresh=[command])
        self._generate(path, grub.drop_in(self.change), command)

    def grubby(self) -> None:
        # Each word as often as any one entry has it, because grubby removes one copy for each mention.
        most: Counter[str] = Counter()
        for entry in self.loader.entries:
            most |= Counter(cmdline.for_kernel(entry.arguments))
        words = list(most.elements())
        remove = [word for word in words if self.change.trimmed(word) != word]
        # grubby replaces an argument by any new one of the same name, so the namesakes that stay are given again.
        names = {each.name for each in (*self.change.wanted, *cmdline.settings(remove))}
        edited = cmdline.split(self.change.edit(" ".join(words)))
        add = [word for word in dict.fromkeys(edited) if cmdline.settings([word])[0].name in names]
        options = [f"--{flag}={' '.join(each)}" for flag, each in (("remove-args", remove), ("args", add)) if each]
        command = ["grubby", "--update-kernel=ALL", *options, _SPARE_DEFAULTS]
        # The file goes first: once the entries are right, a run that follows an interrupted one finds nothing to do.
        defaults = self.node.read(boot.GRUB_DEFAULTS)
        if defaults is not None:
            text = grub_defaults.edit(defaults, self.topic, self.change)
            self.writer.write(boot.GRUB_DEFAULTS, text, f"make grub2-mkconfig {self.why}")
        files = boot.files_to_edit(self.node, self.loader, self.topic)
        with self.writer.tracking(files, self.why, activation=self.activation):
            if self.writer.check_mode:
                self.writer.record("command", f"{self.why}: {' '.join(command)}")
            else:
                self._run_grubby(command)

    def _run_grubby(self, command: Sequence[str]) -> None:
        try:
            must(self.node, command)
        except RepairError as error:
            if f"unrecognized option '{_SPARE_DEFAULTS}'" not in str(error):
                raise
            # Before 8.40-39 (EL 8.2 and older) grubby lacks the option, and leaves the file alone anyway.
            must(self.node, command[:-1])

    def systemd_boot(self) -> None:
        """The entries of today's kernels, and the file from which kernel-install makes those of later ones."""
        template = self.node.read(boot.KERNEL_CMDLINE) or self.node.read("/usr/lib/kernel/cmdline")
        if not template:
            running = boot.running_arguments(self.node)
            template = " ".join(word for word in running if not word.startswith(("BOOT_IMAGE=", "initrd="))) + "\n"
        self.writer.write(boot.KERNEL_CMDLINE, self.change.edit(template), f"make new kernels {self.why}")
        for entry in self.loader.entries:
            edited = boot_entry.edit(self.node.read(entry.path) or "", self.change)
            self.writer.write(entry.path, edited, self.why, activation=self.activation)

    def kernelstub(self) -> None:
        """Its file is edited, because `kernelstub --delete-options` shuffles the arguments that remain."""
        try:
            config = json.loads(self.node.read(boot.KERNELSTUB_CONFIG) or "")
            user = config["user"] if "user" in config else config.setdefault("user", dict(config["default"]))
            options = user["kernel_options"]
            text = options if isinstance(options, str) else " ".join(options)
        except (ValueError, KeyError, TypeError) as error:
            raise RepairError(f"{boot.KERNELSTUB_CONFIG} is not as kernelstub writes it: {error}") from None
        user["kernel_options"] = cmdline.split(self.change.edit(text))
        self._generate(boot.KERNELSTUB_CONFIG, json.dumps(config, indent=2), ["kernelstub"])

    def confirm(self) -> list[str]:
        """The tools exit 0 also when something overrides them, so read what the loader will read.

        Returns the arguments in use that were only in grub.cfg, and so have gone.
        """
        self.writer.refresh()
        self.node.forget()
        now = boot.loader(self.node)
        if now is None:
            raise RepairError("no boot entry is left")
        problems = _shortfalls(now, self.change)
        if problems:
            raise RepairError(f"the generated boot entry {problems[0]}; something else sets its arguments")
        if self.loader.default and now.default:
            lost = self.change.others(self.loader.default.arguments) - self.change.others(now.default.arguments)
            names = " ".join(sorted(map(str, lost)))
            if lost and now.kind != boot.GRUB:
                raise RepairError(f"the new boot entry would lose {names}")
            kept = {each.name for each in cmdline.settings(now.default.arguments)}
            live = cmdline.settings(boot.running_arguments(self.node))
            needed = sorted(str(each) for each in lost if each in live and each.name not in kept)
            if needed:
                return needed
            if lost:  # The next kernel update would have done the same, and so would putting the old files back.
                self.writer.changes.append({"summary": f"update-grub dropped {names}, which its settings do not have"})
        return []


def _shortfalls(loader: boot.Loader, change: Change) -> list[str]:
    entries = [*([loader.default] if loader.default and loader.default.image else []), *loader.entries]
    found = ((entry, change.shortfall(entry.arguments)) for entry in entries)
    return [f"at {entry.path}:{entry.line} {' and '.join(problems)}" for entry, problems in found if problems]


def apply(writer: Writer, topic: str, present: Sequence[str], absent: Sequence[str]) -> None:
    if not re.fullmatch(r"[a-z0-9_]+", topic):
        raise RepairError(f"topic is {topic!r}, but may hold only lower-case letters, digits and underscores")
    try:
        change = Change(present, absent)
    except ValueError as error:
        raise RepairError(str(error)) from None
    if writer.node.image:
        raise RepairError(f"an image's kernel arguments are set {provisioner.setting_arguments(writer.node, present)}")
    refusal, loader = boot.why_not_editable(writer.node), boot.loader(writer.node)
    if refusal or loader is None:
        raise RepairError(refusal)
    if not _shortfalls(loader, change):
        return
    edit = _Edit(writer, loader, topic, change)
    ways = {
        boot.GRUB: edit.grub,
        boot.GRUBBY: edit.grubby,
        boot.SYSTEMD_BOOT: edit.systemd_boot,
        boot.KERNELSTUB: edit.kernelstub,
    }
    ways[loader.kind or ""]()
    needed = [] if writer.check_mode else edit.confirm()
    if set(needed) - set(present):
        # The node may not boot without them.
        apply(writer, topic, [*present, *needed], absent)
