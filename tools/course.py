"""Make the course from the solved chapters: student notebooks, instructor's copies and slides."""

import copy
import re
import shutil
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tools import address, pairs, slides

SECRET = re.compile(r"^( *)# BEGIN SOLUTION\n.*?# END SOLUTION$", re.DOTALL | re.MULTILINE)


def blanked(code: str) -> str:
    """Replace each marked solution in some code by a gap."""
    return SECRET.sub(r"\1...  # your code here", code)


def student_copy(notebook: NotebookNode) -> NotebookNode:
    """Return a chapter without its solutions and without outputs."""
    student = copy.deepcopy(notebook)
    for cell in student.cells:
        if "solution" in pairs.tags(cell):
            empty = "# your code here" if cell.cell_type == "code" else "*Your answer here.*"
            cell.source = blanked(cell.source) if SECRET.search(cell.source) else empty
            cell.metadata = {"tags": ["answer"]}
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return student


def build(root: Path, into: Path) -> list[Path]:
    """Write the three sets of files for the notebooks below ``root``; return their archives."""
    shutil.rmtree(into, ignore_errors=True)
    parts: dict[str, list[NotebookNode]] = {}
    for path in sorted(root.glob("notebooks/*/*.ipynb")):
        notebook = nbformat.reads(address.filled(path.read_text("utf-8")), 4)
        for reader, version in {"student": student_copy(notebook), "instructor": notebook}.items():
            (into / reader / path.parent.name).mkdir(parents=True, exist_ok=True)
            nbformat.write(version, into / reader / path.parent.name / path.name)
        if path.parent.name != "own_data":
            parts.setdefault(path.parent.name, []).append(notebook)
    (into / "slides").mkdir()
    for part, notebooks in parts.items():
        opener = (root / "book" / "parts" / f"{part}.md").read_text("utf-8")
        heading = re.findall(r"^# (.*)", opener, re.MULTILINE)[0]
        slides.deck(heading, notebooks).save(into / "slides" / f"{part}.pptx")
    kinds = ("student", "instructor", "slides")
    return [Path(shutil.make_archive(str(into / kind), "zip", into, kind)) for kind in kinds]


if __name__ == "__main__":
    print(*build(pairs.ROOT, pairs.ROOT / "_build" / "course"), sep="\n")
