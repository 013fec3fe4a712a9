"""Add NVIDIA's repository for the container toolkit, or a mirror of it, with its signing key."""

from __future__ import annotations

import base64
import http.client
import urllib.parse
import urllib.request

from ...changes.error import RepairError
from ...changes.writer import Writer
from ...formats.dropin import HEADER
from ...node import Node
from ...system import packages
from . import openpgp, repository

_LARGEST_KEY = 1 << 20


def _download(node: Node, location: str) -> bytes:
    url = urllib.parse.urlsplit(location)
    if url.scheme not in ("http", "https"):
        data = node.read_bytes(urllib.parse.unquote(url.path) if url.scheme else location)
        if data is None:
            raise OSError("there is no such file")
        return data
    login, _, server = url.netloc.rpartition("@")
    request = urllib.request.Request(url._replace(netloc=server).geturl())
    if login:
        token = base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    with urllib.request.urlopen(request, timeout=node.timeout) as response:
        return bytes(response.read(_LARGEST_KEY))


def _signing_key(writer: Writer) -> bytes:
    """In the form that the package manager reads: binary for apt, as published for dnf."""
    policy = writer.policy
    location = policy.container_runtime_repo_key or f"{policy.container_runtime_repo_url}/gpgkey"
    try:
        key = _download(writer.node, location)
        keyring = openpgp.binary(key)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise RepairError(
            f"cannot get the repository's signing key from {location}: {getattr(error, 'reason', error)}. "
            "For a mirror, set container_runtime_repo_url or container_runtime_repo_key"
        ) from None
    return keyring if packages.uses_dpkg(writer.node) else key


def add(writer: Writer) -> None:
    node, root = writer.node, writer.policy.container_runtime_repo_url
    root = f"file://{root}" if root.startswith("/") else root
    path, key_path = repository.files(node)
    if packages.uses_dpkg(node):
        text = f"deb [signed-by={key_path}] {root}/stable/deb/$(ARCH) /\n"
    else:
        # The signature is on the repository's index, which holds each package's checksum.
        settings = (
            f"baseurl={root}/stable/rpm/$basearch",
            "repo_gpgcheck=1",
            "gpgcheck=0",
            f"gpgkey=file://{key_path}",
        )
        lines = ("[nvidia-container-toolkit]", "name=NVIDIA Container Toolkit", "enabled=1", *settings)
        text = "".join(f"{line}\n" for line in lines)
    if repository.is_someone_elses(node, path):
        raise RepairError(f"{path} exists, but gives no toolkit to install; correct or remove it")
    why = "trust the signing key of the toolkit's repository"
    if writer.check_mode:
        writer.record("file", f"{why}, in {key_path}")  # A dry run fetches nothing.
    else:
        writer.write(key_path, _signing_key(writer), why)
    writer.write(path, HEADER + text, "add the toolkit's repository", mode=0o600 if "@" in root else 0o644)
