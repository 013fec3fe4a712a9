"""What the other VM tests take for granted."""

import pytest

pytestmark = pytest.mark.full


def test_the_saved_machine_has_a_translating_iommu_and_live_acs(vm):
    assert vm.read("/sys/bus/pci/devices/0000:02:00.0/iommu_group/type") == "DMA-FQ\n"
    assert vm.output("setpci -s 00:02.0 ECAP_ACS+6.w") == "001d"


def test_slurm_runs_a_job_after_the_resume(vm):
    assert vm.output("srun id -un", user="researcher") == "researcher"


def test_slurm_starts_only_when_the_network_is_up(vm):
    def started(unit):
        return int(vm.output(f"systemctl show --value -p ActiveEnterTimestampMonotonic {unit}"))

    assert 0 < started("systemd-networkd-wait-online") < min(started("slurmd"), started("slurmctld"))
    assert "getaddrinfo" not in vm.output("cat /var/log/slurm/*.log")


def test_a_reset_discards_changes(vm):
    vm.run("touch /etc/left-behind && sync")
    vm.reset()
    assert not vm.succeeds("test -e /etc/left-behind")
