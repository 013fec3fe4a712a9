"""The six roles in a site's own play, on nodes where neither Slurm nor Docker has been started."""

import json
from pathlib import Path

import pytest

from lab import Hardware, NodeSpec, slurm
from support import provisioning

GRUB = Path(__file__).parents[2] / "molecule/iommu/files"
ROLES = ("memlock", "slurmd", "rdma", "iommu", "nccl", "container_runtime")
SOFTWARE = {"variant": "docker", "packages": ["grub-pc-bin", "grub2-common"], "privileged": True}
DAEMONS = "docker.socket docker containerd munge slurmctld slurmd"


def prepare(node):
    node.run(f"systemctl disable --now {DAEMONS}")
    provisioning.offer_packages(node)
    provisioning.plant(node)
    node.put("/usr/sbin/grub-probe", (GRUB / "stand-in-grub-probe").read_text(), mode=0o755)
    node.run("sh -e", stdin=(GRUB / "install-grub.sh").read_text())
    node.run("systemctl daemon-reload")


def start(node):
    spec = NodeSpec(node.name, slurm=["controller", "compute"])
    node.put("/etc/slurm/slurm.conf", slurm.configuration([spec]))
    node.put("/etc/slurm/cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    node.run(f"systemctl start {DAEMONS}")
    slurm.wait_until_idle(node, [spec])


@pytest.mark.full
def test_the_roles_work_before_any_service_has_started(start_lab, tmp_path):
    """`gpu01` has its hardware and sets no variable for that. `builder` has none, and is being provisioned."""
    hardware = Hardware(gpus=2, adapters=2, iommu="DMA-FQ")
    lab = start_lab(NodeSpec("gpu01", hardware=hardware, **SOFTWARE), NodeSpec("builder", **SOFTWARE))
    for node in lab:
        prepare(node)
    lab["builder"].run("systemctl enable slurmd")
    (tmp_path / "host_vars").mkdir()
    stated = {"nodemend_provisioning": True, "rdma_required": True, "iommu_mode": "passthrough"}
    (tmp_path / "host_vars/builder.json").write_text(json.dumps(stated))
    roles = [f"nodemend.gpu.{role}" for role in ROLES]
    play = {"hosts": "all", "gather_facts": False, "vars": provisioning.POLICY, "roles": roles}
    (tmp_path / "site.yml").write_text(json.dumps([play]))

    output = lab.playbook(str(tmp_path / "site.yml")).stdout

    assert "left alone: slurmd.service: slurmd is not enabled" in output
    assert "it acts with iommu_acs: disable" in output
    for node in lab:
        assert set(node.run(f"systemctl is-active {DAEMONS}", check=False).stdout.split()) == {"inactive"}
        assert not node.succeeds(f"ls {provisioning.STARTED}")
        assert node.succeeds("grep -E '^\\s*linux.* iommu=pt' /boot/grub/grub.cfg")
        start(node)
        provisioning.assert_mended(node)
    assert "mlx5_1" in lab["gpu01"].output("ibv_devices")
