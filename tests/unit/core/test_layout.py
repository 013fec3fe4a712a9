"""The direction of imports in plugins/module_utils, and that checks and readers reach a machine only through `Node`."""

import ast
import functools
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

PLUGINS = Path(__file__).parents[3] / "plugins"
PACKAGE = "ansible_collections.nodemend.gpu.plugins.module_utils"

#: From the bottom up. A module may import from its own layer and those below. Its longest matching pattern places it.
LAYERS = {
    "formats": ("formats", "formats.*"),
    "node": ("node", "node.*", "waiting"),
    "vocabulary": ("finding", "policy"),
    "system": ("system", "system.*", "disruption"),
    "checks": ("areas", "areas.*"),
    "survey": ("catalogue", "survey"),
    "jobs": ("jobs", "jobs.*"),
    "changes": ("changes", "changes.*"),
    "repairs": ("areas.*.repair*",),
    "maintenance": ("maintenance", "maintenance.*"),
    "fabric": ("fabric", "fabric.*"),
    "capture": ("capture", "capture.*"),
    "programs": ("entry", "health", "health_program", "inspection", "launch", "probe", "supervisor"),
}
#: The only imports that go up. Each asks whether a run has left the node out of service.
UPWARD = {
    ("areas.slurmd.state", "maintenance.marker"),
    ("catalogue", "maintenance.unfinished"),
    ("survey", "maintenance.unfinished"),
}
WRITING = ("changes", "repairs", "maintenance", "fabric")
#: All that a capture takes from those layers: a way to save its own file, and the name of the marker.
FOR_CAPTURES = {("capture.saving", "changes.atomic"), ("capture.rules_host", "maintenance.marker")}

#: The layers that must give the same answer for a capture as for the machine.
BEHIND_NODE = ("formats", "vocabulary", "system", "checks")
#: What they may use of the standard library: a module whole, or one name in it.
PURE = {
    *("__future__", "abc", "base64", "bisect", "collections", "copy", "dataclasses", "difflib", "enum", "errno"),
    *("fnmatch", "functools", "hashlib", "ipaddress", "itertools", "json", "math", "operator", "re", "shlex", "stat"),
    *("statistics", "string", "struct", "textwrap", "typing", "zlib"),
    *("ast.literal_eval", "contextlib.contextmanager", "contextlib.suppress", "io.BytesIO", "io.StringIO"),
    *("lzma.LZMAError", "os.stat_result", "os.statvfs_result", "pathlib.PurePosixPath", "posixpath.normpath"),
    *("os.path.samestat", "signal.SIGALRM", "signal.SIGKILL", "signal.strsignal"),
    *(f"os.path.{name}" for name in ("basename", "dirname", "isabs", "join", "normpath", "split", "splitext")),
}
IMPURE_BUILTINS = {"open", "input", "eval", "exec", "__import__"}
EXCUSED = {
    # It reads a file of settings that the user names, and no check calls it.
    "formats.bounds": {"open", "os.path.expanduser"},
    # They unpack a stream that `Node` has opened.
    "system.slurmd_log": {"bz2.open", "gzip.open", "lzma.open"},
    # A proof runs only on the live machine.
    "areas.memlock.proof": {"mmap.PAGESIZE"},
}


@functools.cache
def sources():
    """By dotted name, in which a package is `NAME.__init__`."""
    top = PLUGINS / "module_utils"
    return {".".join(path.relative_to(top).with_suffix("").parts): path.read_text() for path in top.rglob("*.py")}


def layer_of(module):
    name = module.removesuffix(".__init__")
    matches = [(len(each), layer) for layer, patterns in LAYERS.items() for each in patterns if fnmatchcase(name, each)]
    return max(matches)[1] if matches else None


def imports(module, source):
    """What it imports from module_utils, also inside a function or for types alone."""
    for statement in ast.walk(ast.parse(source)):
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            base = f"{PACKAGE}.{module}".split(".")[: -statement.level] if statement.level else []
            names = [".".join(filter(None, [*base, statement.module, alias.name])) for alias in statement.names]
        else:
            continue
        for name in (name.removeprefix(f"{PACKAGE}.") for name in names if name.startswith(f"{PACKAGE}.")):
            is_module = "." not in name or name in sources() or f"{name}.__init__" in sources()
            yield name if is_module else name.rpartition(".")[0]


def may_import(module, target):
    ours, theirs = layer_of(module), layer_of(target)
    if theirs == "capture":
        return ours == "capture" or module == "probe"
    if ours == "capture" and theirs in WRITING:
        return (module, target) in FOR_CAPTURES
    return (module, target) in UPWARD or list(LAYERS).index(theirs) <= list(LAYERS).index(ours)


