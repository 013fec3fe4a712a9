"""Runs on a lab node: build stand-in packages into a local repository, for the real apt or dnf to install.

    python3 stand_in_repository.py apt|dnf JSON

JSON lists packages, each with `name` and `versions`, and if needed `depends`, `conflicts`, `script` (shell, run after
installation), `library` (a soname) and `empty` (the versions whose .deb has no files).
In `depends`, `@` stands for the package's own version.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path("/srv/stand-ins")
MULTIARCH = f"usr/lib/{subprocess.getoutput('uname -m')}-linux-gnu"


def run(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, **options).stdout


def payload(root, package, version):
    """The package's one file. A library is a copy of a small real one under a new soname, so that ldconfig lists it."""
    soname = package.get("library")
    if soname:
        path = root / MULTIARCH / f"{soname.partition('.so')[0]}.so.{version.partition('-')[0]}"
        donor = "libutil.so.1"
        assert len(soname) <= len(donor)
        content = Path("/", MULTIARCH, donor).read_bytes()
        content = content.replace(donor.encode(), soname.encode().ljust(len(donor), b"\0"))
    else:
        path, content = root / "usr/share/stand-ins" / package["name"], version.encode()
    path.parent.mkdir(parents=True)
    path.write_bytes(content)
    if soname:
        path.with_name(soname).symlink_to(path.name)
    return [f"/{each.relative_to(root)}" for each in path.parent.iterdir()]


def script(package):
    return "#!/bin/sh\nset -e\n" + ("ldconfig\n" if "library" in package else "") + package.get("script", "") + "\n"


def relations(package, version):
    fields = (("Depends", package.get("depends")), ("Conflicts", package.get("conflicts")))
    return {field: value.replace("@", version) for field, value in fields if value}


def deb(work, package, version):
    if version in package.get("empty", ()):
        (work / "usr").mkdir()  # dpkg forgets such a package once it unpacks another that has this directory too.
    else:
        payload(work, package, version)
    control = {
        "Package": package["name"],
        "Version": version,
        "Architecture": run("dpkg", "--print-architecture", text=True).strip(),
        "Maintainer": "The nodemend maintainers",
        "Description": "A stand-in",
        **relations(package, version),
    }
    (work / "DEBIAN").mkdir()
    (work / "DEBIAN/control").write_text("".join(f"{field}: {value}\n" for field, value in control.items()))
    for name, text in (("postinst", script(package)), ("postrm", script({**package, "script": ""}))):
        (work / "DEBIAN" / name).write_text(text)
        (work / "DEBIAN" / name).chmod(0o755)
    work.chmod(0o755)
    run("dpkg-deb", "--build", "-Znone", work, REPOSITORY / f"{package['name']}_{version}.deb")


def rpm(work, package, version):
    files = payload(work / "payload", package, version)
    needs = "".join(
        f"{field.replace('Depends', 'Requires')}: {value.replace('(', '').replace(')', '')}\n"
        for field, value in relations(package, version).items()
    )
    # A shell scriptlet would make the package require /bin/sh, which no rpm provides on this node.
    (work / "spec").write_text(
        "Name: {}\nVersion: {}\nRelease: {}\n".format(package["name"], *version.split("-"))
        + f"Summary: A stand-in\nLicense: MIT\nAutoReqProv: no\n{needs}%description\nA stand-in\n"
        + f"%install\ncp -a {work}/payload/. %{{buildroot}}\n"
        + f"%post -p <lua>\nos.execute([==[{script(package)}]==])\n"
        + '%postun -p <lua>\nos.execute("ldconfig")\n%files\n'
        + "\n".join(files)
    )
    macros = (f"_topdir {work}", f"_rpmdir {REPOSITORY}", "__os_install_post %{nil}", "_build_id_links none")
    run("rpmbuild", "-bb", "--quiet", *(f"--define={macro}" for macro in macros), work / "spec")


def offer_to_apt():
    (REPOSITORY / "Packages").write_bytes(run("apt-ftparchive", "packages", ".", cwd=REPOSITORY))
    # The only source, so that no test waits for a mirror or depends on what it holds.
    for source in [Path("/etc/apt/sources.list"), *Path("/etc/apt/sources.list.d").iterdir()]:
        source.unlink(missing_ok=True)
    Path("/etc/apt/sources.list").write_text(f"deb [trusted=yes] copy:{REPOSITORY} ./\n")


def offer_to_dnf():
    """Also make Debian pass for a member of the RHEL family."""
    run("createrepo_c", REPOSITORY)
    files = {
        "/etc/yum.repos.d/stand-ins.repo": f"[stand-ins]\nname=stand-ins\nbaseurl=file://{REPOSITORY}\ngpgcheck=0\n",
        "/etc/dnf/plugins/local.conf": "[main]\nenabled = false\n",
        "/etc/dnf/vars/releasever": "9\n",
        "/etc/rpm/macros": "%_dbpath /var/lib/rpm\n",
        "/etc/os-release": 'ID=stand-in\nID_LIKE="rhel fedora"\nVERSION_ID=9\n',
    }
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def main(manager, listing):
    build, offer = {"apt": (deb, offer_to_apt), "dnf": (rpm, offer_to_dnf)}[manager]
    REPOSITORY.mkdir(exist_ok=True)
    for package in json.loads(listing):
        for version in package["versions"]:
            with tempfile.TemporaryDirectory() as work:
                build(Path(work), package, version)
    offer()


if __name__ == "__main__":
    main(*sys.argv[1:])
