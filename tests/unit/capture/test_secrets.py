"""No secret gets into a capture. Each is an ordinary word under an ordinary name, which only an allow-list stops."""

import json
import re

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.capture import document
from ansible_collections.nodemend.gpu.plugins.module_utils.formats.redaction import without_secrets
from ansible_collections.nodemend.gpu.plugins.module_utils.node import Result
from ansible_collections.nodemend.gpu.plugins.module_utils.node.captured import CapturedNode
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from ansible_collections.nodemend.gpu.plugins.module_utils.survey import survey
from ansible_collections.nodemend.gpu.plugins.module_utils.system import cri
from support import captures, container_runtime, driver, iommu, machines, memlock, packages, slurmd

#: Each secret is this word and then the place where it is.
PLANTED = re.compile(r"plum\w*")
CRI = "plugins.'io.containerd.grpc.v1.cri'"
DAEMON_JSON = {
    "runtimes": {"nvidia": {"path": "nvidia-container-runtime", "runtimeArgs": ["--site", "plumruntime"]}},
    "proxies": {"https-proxy": "http://site:plumproxy@proxy.example.com"},
    "log-opts": {"splunk-index": "plumlog", "plumlogname": 1},
    "registry-mirrors": ["https://mirror.example.com/plummirror/list.json"],
    "labels": ["site=plumlabel"],
}
CONFIG_TOML = f"""version = 2  # plumcomment
imports = ["/etc/containerd/site.toml"]
[{CRI}.registry.configs."plumregistry.example.com".auth]
username = "plumlogin"
[{CRI}.containerd.runtimes.nvidia.options]
BinaryName = "/usr/bin/nvidia-container-runtime"
Site = "plumoption"
"""
#: By path: what the file holds, and something of it that the capture must keep.
FILES = {
    "/etc/containerd/site.toml": (f"version = 2\n[{CRI}.registry.headers]\nX-Site = ['plumheader']\n", "version = 2"),
    "/etc/systemd/system/docker.service.d/proxy.conf": (
        '[Service]\n# plumunitcomment\nEnvironment="SITE=plumunit two" \\\n  OTHER=plumcontinued\n'
        "ExecStartPre=/usr/bin/fetch plumbefore\nLimitMEMLOCK=infinity\n",
        "LimitMEMLOCK=infinity",
    ),
    "/etc/systemd/system/slurmd.service.d/site.conf": (
        "[Service]\nEnvironment=SITE=plumslurmd\nEnvironmentFile=-/etc/default/slurmd\nExecStart=\n"
        "ExecStart=/bin/sh -c 'SITE=plumshell exec /usr/sbin/slurmd -D $SLURMD_OPTIONS $EXTRA'\n",
        "/usr/sbin/slurmd -D",
    ),
    "/etc/default/slurmd": (
        'SITE=plumfile\nEXTRA=plumused\nSLURMD_OPTIONS="-v --extra plumextra"\nLONG="one\nplumsecondline"\n',
        "-v --extra",
    ),
    f"/proc/{slurmd.PID}/cmdline": ("/usr/sbin/slurmd\0--authinfo\0plumargument\0--extra=plumvalue\0", "--authinfo"),
    slurmd.CONF: (
        f"{slurmd.CLUSTER}AccountingStoragePass=plumstorage # plumconfcomment\nAuthInfo=site=plumauthinfo\n"
        "JobCompLoc=mirror.example.com/plumjobs\nNodeName=gpu09 Comment=plumnode\n",
        "AccountingStoragePass=",
    ),
    "/proc/cmdline": (
        'root=iscsi:site:plumchap:back:plumreverse@192.0.2.9::::disk iommu=pt ww.site=plumboot a="b plumquoted"\n',
        "iommu=pt",
    ),
    "/boot/grub/grub.cfg": (
        "password_pbkdf2 root plumgrub\nset site=plumset\n"
        + iommu.grub_menu("iommu=pt ww.site=plummenu # plumremark", ["5.15.0-125-generic"]),
        "iommu=pt",
    ),
    "/etc/fstab": (
        "//site:plumsource@files.example.com/etc /etc cifs ro,site=plumcifs,,plumcomma 0 0 # plumfstab\n"
        "//files.example.com/plumshare /mnt cifs defaults 0 0\n",
        "/etc cifs ro,",
    ),
    "/etc/pam.d/sshd": (
        f"auth required pam_site.so plumauth\nsession optional pam_exec.so /bin/site plumpam\n{memlock.STACK}",
        "pam_exec.so",
    ),
    "/etc/security/limits.d/site.conf": ("* - memlock unlimited # plumlimits\n", "memlock unlimited"),
    "/etc/profile.d/site.sh": (
        "export SITE=plumprofile\nSITE=plumbeside; ulimit -l unlimited; fetch -s plumflag -uplumattached\n",
        "ulimit -l unlimited",
    ),
    "/etc/environment": (
        "SITE=plumglobal\nLD_LIBRARY_PATH=/opt/a; SITE=plumbetween; export LD_LIBRARY_PATH=/opt/b\n",
        "LD_LIBRARY_PATH=/opt/",
    ),
    "/etc/nccl.conf": (
        "# plumnote\nSITE=plumnccl\nNCCL_DEBUG=WARN # plumtrailing\nexport NCCL_IB_TC=106 SITE=plumsecond\n",
        "NCCL_DEBUG=WARN",
    ),
    "/etc/cdi/nvidia.yaml": ("kind: nvidia.com/gpu\ncontainerEdits:\n  env:\n  - SITE=plumcdi\n", "nvidia.com/gpu"),
    "/etc/modprobe.d/site.conf": ("options site a=plummodule\ninstall a /bin/b pluminstall\nblacklist c\n", "list c"),
    "/etc/udev/rules.d/90-rdma.rules": ('KERNEL=="uverbs*", MODE="0600", RUN+="/bin/site plumudev"\n', "0600"),
}


