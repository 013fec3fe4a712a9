import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.areas.memlock import repair
from ansible_collections.nodemend.gpu.plugins.module_utils.changes.error import RepairError
from ansible_collections.nodemend.gpu.plugins.module_utils.finding import Status
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook
from support import rdma, slurmd
from support.memlock import healthy, limits, stock
from support.packages import rpms
from support.slurmd import MIB

PAM = "memlock.pam"
SITE = "/etc/security/limits.d/site.conf"
OURS = "/etc/security/limits.d/zz-nodemend-memlock.conf"
DEBIAN_13 = "1.7.0-5"


@pytest.fixture
def gpu(node):
    """A GPU node with an adapter and no scheduler, so jobs start from logins."""
    node.gpu()
    rdma.adapter(node)
    stock(node)
    return node


def mend(node, **variables):
    with node.writer(**variables) as writer:
        repair.raise_logins(writer)
    return [change["path"] for change in writer.changes]


def test_the_area_does_not_apply_without_gpu_rdma_or_slurm(node):
    stock(node)
    limits(node, "* - memlock 64")
    assert {finding.status for finding in node.findings("memlock").values()} == {Status.SKIPPED}
    assert node.finding(PAM, rdma_required=True).status == Status.FAULT


def test_a_healthy_node_is_ok_and_untouched(gpu):
    healthy(gpu)
    assert gpu.finding(PAM).status == Status.OK
    assert mend(gpu) == []


def test_the_default_limit_is_a_fault_where_rdma_jobs_start_from_logins(gpu):
    assert gpu.finding(PAM).status == Status.FAULT
    assert gpu.finding(PAM, memlock_limit="8M").status == Status.OK


def test_the_default_limit_is_a_warning_without_rdma(node):
    node.gpu()
    stock(node)
    assert node.finding(PAM).status == Status.WARN


def test_a_stock_compute_node_has_no_fault(gpu):
    slurmd.healthy(gpu, settings="")
    statuses = {name: finding.status for name, finding in gpu.findings("memlock", "slurmd").items()}
    assert max(statuses.values()) == Status.WARN
    assert statuses["memlock.slurmd"] == Status.OK
    limits(gpu, "* hard memlock 64")
    assert gpu.finding(PAM).status == Status.FAULT


def test_a_cpu_only_login_node_is_at_fault_only_while_slurm_carries_its_limit(node):
    stock(node)
    slurmd.client(node)
    finding = node.finding(PAM)
    assert (finding.status, "every job submitted from here" in finding.summary) == (Status.FAULT, True)
    slurmd.client(node, "PropagateResourceLimitsExcept=MEMLOCK\n")
    limits(node, "* - memlock 64")
    assert node.finding(PAM).status == Status.SKIPPED


def test_a_controller_that_also_computes_is_a_submit_host(gpu):
    slurmd.healthy(gpu, settings="")
    gpu.service("slurmctld", 901)
    assert gpu.finding(PAM).status == Status.FAULT


def test_a_group_line_is_named_though_a_later_wildcard_is_unlimited(gpu):
    limits(gpu, "# site", "@hpc hard memlock 64")
    limits(gpu, "* - memlock unlimited", "root - memlock unlimited", name="zzz-fix.conf")
    finding = gpu.finding(PAM)
    assert finding.summary.startswith("logins of @hpc may lock only 64 KiB")
    assert finding.evidence == (f"{SITE}:2 @hpc hard memlock 64",)
    assert mend(gpu) == ["/etc/security/limits.d/zzzz-nodemend-memlock.conf"]
    assert gpu.finding(PAM).status == Status.OK


def test_a_unit_after_the_number_is_pointed_out(gpu):
    limits(gpu, "* - memlock 64G")
    assert "ignores the unit" in gpu.finding(PAM).evidence[0]


def test_root_left_out_on_debian_is_a_warning(gpu):
    limits(gpu, "* - memlock unlimited")
    finding = gpu.finding(PAM)
    assert (finding.status, "leave root out" in finding.evidence[0]) == (Status.WARN, True)
    rpms(gpu, pam="1.5.1-19.el9")
    assert gpu.finding(PAM).status == Status.OK


