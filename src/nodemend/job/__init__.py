"""From a Slurm job's id to its cause.

cluster -> evidence -> verdict -> report: who is asked, what they gave, what it means, and how that is put to the user.
The verdict rests on `ending`, how the job ended, and on `live` and `fit`, what the nodes' findings say of a cause.
"""

from collections.abc import Sequence

from ansible_collections.nodemend.gpu.plugins.module_utils.jobs.model import JobId
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy
from nodemend.diagnose import Diagnosis, catalogue
from nodemend.errors import BadInput
from nodemend.job import evidence, report, verdict
from nodemend.job.cluster import Cluster
from nodemend.target import Target

__all__ = ["diagnose_job"]


def diagnose_job(
    job: str, target: Target, policy: Policy, logs: Sequence[str] = (), signatures: Sequence[str] = ()
) -> Diagnosis:
    """`logs` are more of the job's output. No node is checked unless `target` has an inventory.

    Raises BadInput if the job cannot be found.
    """
    try:
        JobId.parse(job)
    except ValueError as error:
        raise BadInput(str(error)) from None
    known = catalogue.load(signatures)
    cluster = Cluster(target, policy)
    found = cluster.find(job)
    if logs and len(found.jobs) > 1:
        raise BadInput(f"job {job} is an array; name the task that the files belong to, such as {found.jobs[0].id}")
    cases = evidence.gather(cluster, found, known, logs)
    return report.of([verdict.judge(case, known) for case in cases], found.notes, target)
