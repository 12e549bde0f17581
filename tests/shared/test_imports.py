import ast
import subprocess
import sys
from pathlib import Path

import pytest

import graphomics

LIBRARY = Path(graphomics.__file__).parent
SUBJECTS = ["spatial", "links", "timecourse", "connectome"]
# A package may import only those of a lower level. Shared modules are at level 0.
LEVELS = {"studies": 3, "datasets": 2} | dict.fromkeys(SUBJECTS, 1)


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = ((prefix + alias.name).split(".") for alias in node.names)
            yield from (name[1] for name in names if name[0] == "graphomics" and name[1:])


def test_imports_run_one_way():
    upward = []
    for path in LIBRARY.rglob("*.py"):
        own = path.relative_to(LIBRARY).parts[0]
        for other in set(imported_packages(path)) - {own}:
            if LEVELS.get(other, -1) >= LEVELS.get(own, 0):
                upward.append(f"{path.relative_to(LIBRARY)} imports {other}")
    assert upward == []


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import graphomics", {"numpy", "pandas"}),
        (
            "from graphomics.timecourse import *; from graphomics.connectome import *",
            {"torch", "scanpy"},
        ),
    ],
)
def test_nothing_heavy_is_loaded_needlessly(code, unwanted):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(command, text=True).split())
