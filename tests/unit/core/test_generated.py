import runpy
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_role_specs_and_reference_pages_match_the_source():
    files = runpy.run_path(str(ROOT / "tools/generate.py"))["files"]()
    stale = [path for path, content in files.items() if (ROOT / path).read_text() != content]
    assert stale == [], "run python tools/generate.py"
    assert {path.split("/")[1] for path in files if path.startswith("roles/")} == {
        role.name for role in (ROOT / "roles").iterdir()
    }
