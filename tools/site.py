"""Build the site in ``_build/html`` from a staged copy of the book; ``--run`` runs the chapters."""

import argparse
import ast
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml

from tools import address, chapters, course, pages, pairs

BUILD = pairs.ROOT / "_build"
STAGE = BUILD / "source"


def stage() -> None:
    """Copy the pages and the stored notebooks into an empty staging folder."""
    for stale in (STAGE, BUILD / "html", BUILD / ".doctrees", BUILD / "jupyter_execute"):
        shutil.rmtree(stale, ignore_errors=True)
    for folder in ("book", "notebooks"):
        skip = shutil.ignore_patterns("*.py", "*.toml", ".*", "__pycache__")
        shutil.copytree(pairs.ROOT / folder, STAGE / folder, ignore=skip)
    shutil.copy(pairs.ROOT / "_toc.yml", STAGE)
    config = yaml.safe_load((pairs.ROOT / "_config.yml").read_text("utf-8"))
    if address.repository():
        config["repository"] = {"url": address.repository(), "branch": address.BRANCH}
        config["launch_buttons"]["colab_url"] = "https://colab.research.google.com"
        config["html"]["use_repository_button"] = True
    (STAGE / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")


def folding(code: str) -> list[str]:
    """Give the tag that hides a cell's code, if it only imports, lists source or words a result."""
    kinds = set()
    for node in ast.parse(code).body:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            kinds.add(ast.unparse(node.value.func))
        else:
            kinds.add(type(node).__name__)
    if kinds == {"source"}:
        return ["remove-input"]
    routine = {"Import", "ImportFrom", "plots.style", "Assert", "say"}
    return ["hide-input"] if kinds <= routine or "claim" in kinds else []


def dress(path: Path) -> None:
    """Give a staged notebook the cell metadata that only the site needs."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        options, tags = {}, pairs.tags(cell)
        shown = (each.get("metadata", {}).get("image/png") for each in cell.get("outputs", []))
        if alts := [image["alt"] for image in shown if image]:
            options["image"] = {"alt": " ".join(alts)}
        if cell.cell_type == "code" and not tags:
            tags = cell.metadata["tags"] = folding(cell.source)
        if "solution" in tags:
            options |= {"code_prompt_show": "Show solution", "code_prompt_hide": "Hide solution"}
        if "setup" in tags:
            tags.append("remove-cell")
        if "checker" in tags:
            tags.append("remove-output")
        cell.metadata["mystnb"] = options
    nbformat.write(notebook, path)


def build(source: Path, output: Path) -> None:
    """Run Jupyter Book with warnings as errors, writing to ``output/_build/html``."""
    program = Path(sys.executable).with_name("jupyter-book")
    command = [program, "build", "-q", "-W", "--keep-going", "--path-output", output, source]
    result = subprocess.run(command, cwd=pairs.ROOT, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{result.stdout}{result.stderr}\nThe site did not build cleanly.")


def main() -> None:
    """Stage the book, perhaps run its chapters, and build the site."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", action="store_true", help="run every chapter first")
    run = parser.parse_args().run
    stage()
    if run:
        chapters.run_all(pairs.scripts(), STAGE)
    address.fill_chapters(STAGE)
    print("Building the site...", flush=True)
    for archive in course.build(STAGE, BUILD / "course"):
        shutil.copy(archive, STAGE / "book" / "teaching")
    for path in STAGE.glob("notebooks/*/*.ipynb"):
        dress(path)
    pages.write(STAGE)
    build(STAGE, pairs.ROOT)
    print(f"Done. Open {BUILD / 'html' / 'index.html'}")


if __name__ == "__main__":
    main()
