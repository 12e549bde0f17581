"""Write what is made from results: verdicts, the API page, and the README's tables and figure.

``python -m tools.pages`` brings the README up to date.
"""

import base64
import importlib
import inspect
import re
from pathlib import Path

import nbformat
import pandas as pd

from graphomics.teaching.records import PAPERS, VERDICTS, sentence
from tools import pairs, performance

PACKAGES = ("spatial", "links", "timecourse", "connectome", "datasets", "studies", "teaching")


def claims(root: Path) -> pd.DataFrame:
    """Collect every claim in the stored notebooks, with its chapter."""
    rows = []
    for path in sorted(root.glob("notebooks/*/*.ipynb")):
        notebook = nbformat.read(path, 4)
        page = {"page": path.relative_to(root).with_suffix(".html").as_posix()}
        page["chapter"] = pairs.title(notebook)
        rows += [r | page | {"measured": sentence(r)} for r in pairs.records(notebook, "claim")]
    return pd.DataFrame(rows)


def tally(found: pd.DataFrame) -> str:
    """Count each paper's verdicts, as a Markdown table."""
    counts = pd.crosstab(found["paper"], found["verdict"])
    counts = counts.reindex(index=list(PAPERS), columns=list(VERDICTS), fill_value=0)
    return performance.markdown(counts.rename(index=PAPERS).reset_index())


def verdicts(found: pd.DataFrame) -> str:
    """Set out every claim, paper by paper, each linked to the cell that measured it."""
    sections = [tally(found)]
    for paper, name in PAPERS.items():
        rows = [
            {
                "The paper's claim": row.claim,
                "Measured here": f"{row.measured} *Data: {row.data}.*",
                "Verdict": f'<a href="../{row.page}#{row.anchor}">{row.verdict}</a>',
            }
            for row in found[found["paper"] == paper].itertuples()
        ]
        sections += [f"## {name}", performance.markdown(pd.DataFrame(rows))]
    return "\n\n".join(sections)


def api() -> str:
    """List the public functions and classes of each package for Sphinx's autodoc."""
    sections = []
    for name in PACKAGES:
        package = importlib.import_module(f"graphomics.{name}")
        sections += [f"## graphomics.{name}"]
        for member in sorted(package.__all__, key=str.lower):
            if callable(value := getattr(package, member)):
                kind = "autoclass" if inspect.isclass(value) else "autofunction"
                sections += [f"```{{eval-rst}}\n.. {kind}:: graphomics.{name}.{member}\n```"]
    return "\n\n".join(sections)


def fill(text: str, **blocks: str) -> str:
    """Put each named block between the lines ``<!-- name -->`` and ``<!-- end -->``."""
    for name, block in blocks.items():
        marked = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        text = marked.sub(lambda match, block=block: f"{match[1]}\n{block}\n\n{match[2]}", text)
    return text


def write(stage: Path) -> None:
    """Fill in the generated blocks of the staged pages."""
    book = stage / "book"
    blocks = {"verdicts": verdicts(claims(stage)), "api": api()}
    blocks["timings"] = performance.page(book / "reference")
    for path in book.rglob("*.md"):
        path.write_text(fill(path.read_text("utf-8"), **blocks), "utf-8")


def readme() -> str:
    """Return the README with its tables made from the stored results."""
    text = (pairs.ROOT / "README.md").read_text("utf-8")
    return fill(text, tally=tally(claims(pairs.ROOT)), ratios=performance.headline())


def cover() -> bytes:
    """Return the figure of the cell tagged ``cover``, which the README shows."""
    notebooks = (nbformat.read(script.with_suffix(".ipynb"), 4) for script in pairs.scripts())
    cell = next(cell for each in notebooks for cell in each.cells if "cover" in pairs.tags(cell))
    return base64.b64decode(cell.outputs[0]["data"]["image/png"])


if __name__ == "__main__":
    (pairs.ROOT / "README.md").write_text(readme(), "utf-8")
    (pairs.ROOT / "book" / "figures" / "cover.png").write_bytes(cover())
