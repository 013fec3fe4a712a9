"""A capture of a real kernel, with its IOMMU, ACS registers, GRUB and a verbs device."""

import pytest

from support import lab_captures


@pytest.mark.full
def test_a_capture_gives_the_findings_of_the_live_check(vm, tmp_path):
    vm.run("systemctl start soft-roce")
    vm.put("/etc/security/limits.d/10-site.conf", "@researcher - memlock 64\n")
    port = "/sys/class/infiniband/rxe0"
    private = vm.output(f"cat /sys/class/net/e*/address {port}/node_guid {port}/ports/1/gids/0; hostname -I").split()

    live, (plain, anonymised) = lab_captures.assert_replays(
        vm.lab, tmp_path, iommu_mode="passthrough", iommu_acs="disable"
    )

    statuses = {each["id"]: each["status"] for each in live["vm"]["findings"]}
    assert [statuses[name] for name in ("iommu.mode", "iommu.acs", "rdma.verbs")] == ["fault", "fault", "ok"]
    assert len([each for each in private if each in plain]) >= 3
    assert [each for each in ("researcher", *private) if each in anonymised] == []
