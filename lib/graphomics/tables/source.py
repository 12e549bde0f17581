"""Turn a text file or a worksheet into numbered rows of cells.

A row travels as one string with `SEP` between its cells, so that a block of rows can be split in
a single vectorised call, however wide the table is.
"""

import csv
import datetime
import gzip
import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError

from graphomics.tables.names import choose, listing

SEP = "\x1f"
SAMPLE_ROWS = 60
MAX_WORKBOOK_BYTES = 100_000_000
WORKBOOKS = (".xlsx", ".xlsm")
OTHER_FORMATS = (".xls", ".ods", ".numbers", ".zip", ".rds", ".rda", ".pkl", ".h5ad", ".parquet")

Row = tuple[int, str]


@dataclass
class Source:
    """An open table: its rows, each with the number that an editor or Excel shows for it."""

    name: str
    rows: Iterator[Row]
    delimiter: str  # "" for a worksheet
    stream: BinaryIO
    size: int

    def share_read(self) -> float:
        """How much of the file has been read, from which its full size can be estimated."""
        return max(self.stream.tell(), 1) / self.size if self.delimiter else 1.0


def split_sheet(path: str | Path) -> tuple[Path, str]:
    """Separate ``book.xlsx::Sheet`` into the file and the sheet's name."""
    file, _, sheet = str(path).partition("::")
    return Path(file).expanduser(), sheet


def existing_file(path: Path) -> Path:
    """The path, once it is known to be a file with something in it."""
    if not path.exists():
        raise FileNotFoundError(f"There is no file {path}. Check its name and its folder.")
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Give the path of the table inside it.")
    if path.stat().st_size == 0:
        raise ValueError(f"{path.name} is empty. Export or download it again.")
    return path


@contextmanager
def open_text(path: Path) -> Iterator[tuple[io.TextIOWrapper, BinaryIO]]:
    """Open UTF-8 text, gzipped or not; gives the text and the file beneath it."""
    with existing_file(path).open("rb") as stream:
        data: Any = gzip.GzipFile(fileobj=stream) if path.suffix.lower() == ".gz" else stream
        try:
            with io.TextIOWrapper(data, encoding="utf-8-sig") as text:
                yield text, stream
        except UnicodeDecodeError:
            raise ValueError(
                f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8' or as an .xlsx workbook."
            ) from None
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise ValueError(
                f"{path.name} is cut short or is not a gzip file. Download or copy it again."
            ) from None


@contextmanager
def open_table(path: str | Path) -> Iterator[Source]:
    """Open a delimited text file or one sheet of a workbook."""
    file, sheet = split_sheet(path)
    size, suffix = existing_file(file).stat().st_size, file.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise ValueError(f"{file.name}: {suffix} files are not read here. Save it as CSV or .xlsx.")
    if suffix in WORKBOOKS:
        if size > MAX_WORKBOOK_BYTES:
            raise ValueError(
                f"{file.name} is {size / 1e6:,.0f} MB, and the limit for a workbook is "
                f"{MAX_WORKBOOK_BYTES / 1e6:,.0f} MB. Save the sheet as CSV."
            )
        with file.open("rb") as book:
            name = f"{file.name}::{sheet}" if sheet else file.name
            yield Source(name, _sheet_rows(book, file.name, sheet), "", book, size)
        return
    with open_text(file) as (text, stream):
        head = list(islice(text, SAMPLE_ROWS))
        delimiter = find_delimiter(head)
        rows = text_rows(enumerate(chain(head, text), 1), delimiter, file.name)
        yield Source(file.name, rows, delimiter, stream, size)


def find_delimiter(lines: list[str]) -> str:
    """The delimiter that gives the longest run of equally wide rows; a space means any blanks."""
    lines = [re.sub(r'"[^"]*"', "q", line) for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "% "))] or lines

    def longest_run(counts: Iterable[int]) -> int:
        return max((len(list(run)) for count, run in groupby(counts) if count), default=0)

    runs = {mark: longest_run(line.count(mark) for line in lines) for mark in "\t;,|"}
    if lines and re.fullmatch(r" *[^, ]*(,\d+)?( +-?\d+,\d+(e[-+]\d+)?)+\s*", lines[-1]):
        runs[","] = 0  # decimal commas between spaces
    best = max(runs, key=runs.__getitem__)
    # Names often hold spaces, and ids such as sp|P04637 hold bars, so neither wins a near tie.
    blanks = longest_run(len(line.split()) - 1 for line in lines)
    if best == "|":
        best = max("\t;,", key=runs.__getitem__)
        if not runs[best] and blanks < runs["|"]:
            return "|"
    present = sum(best in line for line in lines)
    return " " if blanks > 2 * present else best


def text_rows(lines: Iterator[tuple[int, str]], delimiter: str, name: str) -> Iterator[Row]:
    """Split numbered lines at the delimiter, honouring quotes."""
    for number, line in lines:
        if "\0" in line or SEP in line:
            raise ValueError(
                f"{name}, row {number}: a control character that plain text does not have. "
                "Remove it, or save the table as 'CSV UTF-8'."
            )
        if '"' in line:
            try:
                row = _unquote(line, (more for _, more in lines), delimiter)
            except csv.Error:
                raise ValueError(
                    f"{name}, row {number}: a quotation mark is not closed at the end of its "
                    "cell. Close or remove it; if this is the last row, the file is cut short."
                ) from None
        elif delimiter == " ":
            row = SEP.join(line.split())
        else:
            row = line.rstrip("\n").replace(delimiter, SEP)
        yield number, unicodedata.normalize("NFC", row)


def _unquote(line: str, following: Iterator[str], delimiter: str) -> str:
    """Parse a row that has quotes. Numbers after a quoted name skip the slower parser."""
    tail = ""
    if delimiter == " ":
        line = line.strip().replace("\t", " ")
    elif line.count('"') == 2 and line[0] == '"' and (end := line.find('"' + delimiter, 2) + 1):
        line, tail = line[:end], line[end:].rstrip("\n").replace(delimiter, SEP)
    if delimiter != " " and '" ' in line:  # spaces after a quoted cell
        line = re.sub(rf'("(?:[^"]|"")*")(?: +(?=[{delimiter}]|$))?', r"\1", line)
    lines = chain([line], following)
    cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    return SEP.join(cells) + tail


def _sheet_rows(stream: BinaryIO, name: str, wanted: str) -> Iterator[Row]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not used
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(book):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers state them wrongly
            sheet = book[_sheet_name(book, name, wanted)]
            for number, cells in enumerate(sheet.iter_rows(), 1):
                yield number, unicodedata.normalize("NFC", SEP.join(map(_cell_text, cells)))
    except (zipfile.BadZipFile, zlib.error, KeyError, ParseError):
        raise ValueError(
            f"{name} is cut short, locked with a password or not an .xlsx workbook. "
            "Save it again from Excel."
        ) from None


def _sheet_name(book: Any, name: str, wanted: str) -> str:
    if wanted:
        return choose(wanted, book.sheetnames, f"sheet in {name} named")
    used = [
        sheet.title
        for sheet in book.worksheets
        if sheet.sheet_state == "visible"
        and any(len(row) - row.count(None) > 1 for row in islice(sheet.values, SAMPLE_ROWS))
    ]
    if len(used) > 1:
        raise ValueError(
            f"{name} has tables on several sheets: {listing(used)}. "
            f"Name one after the file, as in '{name}::{used[0]}'."
        )
    return used[0] if used else book.sheetnames[0]


def _cell_text(cell: Any) -> str:
    """A cell as text, keeping the leading zeros that its format shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)
