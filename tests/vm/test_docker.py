"""Real containers under real dockerd. The toolkit is a stand-in, whose runtime is plain runc."""

import re

import pytest

from support import toolkit_mirror

SLEEP = "busybox /bin/busybox sleep 3600"


@pytest.fixture(scope="module")
def docker(vm):
    vm.run("systemctl start docker && tar -C / -c bin/busybox | docker import - busybox")
    yield vm
    vm.run("docker ps --quiet | xargs -r docker kill; systemctl stop docker.socket docker containerd")


def state(vm, name):
    return vm.output(f"docker inspect --format '{{{{.State.Status}}}} {{{{.State.Pid}}}}' {name}")


def findings(result):
    return {each["id"]: each for each in result.json()["nodes"][0]["findings"]}


def test_a_running_container_survives_the_runtimes_registration(docker):
    policy = (
        "-e",
        "container_runtime_engines=docker",
        "-e",
        f"container_runtime_repo_url={toolkit_mirror.offer(docker)}",
    )
    docker.run(f"docker run --detach --network=none --name job {SLEEP}")
    before = state(docker, "job")

    result = docker.lab.nodemend("repair", "--yes", "--only", "container_runtime", *policy, "--format", "json")

    assert result.rc == 0
    assert before.startswith("running ")
    assert state(docker, "job") == before
    docker.run(f"docker run --detach --network=none --name gpu --runtime=nvidia -e NVIDIA_VISIBLE_DEVICES=all {SLEEP}")

    # The warning is true: only a restart, which would end both containers, enables --gpus.
    assert findings(result)["container_runtime.docker_gpus"]["remedy"]["disruption"] == "drain"
    assert "could not select device driver" in docker.run(f"docker run --gpus all {SLEEP}", check=False).stderr


def may_open_the_gpu(vm, name):
    """No driver is behind the device file, so an open that the cgroup allows ends in ENXIO."""
    error = vm.run(f"docker exec {name} /bin/busybox cat /dev/nvidiactl", check=False).stderr
    assert "No such device" in error or "not permitted" in error, error
    return "No such device" in error


def test_the_containers_that_are_named_are_those_that_a_reload_robs(docker):
    """Debian 12's runc is 1.1.5, which tells systemd only of the devices that have a link in /dev/char."""
    devices = "--device /dev/nvidiactl --device /dev/nvidia0"
    docker.run("docker kill job gpu && systemctl restart docker")
    docker.run("mknod /dev/nvidiactl c 195 255 && mknod /dev/nvidia0 c 195 0")
    docker.run(f"docker run --detach --network=none --name early {devices} {SLEEP}")
    docker.run("ln -s ../nvidiactl /dev/char/195:255 && ln -s ../nvidia0 /dev/char/195:0")
    docker.run(f"docker run --detach --network=none --name linked {devices} {SLEEP}")
    docker.run(f"docker run --detach --network=none --name hooked --gpus all {SLEEP}")

    # Any remedy that installs a package or reloads systemd then needs an empty node.
    docker.run("dpkg --force-depends --remove nvidia-container-toolkit")
    only = ("--only", "container_runtime", "-e", "container_runtime_engines=docker")
    found = findings(docker.lab.nodemend("check", *only, "--format", "json"))
    assert re.findall(r"from containers? (.*?) \(", str(found["container_runtime.reload"])) == ["hooked", "early"]
    assert found["container_runtime.docker_gpus"]["remedy"]["disruption"] == "drain"

    assert may_open_the_gpu(docker, "early")
    docker.run("systemctl daemon-reload")
    assert (may_open_the_gpu(docker, "early"), may_open_the_gpu(docker, "linked")) == (False, True)
