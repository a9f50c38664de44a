"""Imports point one way, in the order that docs/architecture.md lists the packages."""

import ast
import re

import pytest

from tests.support import DOCS, ROOT

PAGE = (DOCS / "architecture.md").read_text("utf-8")
LAYERS = [*re.findall(r"^\| `corelib/lanestep/(\w+)`", PAGE, re.MULTILINE), "text", "wording", "errors"]
LIBRARY = ROOT / "corelib" / "lanestep"
TERMINAL = ("lanestep_tui", "textual", "rich", "pygments")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_part_of_the_library_has_a_layer():
    parts = {path.relative_to(LIBRARY).parts[0].removesuffix(".py") for path in LIBRARY.rglob("*.py")}
    assert parts - {"__init__"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    above = [*TERMINAL, *(f"lanestep.{each}" for each in LAYERS[: LAYERS.index(layer)])]
    wrong = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path in (*LIBRARY.glob(f"{layer}.py"), *LIBRARY.glob(f"{layer}/**/*.py"))
        for name in imported_by(path)
        if any(f"{name}.".startswith(f"{each}.") for each in above)
    ]
    assert not wrong