def capture(node):
    """The plain capture, once it and the anonymised one are known to hold no secret and to give the live findings."""
    texts = [captures.text_of(node, key) for key in (None, captures.KEY)]
    assert " ".join(sorted(set(PLANTED.findall("".join(texts))))) == ""
    plain, anonymised = (document.load(text.encode()) for text in texts)
    node.forget()
    live, *replayed = (survey(each, Policy()).to_json() for each in (node, *map(CapturedNode, (plain, anonymised))))
    assert captures.differences(live, replayed[0]) == []
    assert captures.verdicts(replayed[1]) == captures.verdicts(live)
    return plain


def printed(captured, start):
    return "".join(
        each["out"] + each.get("err", "") for each in captured["commands"] if start in " ".join(each["argv"])
    )


def test_redaction_alone_would_not_stop_these_secrets():
    for text, _ in FILES.values():
        assert PLANTED.findall(without_secrets(text))


def test_settings_are_kept_without_the_secrets_beside_them(node):
    machines.hgx_host(node)
    running = container_runtime.container(env=["SITE=plumcontainer"], DeviceRequests=[{}])
    info = {"HttpProxy": "plumhttp", "Labels": ["pluminfo"], "Runtimes": DAEMON_JSON["runtimes"]}
    container_runtime.docker(node, DAEMON_JSON, "--label site=plumdockerd", [running], **info)
    container_runtime.containerd(node, CONFIG_TOML)
    for path, (text, _) in FILES.items():
        node.put(path, text)
    for pid in (slurmd.PID, container_runtime.DOCKER_PID):
        node.put(f"/proc/{pid}/environ", f"SITE=plumenviron\0SLURM_CONF={slurmd.CONF}\0")
    slurmd.process(node, 4242, "/usr/bin/plumjob", "plumjobargument")
    node.units["slurmd.service"]["ExecStart"] = "{ path=/bin/sh ; argv[]=/bin/sh -c a plumshown\nSITE=plumnewline ; }"
    node.put("/dev/infiniband/uverbs0", mode=0o600)
    node.put("/etc/munge/munge.key", "plummunge")
    node.answer("munge", "MUNGE:plumcredential:\n")
    node.answer("systemctl show-environment", "SITE=plummanager\n")
    node.put("/etc/ssh/sshd_config", "UsePAM no # plumsshd\n")
    node.environ.update(SITE="plumown", SLURM_SITE="plumslurm", NCCL_DEBUG="WARN")
    driver.kernel_log(node, "Command line: iommu=pt site=plumlogged", "audit: plumaudit", "NVRM: loading")

    captured = capture(node)

    assert [path for path, (_, kept) in FILES.items() if kept not in captured["files"].get(path, "")] == []
    assert "nvidia-container-runtime" in captured["files"][container_runtime.DAEMON_JSON]
    assert "BinaryName" in captured["files"][container_runtime.CONFIG_TOML]
    assert "nvidia-container-runtime" in printed(captured, "docker info")
    assert "NVRM: loading" in printed(captured, "dmesg")
    assert "container train" in json.dumps(captured["answers"]["reload_hazards"])
    assert captured["environment"] == {"NCCL_DEBUG": "WARN"}
    assert captured["units"]["slurmd.service"]["ExecStart"] == "{ path=/bin/sh }"


