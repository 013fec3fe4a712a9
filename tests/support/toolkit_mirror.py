"""Build a signed mirror, laid out like NVIDIA's, of stand-ins for the container toolkit's four packages.

    python3 toolkit_mirror.py apt|dnf DIRECTORY
    python3 toolkit_mirror.py                    prints `archive()`

The stand-in runtime is plain runc, and gives no container a GPU. The key is made for the occasion.
"""

import base64
import hashlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
from email.utils import formatdate
from pathlib import Path

RELEASES = ("1.16.1", "1.19.1")
SETTINGS = "etc/nvidia-container-runtime/config.toml"
CTK = r"""[ "$1" = --version ] && exec echo "NVIDIA Container Toolkit CLI version @"
[ "$1 $2" = "cdi generate" ] || exit 1
cat > "${3#--output=}" <<END
cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
- name: all
  containerEdits:
    mounts:
    - hostPath: /usr/lib/libcuda.so.$(cat /sys/module/nvidia/version)
      containerPath: /usr/lib/libcuda.so.1
END"""
# Each package's dependencies and files. `@` stands for the release.
PACKAGES = {
    "libnvidia-container1": ([], {"usr/share/libnvidia-container1/stand-in": "@\n"}),
    "libnvidia-container-tools": (["libnvidia-container1"], {"usr/bin/nvidia-container-cli": "echo cli-version: @"}),
    "nvidia-container-toolkit-base": (
        [],
        {
            "usr/bin/nvidia-container-runtime": 'exec runc "$@"',
            "usr/bin/nvidia-ctk": CTK,
            SETTINGS: '[nvidia-container-cli]\nldconfig = "@/sbin/ldconfig"\n#no-cgroups = false\n',
        },
    ),
    "nvidia-container-toolkit": (
        ["libnvidia-container-tools", "nvidia-container-toolkit-base"],
        {"usr/bin/nvidia-container-runtime-hook": "cat > /dev/null"},
    ),
}


def run(*argv, **options):
    return subprocess.run(argv, check=True, capture_output=True, **options).stdout


def unpack(root, files, release):
    for name, text in files.items():
        program = name.startswith("usr/bin/")
        text = text.replace(" @", f" {release}")
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"#!/bin/sh\n# A stand-in.\n{text}\n" if program else text)
        (root / name).chmod(0o755 if program else 0o644)


def deb(work, repository, name, release):
    """Returns the package's entry in the index."""
    needs, files = PACKAGES[name]
    depends = ", ".join(f"{each} (= {release}-1)" for each in needs)
    control = (
        f"Package: {name}\nVersion: {release}-1\nArchitecture: all\nMaintainer: The nodemend maintainers\n"
        + (f"Depends: {depends}\n" if depends else "")
        + "Description: A stand-in\n"
    )
    conffiles = {"DEBIAN/conffiles": f"/{SETTINGS}\n"} if SETTINGS in files else {}
    unpack(work, {**files, **conffiles, "DEBIAN/control": control}, release)
    path = repository / f"{name}_{release}.deb"
    run("dpkg-deb", "--build", "--root-owner-group", "-Zgzip", work, path)
    data = path.read_bytes()
    return f"{control}Filename: ./{path.name}\nSize: {len(data)}\nSHA256: {hashlib.sha256(data).hexdigest()}\n\n"


def for_apt(work, mirror, gpg):
    repository = mirror / "stable/deb" / run("dpkg", "--print-architecture", text=True).strip()
    repository.mkdir(parents=True)
    entries = (deb(work / f"{name}-{each}", repository, name, each) for name in PACKAGES for each in RELEASES)
    index = "".join(entries).encode()
    (repository / "Packages").write_bytes(index)
    release = (
        f"Date: {formatdate(0, usegmt=True)}\nSHA256:\n {hashlib.sha256(index).hexdigest()} {len(index)} Packages\n"
    )
    (repository / "InRelease").write_bytes(run(*gpg, "--clearsign", input=release.encode()))


def for_dnf(work, mirror, gpg):
    repository, release = mirror / "stable/rpm" / os.uname().machine, RELEASES[-1]
    for name, (needs, files) in PACKAGES.items():
        unpack(work / name, files, release)
        (work / "spec").write_text(
            f"Name: {name}\nVersion: {release}\nRelease: 1\nSummary: A stand-in\nLicense: MIT\nAutoReqProv: no\n"
            + "".join(f"Requires: {each} = {release}-1\n" for each in needs)
            + f"%description\nA stand-in\n%install\ncp -a {work / name}/. %{{buildroot}}\n%files\n"
            + "".join(f"/{os.path.dirname(path) if path == SETTINGS else path}\n" for path in files)
        )
        macros = (f"_topdir {work}", f"_rpmdir {repository.parent}", "__os_install_post %{nil}")
        run("rpmbuild", "-bb", *(f"--define={macro}" for macro in macros), work / "spec")
    run("createrepo_c", repository)
    run(*gpg, "--armor", "--detach-sign", repository / "repodata/repomd.xml")


def build(manager, mirror):
    mask = os.umask(0o022)
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as home:
        # Dated in the past, because the clock of a virtual machine may lag.
        gpg = ("gpg", "--homedir", home, "--batch", "--faked-system-time", "20240101T000000!")
        try:
            run(*gpg, "--passphrase", "", "--quick-generate-key", "Stand-in mirror", "ed25519", "sign", "never")
            {"apt": for_apt, "dnf": for_dnf}[manager](Path(work), mirror, gpg)
            (mirror / "gpgkey").write_bytes(run(*gpg, "--armor", "--export"))
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent")
            os.umask(mask)


def archive():
    """The mirror for apt, as a tar file of the directory `toolkit-mirror` in base64."""
    data = io.BytesIO()
    with tempfile.TemporaryDirectory() as directory, tarfile.open(fileobj=data, mode="w:gz") as tar:
        build("apt", Path(directory, "mirror"))
        tar.add(Path(directory, "mirror"), "toolkit-mirror")
    return base64.b64encode(data.getvalue()).decode()


def offer(node):
    """Put the mirror for apt on a lab node, take every other source away, and return the mirror's path."""
    node.run("base64 -d | tar -xzC /srv && rm -f /etc/apt/sources.list", stdin=archive())
    return "/srv/toolkit-mirror"


if __name__ == "__main__":
    if sys.argv[1:]:
        build(sys.argv[1], Path(sys.argv[2]))
    else:
        print(archive())
