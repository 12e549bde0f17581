"""What the own-data notebooks share: checked parameters, a report and a place for results."""

import ast
import atexit
import math
import shutil
import tempfile
from collections.abc import Iterable, MutableMapping
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from graphomics.tables.names import choose, listing, suggestion
from graphomics.teaching import say, table
from graphomics.teaching.records import Tolerance, escape, sentence
from graphomics.teaching.results import publish, worded

Kind = type | tuple[str, ...] | range
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def check_parameters(namespace: MutableMapping[str, Any], /, **kinds: Kind) -> None:
    """Check a notebook's parameters, convert them in place and show the values in effect.

    papermill only warns about a name that the notebook lacks, and would run on with the default.

    Parameters
    ----------
    namespace
        The notebook's ``globals()``.
    **kinds
        For each parameter: ``str``, ``int``, ``float``, ``bool``, a tuple of choices or a range
        of whole numbers. An empty string means "not given" for ``str``.
    """
    for name in _injected(namespace.get("In", [])):
        if name not in kinds:
            raise ValueError(
                f"This notebook has no parameter {name!r}.{suggestion(name, kinds)} "
                f"Its parameters are {listing(kinds, len(kinds))}."
            )
    for name, kind in kinds.items():
        namespace[name] = _convert(name, namespace[name], kind)
    shown = {name: str(namespace[name]) or "(not given)" for name in kinds}
    table(pd.Series(shown, name="value").rename_axis("parameter"))


def _injected(history: Iterable[str]) -> list[str]:
    """The names set by the cell that papermill adds, which starts with this comment."""
    cells = [cell for cell in history if cell.startswith("# Parameters\n")]
    nodes = ast.walk(ast.parse(cells[-1])) if cells else ()
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def _convert(name: str, value: Any, kind: Kind) -> Any:
    """The value as its kind; papermill passes 1 for ``-p label 1`` and "true" for a flag."""
    text = "" if value is None else str(value)
    if kind is str:
        return text
    if isinstance(kind, tuple):
        return choose(text, kind, name)
    if kind is bool:
        if text.lower() not in _TRUTH:
            raise ValueError(f"{name} must be True or False, not {text!r}.")
        return _TRUTH[text.lower()]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if kind is float:
        if not math.isfinite(number):
            raise ValueError(f"{name} must be a number such as 0.05, not {text!r}.")
        return number
    if not number.is_integer() or (isinstance(kind, range) and int(number) not in kind):
        limits = f" from {kind[0]:,} to {kind[-1]:,}" if isinstance(kind, range) else ""
        raise ValueError(f"{name} must be a whole number{limits}, not {text!r}.")
    return int(number)


def bullets(sentences: Iterable[str]) -> str:
    """Sentences as a Markdown list in which the user's names stay text."""
    return "".join(f"- {escape(each)}\n" for each in sentences)


def report(sentences: Iterable[str], title: str = "What was read") -> None:
    """Show sentences as a list under a title."""
    text = f"**{title}**\n\n{bullets(sentences)}"
    say(text.replace("{", "{{").replace("}", "}}"))


def summarise(template: str, /, *, within: Tolerance = 0.0, **values: Any) -> str:
    """Show Markdown as `graphomics.teaching.say` does, and return it for a file."""
    record = worded("text", template, within, values)
    publish(record)
    return sentence(record)


def names_in(text: str) -> list[str]:
    """The names in a parameter such as ``"early, late"``."""
    return [name.strip() for name in text.split(",") if name.strip()]


def scratch_folder() -> Path:
    """A new folder that is removed when Python exits, for a notebook's simulated files."""
    folder = tempfile.mkdtemp(prefix="graphomics-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def results_folder(output: str, subject: str, *, example: bool) -> Path:
    """The folder asked for, else a scratch one for the example, else a new one beside the user."""
    if output:
        return Path(output)
    if example:
        return scratch_folder()
    folders = (Path(f"{subject}_results" + (f"_{n}" if n > 1 else "")) for n in count(1))
    return next(folder for folder in folders if not folder.exists())


def report_files(names: Iterable[str], folder: Path | None) -> None:
    """Say which files were written and where; None stands for the example's scratch folder."""
    place = f"the folder {folder}" if folder else "a scratch folder (set output to keep them)"
    say("Written to {place}: {names}.", place=place, names=", ".join(sorted(names)))
