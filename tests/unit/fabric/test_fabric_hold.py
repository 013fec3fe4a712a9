"""A drain that does not come about leaves no lock behind."""

import pytest

from ansible_collections.nodemend.gpu.plugins.module_utils.fabric import hold
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance import lease
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.budget import Budget
from ansible_collections.nodemend.gpu.plugins.module_utils.maintenance.drain import Withheld
from ansible_collections.nodemend.gpu.plugins.module_utils.node import CannotLook, Result
from ansible_collections.nodemend.gpu.plugins.module_utils.policy import Policy

IDLE = "NodeName=gpu01\n   State=IDLE\n"
OUT = "NodeName=gpu02\n   State=IDLE+DRAIN\n   Reason=nodemend: repair\n"


@pytest.mark.parametrize(
    ("cluster", "failure"), [(Result(1, "", "Socket timed out"), CannotLook), (IDLE + OUT, Withheld)]
)
def test_the_lease_is_given_up_if_slurm_stops_answering_or_the_budget_is_spent(node, cluster, failure):
    node.answer("scontrol show aliases", "gpu01")
    node.answer("scontrol --all show node gpu01", IDLE)
    node.answer("scontrol --all show node", cluster)
    run = lease.Run("r1", Policy({"nodemend_scheduler": "slurm"}), "controller", 1)
    with pytest.raises(failure):
        hold.take(node, run, Budget(1, {}), [])
    assert (lease.is_taken(node), hold.is_held(node)) == (False, False)
