"""The repository's address, which ``GRAPHOMICS_REPOSITORY`` sets.

``python -m tools.address`` writes it into every chapter's set-up cell and prints the branch to
which the result belongs. Colab buttons and set-up cells both point at that branch.
"""

import os
from pathlib import Path

BRANCH = "colab"
BLANK = "install()"


def repository() -> str:
    """Return the address, or an empty string if none is set."""
    return os.environ.get("GRAPHOMICS_REPOSITORY", "").rstrip("/")


def filled(code: str) -> str:
    """Make a set-up cell install from the repository, if its address is set."""
    return code.replace(BLANK, f"install('git+{repository()}@{BRANCH}')") if repository() else code


def fill_chapters(root: Path) -> None:
    """Fill in the set-up cell of every script and notebook below a folder."""
    for path in [*root.glob("notebooks/*/*.py"), *root.glob("notebooks/*/*.ipynb")]:
        path.write_text(filled(path.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    if not repository():
        raise SystemExit("Set GRAPHOMICS_REPOSITORY to the repository's address first.")
    fill_chapters(Path(__file__).parents[1])
    print(BRANCH)
