import pytest

pytestmark = pytest.mark.on("debian12", "debian13")


def test_a_job_can_fill_more_than_the_old_size(node):
    job = "fallocate -l 100M /dev/shm/segment && stat -c %s /dev/shm/segment && rm /dev/shm/segment"
    assert node.output(f"srun sh -c '{job}'", user="researcher") == str(100 * 2**20)


def test_the_remount_kept_contents_and_flags(node):
    assert node.read("/dev/shm/from-before") == "kept\n"
    options = node.output("findmnt -no OPTIONS /dev/shm").splitlines()[-1].split(",")
    assert {"nosuid", "noexec", "size=2097152k"} <= set(options)


def test_the_next_boot_mounts_the_same(node):
    assert node.output("findmnt --fstab -no OPTIONS /dev/shm") == "nosuid,noexec,size=2048m,mode=1777"


def test_a_segment_outlives_its_owners_logout(node):
    assert node.output("touch /dev/shm/survivor && echo $XDG_SESSION_ID", user="researcher")
    node.wait_for("! loginctl show-user researcher")
    assert node.succeeds("test -e /dev/shm/survivor")


def test_a_new_container_gets_the_size(node):
    node.run("tar -c -T /dev/null | docker import - empty")
    container = node.output("docker create empty /none")
    assert node.output(f"docker inspect -f '{{{{.HostConfig.ShmSize}}}}' {container}") == str(2 * 2**30)