def wrong_imports(module, source):
    return sorted({target for target in imports(module, source) if not may_import(module, target)})


def outside_names(source):
    """The full name of everything that the source takes from outside the collection, and its impure builtins."""
    nodes = list(ast.walk(ast.parse(source)))
    bound = {name: name for name in IMPURE_BUILTINS}
    for each in nodes:
        if isinstance(each, ast.Import):
            for alias in each.names:
                top = alias.name.partition(".")[0]
                bound[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(each, ast.ImportFrom) and not each.level:
            bound.update({alias.asname or alias.name: f"{each.module}.{alias.name}" for alias in each.names})

    def full_name(expression):
        if isinstance(expression, ast.Attribute):
            owner = full_name(expression.value)
            return owner and f"{owner}.{expression.attr}"
        return bound.get(expression.id) if isinstance(expression, ast.Name) else None

    owners = {each.value for each in nodes if isinstance(each, ast.Attribute)}
    return set(filter(None, (full_name(each) for each in nodes if each not in owners)))


def side_doors(module, source):
    if layer_of(module) not in BEHIND_NODE:
        return []
    names = outside_names(source)
    return sorted(name for name in names if not any(f"{name}.".startswith(f"{pure}.") for pure in PURE))


def test_each_module_has_a_layer():
    assert [module for module in sources() if layer_of(module) is None] == []


def test_imports_go_down():
    found = {module: wrong_imports(module, source) for module, source in sources().items()}
    assert {module: targets for module, targets in found.items() if targets} == {}


def test_each_import_that_is_excepted_is_still_made():
    assert [pair for pair in UPWARD | FOR_CAPTURES if pair[1] not in imports(pair[0], sources()[pair[0]])] == []


def test_checks_and_readers_reach_the_machine_only_through_node():
    found = {module: set(side_doors(module, source)) for module, source in sources().items()}
    assert {module: names for module, names in found.items() if names} == EXCUSED


@pytest.mark.parametrize(
    ("module", "source", "target"),
    [
        ("formats.size", "from ..node import Node", "node"),
        ("node.live", "from ..system import host", "system.host"),
        ("system.host", "def f():\n    from ..areas.shm.read import PATH", "areas.shm.read"),
        ("system.host", f"import {PACKAGE}.survey", "survey"),
        ("areas.shm.__init__", "from . import checks, repair", "areas.shm.repair"),
        ("areas.iommu.checks", "from .repair_acs import apply", "areas.iommu.repair_acs"),
        ("areas.shm.checks", f"from {PACKAGE}.changes.writer import Writer", "changes.writer"),
        ("areas.shm.capture", "from ... import capture", "capture"),
        ("areas.shm.repair", "from ...maintenance import lease", "maintenance.lease"),
        ("changes.writer", "from ..areas.shm import repair", "areas.shm.repair"),
        ("health", "from . import capture", "capture"),
        ("capture.__init__", "from ..changes import writer", "changes.writer"),
    ],
)
def test_a_planted_import_is_found(module, source, target):
    assert wrong_imports(module, source) == [target]


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("probe", "from . import capture"),
        ("capture.__init__", "from .. import catalogue, formats, node, survey, system"),
        ("areas.shm.__init__", "from . import capture"),
    ],
)
def test_capture_has_its_place(module, source):
    assert wrong_imports(module, source) == []


@pytest.mark.parametrize("module", ["system.host", "areas.shm.checks", "areas.shm.capture"])
@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("open('/etc/fstab')", "open"),
        ("import os\nos.environ['PATH']", "os.environ"),
        ("import os.path\nos.path.exists(os.path.join('/', 'etc'))", "os.path.exists"),
        ("import os as system\nsystem.stat('/')", "os.stat"),
        ("from os import access as may\nmap(may, [])", "os.access"),
        ("from os import path\npath.realpath('/')", "os.path.realpath"),
        ("import os\ngetattr(os, 'stat')", "os"),
        ("def f():\n    import subprocess\n    subprocess.run('true')", "subprocess.run"),
        ("import socket\nsocket.gethostname()", "socket.gethostname"),
        ("import time\ntime.time()", "time.time"),
        ("from pathlib import Path\nPath('/etc/fstab').read_text()", "pathlib.Path"),
        ("import resource\nresource.getrlimit(8)", "resource.getrlimit"),
        ("__import__('pwd')", "__import__"),
    ],
)
def test_a_planted_side_door_is_found(module, source, name):
    assert side_doors(module, source) == [name]
