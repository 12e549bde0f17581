"""Tables of text, such as edge lists and sample sheets."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from graphomics.tables.layout import cells_of, find_table, width_of
from graphomics.tables.names import key, listing, suggestion
from graphomics.tables.numerals import Numerals, is_missing, is_number, is_text
from graphomics.tables.source import open_table

MAX_CELLS = 60_000_000


@dataclass
class Table:
    """A table whose cells are still text, exactly as typed but for the spaces around them.

    Attributes
    ----------
    name
        The file's name, for messages.
    frame
        The cells, indexed by their row number in the file. A column with no name has its
        position, counted from 1.
    has_header
        Whether the first row held names.
    notes
        Sentences on what was skipped or assumed.
    """

    name: str
    frame: pd.DataFrame
    has_header: bool
    notes: list[str]
    numerals: Numerals

    def column(self, *names: str, required: bool = True) -> str | None:
        """The column that has the first of these names, ignoring case, spaces and punctuation."""
        labels = list(self.frame.columns)
        for name in names:
            matches = [label for label in labels if (key(label) or label) == (key(name) or name)]
            if len(matches) > 1 and matches.count(name) != 1:
                raise ValueError(
                    f"{self.name} has several columns named {name!r}. Rename all but one."
                )
            if matches:
                return name if name in matches else matches[0]
        if required:
            raise ValueError(
                f"{self.name} has no column {names[0]!r}.{suggestion(names[0], labels)} Its "
                f"columns are {listing(labels, 12)}. Rename one, or say which to use."
            )
        return None

    def text(self, column: str) -> pd.Series:
        """A column in which no cell may be empty."""
        cells = self.frame[column]
        if (empty := cells == "").any():
            raise self.problem(
                empty.idxmax(), column, "the cell is empty. Fill it in or delete the row."
            )
        return cells

    def ids(self, column: str) -> pd.Series:
        """A column in which no cell may be empty or repeated."""
        cells = self.text(column)
        if (again := cells.duplicated()).any():
            row = again.idxmax()
            first = (cells == cells[row]).idxmax()
            raise self.problem(
                row, column, f"{cells[row]!r} is also in row {first}. Give each row its own id."
            )
        return cells

    def categories(self, column: str) -> pd.Series:
        """A column of group names, in which ``Liver`` and ``liver.`` take the commoner spelling.

        Codes of up to three characters are left alone, since ``Aa`` and ``aa`` may differ.
        """
        cells, merged = self.text(column), {}
        usual: dict[str, str] = {}
        for name, _ in Counter(cells.to_numpy()).most_common():
            word = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
            if len(word) > 3 and usual.setdefault(word, name) != name:
                merged[name] = usual[word]
                self.notes.append(f"{self.name}: read {name!r} as {usual[word]!r}.")
        return cells.where(~cells.isin(merged), cells.map(merged)) if merged else cells

    def pick(self, chosen: str | int | None, *usual: str) -> str | None:
        """The column that the user chose by name or position, else the first with a usual name.

        Choosing ``"none"`` gives None.
        """
        labels, chosen = list(self.frame.columns), str(chosen or "")
        if not chosen:
            return self.column(*usual, required=False)
        if chosen not in labels and chosen.lower() == "none":
            return None
        if chosen not in labels and chosen.isdecimal() and 1 <= int(chosen) <= len(labels):
            chosen = labels[int(chosen) - 1]
        return self.column(str(chosen))

    def numbers(self, column: str, missing: bool = False) -> pd.Series:
        """A column as finite floats; empty cells and ``NA`` give NaN if ``missing`` is set."""
        cells = self.frame[column]
        values = self.numerals.convert(
            pa.array(cells.to_numpy(object), pa.string()),
            lambda at: self._place(cells.index[at], column),
            missing,
        )
        return pd.Series(values, index=cells.index, name=column, copy=True)

    def problem(self, row: int, column: str, message: str) -> ValueError:
        """An error that names the file, the row and the column."""
        return ValueError(f"{self._place(row, column)}: {message}")

    def _place(self, row: int, column: str) -> str:
        return f"{self.name}, row {row}, column {column!r}"


def text_above_numbers(first: list[str], below: pd.DataFrame) -> bool:
    """Whether some column is numeric except in its first row, as under a header."""
    for name, (_, cells) in zip(first, below.head(200).items(), strict=False):
        filled = [cell for cell in cells if not is_missing(cell)]
        if filled and all(map(is_number, filled)) and is_text(name):
            return True
    return False


def read_table(
    path: str | Path,
    *,
    header: bool | Callable[[list[str], pd.DataFrame], bool] | None = True,
    known: Collection[str] = (),
    decimal: str | None = None,
) -> Table:
    """Read a delimited text file or a worksheet, keeping every cell as text.

    Parameters
    ----------
    path
        The file. ``"book.xlsx::Sheet"`` names a sheet.
    header
        Whether the first row holds names. With None, it does if it has a known name or text above
        a column of numbers. A function decides from the first row and the rows below it.
    known
        Names that the header may have; they help to find it below a title.
    decimal
        ``"."`` or ``","``, for a file whose numbers do not show which it uses.
    """
    with open_table(path) as source:
        layout = find_table(source, known)
        first, names = cells_of(layout.first[1]), layout.header()
        width = max([len(names), *(width_of(row) for _, row in layout.sample)])
        numbers, blocks = [], []
        for rows, cells in layout.blocks(width, with_first=True, pad=True, max_cells=MAX_CELLS):
            numbers += rows
            blocks.append(cells.dictionary_encode().to_pandas().to_numpy(object))
        frame = pd.DataFrame(np.concatenate(blocks).reshape(-1, width), numbers, dtype=object)
    if header is None:
        has_known = not {key(name) for name in known}.isdisjoint(map(key, first))
        header = has_known or text_above_numbers(names, frame.iloc[1:])
    elif callable(header):
        header = header(names, frame.iloc[1:])
    if header:
        frame = _below_header(frame, names, source.name, source.delimiter, layout.notes)
    frame.columns = [(header and names[at]) or str(at + 1) for at in frame.columns]
    numerals = Numerals(source.delimiter, decimal or None)
    return Table(source.name, frame, bool(header), layout.notes, numerals)


def _below_header(
    frame: pd.DataFrame, names: list[str], name: str, delimiter: str, notes: list[str]
) -> pd.DataFrame:
    """The rows under a header, without the copies of it that joining files leaves."""
    top, body = frame.iloc[0], frame.iloc[1:]
    # In a comma file, one cell too many in every row is more likely a decimal comma than R's ids.
    width = len(names) - (delimiter == "," and names[0] != top.iloc[0])
    if delimiter and (spilt := (body.iloc[:, width:] != "").any(axis=1)).any():
        raise ValueError(
            f"{name}, row {spilt.idxmax()}: more cells than the header's {width} names. "
            "Put quotes round any value that holds the delimiter, and name every column."
        )
    names += [""] * (frame.shape[1] - len(names))
    alike = body[body[0] == top[0]]
    if len(copies := alike.index[(alike == top).all(axis=1)]):
        notes.append(f"{name}: skipped the header where it is repeated, first in row {copies[0]}.")
        body = body.drop(copies)
    if body.empty:
        raise ValueError(f"{name} has a header but no rows. Export it again.")
    return body
