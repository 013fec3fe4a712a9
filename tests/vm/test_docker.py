"""Real containers under real dockerd. The toolkit is a stand-in, whose runtime is plain runc."""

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

    # With a GPU container running, any remedy that installs a package or reloads systemd needs an empty node.
    docker.run("dpkg --force-depends --remove nvidia-container-toolkit")
    hook = findings(
        docker.lab.nodemend("check", "--only", "container_runtime.docker_gpus", *policy, "--format", "json")
    )
    assert "would take the GPUs from container gpu " in hook["container_runtime.docker_gpus"]["evidence"][-1]
