"""A planted fault for each remedy that names a role, by area. test_roles.py has the role repair each one."""

import importlib

from ansible_collections.nodemend.gpu.plugins.module_utils.areas import AREAS
from support.role_cases.case import CASES as CASES

for area in AREAS.values():
    if area.role:
        importlib.import_module(f"{__name__}.{area.name}")