def test_lines_for_a_packages_own_accounts_are_no_fault(gpu):
    healthy(gpu)
    limits(gpu, "@pipewire - memlock 4194304", "postgres - memlock 64", "1:999 - memlock 64", name="25-pw.conf")
    assert gpu.finding(PAM).status == Status.OK


@pytest.mark.parametrize("domain", ["@users", "@from-ldap", "from-ldap", "researcher", "5000:"])
def test_a_low_line_that_may_reach_a_person_is_a_fault(gpu, domain):
    healthy(gpu)
    limits(gpu, f"{domain} soft memlock 64", name="10-low.conf")
    assert gpu.finding(PAM).status == Status.FAULT
    mend(gpu)
    assert gpu.finding(PAM).status == Status.OK


def test_a_limit_raised_for_one_group_only_is_a_warning(gpu):
    limits(gpu, "@hpc - memlock unlimited")
    assert gpu.finding(PAM).status == Status.WARN


def test_debian_12_starts_from_process_1_and_debian_13_from_sshd(gpu):
    stock(gpu, init=64 * MIB, sshd=65536)
    slurmd.drop_in(gpu, "LimitMEMLOCK=64K", unit="ssh")
    assert gpu.finding(PAM, memlock_limit="64M").status == Status.OK
    stock(gpu, DEBIAN_13, init=64 * MIB, sshd=65536)
    finding = gpu.finding(PAM, memlock_limit="64M")
    assert "/etc/systemd/system/ssh.service.d/override.conf:2 LimitMEMLOCK=64K" in finding.evidence


def test_crlf_is_read_as_this_nodes_pam_reads_it(gpu):
    limits(gpu, "* - memlock unlimited\r", "root - memlock unlimited\r")
    assert gpu.finding(PAM).status == Status.OK
    stock(gpu, DEBIAN_13)
    assert gpu.finding(PAM).status == Status.FAULT


def test_missing_pam_limits_and_the_low_line_behind_it_are_mended_at_once(gpu):
    gpu.put("/etc/pam.d/sshd", "@include common-session\n#session required pam_limits.so")
    limits(gpu, "@hpc - memlock 64")
    assert "has no pam_limits.so" in gpu.finding(PAM).evidence[0]
    assert mend(gpu) == [OURS, "/etc/pam.d/sshd"]
    assert gpu.finding(PAM).status == Status.OK


def test_missing_pam_limits_is_harmless_if_sshd_has_enough(gpu):
    stock(gpu, sshd="unlimited")
    gpu.put("/etc/pam.d/sshd", "session required pam_unix.so\n")
    limits(gpu, "* - memlock 64")
    assert gpu.finding(PAM).status == Status.OK


def test_pam_limits_is_followed_through_includes_that_loop(gpu):
    healthy(gpu)
    gpu.put("/etc/pam.d/sshd", "session substack password-auth\n")
    gpu.put("/etc/pam.d/password-auth", "session include sshd\nsession required pam_limits.so\n")
    assert gpu.finding(PAM).status == Status.OK


def test_conf_hides_limits_d_so_the_repair_goes_into_that_file(gpu):
    healthy(gpu)
    gpu.put("/etc/pam.d/sshd", "session required pam_limits.so conf=/etc/site-limits\n")
    gpu.put("/etc/site-limits", b"# caf\xe9\n* - memlock 64")
    assert gpu.finding(PAM).status == Status.FAULT
    assert mend(gpu) == ["/etc/site-limits"]
    assert gpu.read_bytes("/etc/site-limits").startswith(b"# caf\xe9\n* - memlock 64\n* soft memlock unlimited\n")


def test_sshd_without_pam_gets_advice(gpu):
    healthy(gpu)
    gpu.put("/etc/ssh/sshd_config.d/10-site.conf", "usepam=no\n")
    finding = gpu.finding(PAM)
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    assert finding.evidence[0].startswith("/etc/ssh/sshd_config.d/10-site.conf:1")


