"""How a planted fault is registered."""

from typing import NamedTuple


class Case(NamedTuple):
    id: str
    plant: object
    #: Text that must be both in the advice and in what the role writes or runs.
    agree_on: tuple
    variables: dict


CASES = {}


def case(finding_id, *agree_on, **variables):
    """Register a function that plants a fault on a node with one GPU."""

    def register(plant):
        CASES[f"{finding_id}-{plant.__name__}"] = Case(finding_id, plant, agree_on, variables)
        return plant

    return register


def chmod(node):
    node.answer("chmod", lambda argv: node.file(argv[2]).chmod(int(argv[1], 8)))
