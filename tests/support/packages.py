"""Packages and libraries on a FakeNode, and stand-ins for apt and dnf that keep their databases."""

from ansible_collections.nodemend.gpu.plugins.module_utils.formats import ld_cache
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result, encode
from ansible_collections.nodemend.gpu.plugins.module_utils.system import loader

STATUS = "/var/lib/dpkg/status"
LOCKS = "/etc/dnf/plugins/versionlock.list"


def package(node, name, version, held=False, state="installed"):
    """Put a package into dpkg's database, or with no version take it out."""
    stanzas = [each for each in (node.read(STATUS) or "").split("\n\n") if each and f"Package: {name}\n" not in each]
    if version:
        want = "hold" if held else "install"
        stanzas.append(f"Package: {name}\nStatus: {want} ok {state}\nArchitecture: all\nVersion: {version}")
    node.put(STATUS, "".join(f"{each}\n\n" for each in stanzas))


def rpms(node, **versions):
    """Make the node a Rocky Linux 9 with these packages."""
    node.put("/etc/os-release", 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.4"\n')
    node.answer("rpm -qa", "".join(f"{name} {version} {node.arch}\n" for name, version in versions.items()))


def ldconfig(node, *paths):
    """Write a loader cache that lists `paths`, each under its base name, best first."""
    offset, rows, strings = ld_cache.HEADER.size + len(paths) * ld_cache.ENTRY.size, b"", b""
    for path in map(encode, paths):
        start = offset + len(strings)
        rows += ld_cache.ENTRY.pack(loader.ABIS[node.arch][0], start + path.rindex(b"/") + 1, start, 0, 0)
        strings += path + b"\0"
    node.put(loader.CACHE, ld_cache.HEADER.pack(ld_cache.MAGIC, len(paths), len(strings)) + rows + strings)


def apt(node, offers):
    """A stand-in for apt, without dependencies. `offers` maps each name to its versions, oldest first."""

    def operands(argv):
        return [word.partition("=")[::2] for word in argv[2:] if not word.startswith("-")]

    def install(argv):
        chosen = {name: version or offers.get(name, [""])[-1] for name, version in operands(argv)}
        for name, version in chosen.items():
            if version not in offers.get(name, ()):
                return Result(100, err=f"E: Version '{version}' for '{name}' was not found")
        if "--simulate" not in argv:
            for name, version in chosen.items():
                package(node, name, version)
        return "".join(f"Inst {name} ({version} stand-in [all])\n" for name, version in chosen.items())

    def purge(argv):
        for name, _ in [] if "--simulate" in argv else operands(argv):
            package(node, name, None)
        return "".join(f"Purg {name}\n" for name, _ in operands(argv))

    def mark(argv):
        for name in argv[2:]:
            stanza = next(each for each in node.read(STATUS).split("\n\n") if f"Package: {name}\n" in each)
            package(node, name, stanza.rpartition("Version: ")[2], held=argv[1] == "hold")

    node.answer("apt-get install", install)
    node.answer("apt-get purge", purge)
    node.answer("apt-get update")
    node.answer("apt-mark", mark)
    node.answer("apt-cache madison", lambda argv: "".join(
        f"{argv[-1]} | {version} | file:/srv ./ Packages\n" for version in offers.get(argv[-1], ())
    ))  # fmt: skip


def after_install(node, effect):
    """Give the stand-in for apt the files that its packages bring."""
    install = node.commands["apt-get", "install"]

    def with_files(argv):
        if "--simulate" not in argv:
            effect()
        return install(argv)

    node.answer("apt-get install", with_files)


def dnf(node, have, offers, effect=lambda: None):
    """A stand-in for dnf, for one transaction that brings all of `offers`."""

    def install(argv):
        rpms(node, **{**have, **offers})
        effect()

    rows = "".join(f" {name} x86_64 {version} mirror 1 k\n" for name, version in offers.items())
    rpms(node, **have)
    node.answer("dnf makecache")
    node.answer("dnf repoquery", "".join(f"{name} {version}\n" for name, version in offers.items()))
    node.answer("dnf install --assumeno", Result(1, f"Installing:\n{rows}\nTransaction Summary\n"))
    node.answer("dnf install --assumeyes", install)


def versionlock(node):
    node.put("/etc/dnf/plugins/versionlock.conf", f"[main]\nlocklist = {LOCKS}\n")