def test_an_exemption_cannot_be_overridden_so_it_gets_advice(gpu):
    limits(gpu, "* - memlock unlimited", "root - memlock unlimited", "@hpc -")
    remedy = gpu.finding(PAM).remedy
    assert (remedy.role, f"{SITE}:3" in remedy.text) == (None, True)


def test_slurms_usepam_makes_limits_conf_decide_for_jobs(gpu):
    slurmd.healthy(gpu, "PropagateResourceLimitsExcept=MEMLOCK\nUsePAM=1\n")
    gpu.put("/etc/pam.d/slurm", "session required pam_limits.so\n")
    finding = gpu.finding(PAM)
    assert (finding.status, finding.summary[:29]) == (Status.FAULT, "job steps may lock only 8 MiB")
    mend(gpu)
    assert gpu.finding(PAM).status == Status.OK


def test_under_usepam_a_low_slurmd_is_not_reported_twice(gpu):
    stock(gpu, DEBIAN_13, sshd="unlimited")
    slurmd.healthy(gpu, "UsePAM=yes\n")
    slurmd.daemon(gpu, limits={"MEMLOCK": 65536})
    gpu.put("/etc/pam.d/slurm", "session required pam_limits.so\n")
    assert gpu.finding(PAM).status == Status.OK


def test_a_second_repair_keeps_what_the_first_granted(gpu):
    limits(gpu, "@hpc - memlock 64")
    mend(gpu)
    limits(gpu, "@hpc - memlock 64", "from-ldap - memlock 64")
    assert mend(gpu, memlock_limit="1G") == [OURS]
    assert "@hpc soft memlock unlimited\n" in gpu.read(OURS)
    assert mend(gpu, memlock_limit="1G") == []


def test_in_a_container_the_ceiling_is_named_and_nothing_is_written(gpu):
    slurmd.container(gpu)
    limits(gpu, "* - memlock unlimited")
    finding = gpu.finding(PAM)
    assert (finding.remedy.role, finding.summary.endswith("a ceiling of 8 MiB")) == (None, True)
    assert gpu.finding(PAM, memlock_limit=8192).status == Status.OK
    with pytest.raises(RepairError, match="above 8 MiB"):
        mend(gpu)


def test_in_a_container_pam_cannot_go_above_sshds_hard_limit(gpu):
    stock(gpu, sshd=65536)
    slurmd.container(gpu)
    slurmd.drop_in(gpu, "LimitMEMLOCK=64K", unit="ssh")
    finding = gpu.finding(PAM, memlock_limit=8192)
    assert (finding.status, finding.remedy.role) == (Status.FAULT, None)
    assert finding.evidence[-1] == "/etc/systemd/system/ssh.service.d/override.conf:2 LimitMEMLOCK=64K"
    assert mend(gpu, memlock_limit=8192) == []


def test_a_ulimit_in_a_shell_profile_is_named(gpu):
    healthy(gpu)
    gpu.put("/etc/profile.d/site.sh", "# ulimit -l 1\nulimit -l unlimited\nulimit -n 64\nulimit -S -l 64\n")
    finding = gpu.finding(PAM)
    assert (finding.status, finding.evidence) == (Status.WARN, ("/etc/profile.d/site.sh:4 ulimit -S -l 64",))


def test_a_file_that_cannot_be_read_makes_the_finding_unknown(gpu, monkeypatch):
    def read(path, read=gpu.read_bytes):
        if path == SITE:
            raise CannotLook(f"cannot read {path}")
        return read(path)

    healthy(gpu)
    monkeypatch.setattr(gpu, "read_bytes", read)
    assert gpu.finding(PAM).status == Status.UNKNOWN


@pytest.mark.parametrize(("who", "spares"), [("researcher", True), ("@students", True), ("*", False)])
def test_a_limit_for_only_some_users_spares_most_jobs(gpu, who, spares):
    limits(gpu, f"* - memlock unlimited\nroot - memlock unlimited\n{who} - memlock 4096")
    finding = gpu.finding(PAM)
    assert (finding.status, finding.spares_most_jobs) == (Status.FAULT, spares)
