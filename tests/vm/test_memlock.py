"""The fault as users meet it, on a real kernel: a job cannot register memory with a real verbs device."""

REGISTER = """\
import ctypes, errno, mmap

SIZE = 32 * 1024 * 1024
verbs, pointer = ctypes.CDLL("libibverbs.so.1", use_errno=True), ctypes.c_void_p
verbs.ibv_get_device_list.restype = ctypes.POINTER(pointer)
verbs.ibv_open_device.restype = verbs.ibv_alloc_pd.restype = verbs.ibv_reg_mr.restype = pointer
domain = verbs.ibv_alloc_pd(pointer(verbs.ibv_open_device(pointer(verbs.ibv_get_device_list(None)[0]))))
memory = ctypes.c_char.from_buffer(mmap.mmap(-1, SIZE))
region = verbs.ibv_reg_mr(pointer(domain), ctypes.byref(memory), ctypes.c_size_t(SIZE), 1)
print("registered" if region else errno.errorcode[ctypes.get_errno()])
"""
JOB = "srun python3 -IS /opt/register.py"
EARLIER_JOB = "squeue --noheader --name=earlier --format=%T; pgrep -u researcher -x sleep"


def proof(vm):
    (node,) = vm.lab.nodemend("check", "--prove", "--only", "memlock.proof", "--format", "json").json()["nodes"]
    return node["status"]


def test_a_job_registers_memory_after_the_repair_and_an_earlier_job_survives(vm):
    vm.put("/opt/register.py", REGISTER)
    vm.put("/etc/systemd/system/slurmd.service.d/override.conf", "[Service]\nLimitMEMLOCK=64K\n")
    vm.put("/etc/security/limits.d/10-site.conf", "@researcher - memlock 64\n")
    # The usual advice, which loses to both.
    vm.put("/etc/security/limits.d/99-fix.conf", "* - memlock unlimited\n")
    vm.run("systemctl daemon-reload && systemctl restart soft-roce slurmd")
    vm.run("sbatch --job-name=earlier --output=/dev/null --wrap 'exec sleep 3600'", user="researcher")
    vm.wait_for("pgrep -u researcher -x sleep")
    earlier = vm.output(EARLIER_JOB)
    assert earlier.startswith("RUNNING")
    assert vm.output(JOB, user="researcher") == "ENOMEM"
    assert proof(vm) == "fault"

    repair = vm.lab.nodemend("repair", "--yes", "--only", "memlock,slurmd", "--format", "json")

    assert repair.rc == 0, repair.stdout + repair.stderr
    assert vm.output(f"{JOB}; srun bash -c 'ulimit -l'", user="researcher").split() == ["registered", "unlimited"]
    assert proof(vm) == "ok"
    assert vm.output(EARLIER_JOB) == earlier
    vm.run("scancel --name=earlier")
