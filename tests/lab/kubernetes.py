"""A real Kubernetes control plane on loopback. It has no kubelet, so its pods are only records."""

import json
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from lab import host
from lab.node import execute
from lab.ports import free_port

PACKAGES = ("kubernetes-server", "kubernetes-client", "etcd")
PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")


def programs() -> dict[str, str] | None:
    """From PATH, or from conda-forge through micromamba. None if neither has them."""
    prefix = host.CACHE / "kubernetes"
    for search in (None, str(prefix / "bin")):
        found = {name: path for name in PROGRAMS if (path := shutil.which(name, path=search))}
        if len(found) == len(PROGRAMS):
            return found
    if not shutil.which("micromamba"):
        return None
    execute(["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", *PACKAGES], check=True, timeout=900)
    return {name: str(prefix / "bin" / name) for name in PROGRAMS}


class Kubernetes:
    def __init__(self, kubectl: list[str]) -> None:
        self.kubectl = kubectl

    def __call__(self, *args: str, stdin: str = "") -> str:
        return execute([*self.kubectl, *args], check=True, timeout=60, stdin=stdin.encode()).stdout.strip()

    def create(self, api: str, kind: str, metadata: dict[str, Any], **rest: Any) -> None:
        self("create", "-f", "-", stdin=json.dumps({"apiVersion": api, "kind": kind, "metadata": metadata, **rest}))

    def pod(self, name: str, node: str, owner: str) -> None:
        """A pod that is running and ready, under a controller of the kind `owner`."""
        api = "batch/v1" if owner == "Job" else "apps/v1"
        reference = {"apiVersion": api, "kind": owner, "name": name, "uid": name, "controller": True}
        spec = {"nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [{"name": "c", "image": "none"}]}
        self.create("v1", "Pod", {"name": name, "labels": {"app": name}, "ownerReferences": [reference]}, spec=spec)
        status = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}
        self("patch", "pod", name, "--subresource=status", f"--patch={json.dumps(status)}")


@contextmanager
def control_plane(found: dict[str, str], directory: Path) -> Iterator[Kubernetes]:
    client, peer, port = (free_port() for _ in range(3))
    token, key, config = secrets.token_hex(), directory / "accounts.key", directory / "kubeconfig"
    (directory / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    execute(["ssh-keygen", "-qt", "rsa", "-m", "PEM", "-N", "", "-f", str(key)], check=True, timeout=60)
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(directory / "apiserver.crt")}
    kubeconfig = {
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": {"token": token}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "current-context": "lab",
    }
    config.write_text(json.dumps(kubeconfig))
    kubectl = [found["kubectl"], f"--kubeconfig={config}", f"--cache-dir={directory / 'cache'}"]

    with ExitStack() as stack:

        def start(name: str, **options: object) -> None:
            log = stack.enter_context((directory / f"{name}.log").open("w"))
            argv = [found[name], *(f"--{option.replace('_', '-')}={value}" for option, value in options.items())]
            stack.callback(stack.enter_context(subprocess.Popen(argv, stdout=log, stderr=log)).kill)

        etcd, peers = f"http://127.0.0.1:{client}", f"http://127.0.0.1:{peer}"
        start(
            "etcd",
            data_dir=directory / "etcd",
            listen_client_urls=etcd,
            advertise_client_urls=etcd,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )
        start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=port,
            cert_dir=directory,
            token_auth_file=directory / "tokens",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_account_issuer="lab",
            endpoint_reconciler_type="none",
            disable_admission_plugins="ServiceAccount",
        )
        ready = [*kubectl, "get", "namespace", "default"]
        host.wait_until(lambda: execute(ready, check=False, timeout=60).rc == 0, "kube-apiserver", 120)
        start("kube-controller-manager", kubeconfig=config, controllers="disruption", leader_elect=False, secure_port=0)
        yield Kubernetes(kubectl)