@pytest.mark.parametrize(
    ("daemon_json", "config_toml"),
    [
        (json.dumps(DAEMON_JSON, indent=2)[:-1] + ",}", CONFIG_TOML + "Other = plumbare\n"),
        ('{"labels": ["plumopen],\n plumword: \'plumsingle\'} // plumrest', 'a = "plumopen\n[plumtable\n'),
    ],
    ids=["at the end", "in a string"],
)
def test_a_broken_file_keeps_only_its_error(node, daemon_json, config_toml):
    node.gpu()
    container_runtime.toolkit(node)
    container_runtime.docker(node, daemon_json)
    container_runtime.containerd(node, config_toml)

    found = str(captures.findings(capture(node)))

    assert re.search(r"daemon\.json:[0-9]", found)
    assert re.search(r"config\.toml:[0-9]", found)


def test_the_cri_answer_loses_its_registries(node, monkeypatch):
    node.gpu()
    container_runtime.toolkit(node)
    container_runtime.containerd(node, CONFIG_TOML)
    runtimes = {"containerd": {"runtimes": {"nvidia": {"options": {"BinaryName": "/usr/bin/runc"}}}}}
    config = {**runtimes, "registry": {"configs": {"plumhost": {"auth": {"username": "plumcri"}}}}}
    node.exchange = lambda *_: b"reply"
    entry = [(1, b"config"), (2, json.dumps(config).encode())]
    monkeypatch.setattr(cri, "_fields", lambda data: [(cri._INFO_FIELD, b"entry")] if data == b"reply" else entry)

    assert capture(node)["cri"] == runtimes


@pytest.mark.parametrize(
    "repository",
    [
        "https://site:plumlogin@mirror.example.com/plumpath/deb/amd64?site=plumquery",
        "https://private.nvidia.com/plumpath/deb/amd64",
        "https://nvidia.github.io/libnvidia-container/deb/amd64?site=plumquery",
    ],
)
def test_a_repository_is_not_named(node, repository):
    driver.healthy(node)
    container_runtime.docker(node)
    packages.package(node, "apt", "2.6.1")
    node.put("/etc/apt/sources.list.d/nvidia-docker.list", f"deb {repository} /\n")
    conflict = f"E: Conflicting values set for option Signed-By regarding source {repository}/ /: /a.gpg != \n"
    node.answer("apt-get indextargets", Result(100, err=conflict))
    node.answer("apt-cache madison", Result(100, err=conflict))

    assert "Conflicting values" in json.dumps(capture(node)["answers"]["apt_conflict"])


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("apt-cache madison", "E: Problem with MergeList /var/lib/apt/lists/mirror.example.com_plumpath_Packages"),
        ("dnf repoquery", "Error: Bad baseurl for repo site: mirror.example.com/plumpath"),
    ],
)
def test_a_package_manager_is_not_quoted(node, command, error):
    driver.healthy(node)
    container_runtime.docker(node)
    packages.package(node, "apt", "2.6.1")
    if command.startswith("dnf"):
        packages.rpms(node, dnf="4.14.0-9.el9")
    node.put("/etc/yum.repos.d/site.repo", "[site]\nbaseurl=https://mirror.example.com/plumrepo\n")
    node.answer(command, Result(1, err=error))

    assert "package lists" in json.dumps(capture(node)["failures"]["available_versions"])


def test_a_docker_inspect_that_is_cut_short_is_not_quoted(node):
    driver.healthy(node)
    container_runtime.toolkit(node)
    container_runtime.docker(node, containers=[container_runtime.container()])
    node.answer("docker inspect", Result(137, '[{"Config": {"Env": [\n"SITE=plumcontainer",'))

    assert "docker inspect" in json.dumps(capture(node)["failures"])


@pytest.mark.parametrize("line", ["StoragePas=plumtypo", "StoragePas plumspace", " plumleftover"])
@pytest.mark.parametrize("running", [True, False])
def test_a_line_that_slurm_cannot_parse_is_not_quoted(node, line, running):
    node.gpu()
    slurmd.healthy(node, "SlurmdLogFile=/var/log/slurmd.log\n")
    error = f'error: Parse error in file {slurmd.CONF} line 4: "{line}"\nfatal: Unable to process configuration file\n'
    node.answer("scontrol show aliases", Result(1, err=error))
    node.answer("journalctl", f"debug: plumjournal\n{error}")
    node.put("/var/log/slurmd.log", f"debug: plumlog\n{error}")
    if not running:
        node.service("slurmd", ActiveState="failed")

    assert "line 4" in json.dumps(capture(node))


def test_a_start_script_keeps_only_its_limit(node):
    node.gpu()
    slurmd.healthy(node)
    slurmd.drop_in(node, "ExecStart=\nExecStart=/opt/start-slurmd")
    node.put("/opt/start-slurmd", "#!/bin/sh\nA=plumabove\nB=plumbeside; ulimit -l 64; fetch -n plumflag # plumwhy\n")

    assert "ulimit -l 64" in capture(node)["answers"]["ulimit_in_start_script"]["slurmd"]
