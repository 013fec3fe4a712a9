"""Documentation that every module which changes a node shares."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  run:
    description:
      - The run that this change belongs to. The C(maintenance) role provides it as C(maintenance_run).
      - It holds the C(id) under which the change is journalled, and the C(policy).
    type: dict
    required: true
  private:
    description:
      - Variables of the policy that may hold a password, and so are not in O(run). They are never logged.
      - The C(maintenance) role provides them as C(maintenance_private).
    type: dict
attributes:
  check_mode:
    description: Reports what would change, and changes nothing.
    support: full
  diff_mode:
    description: Shows each change, with passwords and tokens masked.
    support: full
notes:
  - The old state goes into the node's journal first, so that C(nodemend undo) can restore it.
  - A file that another tool owns is never written.
"""
