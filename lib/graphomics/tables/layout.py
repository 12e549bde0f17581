"""Find the table in a file: below any title, above any totals, and as wide as its header."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from graphomics.tables.names import key, listing
from graphomics.tables.numerals import is_text
from graphomics.tables.source import SAMPLE_ROWS, SEP, Row, Source

BLOCK_CELLS = 500_000
COMMENT_MARKS = ("# ", "##", "% ", "#" + SEP, "%" + SEP)
TOTALS = {"total", "totals", "sum", "grandtotal"}


def cells_of(row: str) -> list[str]:
    """A row's cells without their padding, up to the last one that holds anything."""
    return list(map(str.strip, row.rstrip().split(SEP)))  # SEP counts as white space


def width_of(row: str) -> int:
    """How many cells a row has, up to the last one that holds anything."""
    return row.rstrip().count(SEP) + 1


def _is_blank(row: str) -> bool:
    return not row or row.isspace()


@dataclass
class Layout:
    """The table's first row, a sample of those below it, and the notes on what was skipped."""

    source: Source
    first: Row
    sample: list[Row]
    comment: list[str]  # the cells of a comment directly above the first row
    notes: list[str]

    def header(self) -> list[str]:
        """The first row as names, with a blank one added where R leaves out the corner cell."""
        names = cells_of(self.first[1])
        longer = sum(width_of(row) == len(names) + 1 for _, row in self.sample)
        distinct = len({row.partition(SEP)[0] for _, row in self.sample})
        if 2 * min(longer, distinct) > len(self.sample):
            if self.source.delimiter and self.first[1].count(SEP) < self.sample[0][1].count(SEP):
                return ["", *names]
            return [*names, ""]
        return names

    def blocks(
        self, width: int, *, with_first: bool, pad: bool, max_cells: int
    ) -> Iterator[tuple[list[int], pa.Array]]:
        """Row numbers and trimmed cells (row after row, ``width`` in each) of the table's body."""
        rows = chain([self.first] if with_first else [], self.sample, self.source.rows)
        body, seen = self._without_totals(row for row in rows if not _is_blank(row[1])), 0
        while block := list(islice(body, max(1, BLOCK_CELLS // width))):
            seen += len(block) * width
            if (estimate := seen / self.source.share_read()) > max_cells:
                raise ValueError(
                    f"{self.source.name} holds about {estimate / 1e6:,.0f} million cells "
                    f"({estimate * 8 / 1e9:,.1f} GB in memory), and the limit is "
                    f"{max_cells / 1e6:,.0f} million. Keep only the rows and columns you need."
                )
            text = SEP.join(
                row if row.count(SEP) == width - 1 else self._fit(number, row, width, pad)
                for number, row in block
            )
            cells = pc.split_pattern(pa.array([text]), SEP).flatten()
            if " " in text or "\t" in text or "\n" in text or not text.isascii():
                cells = pc.utf8_trim_whitespace(cells)
            yield [number for number, _ in block], cells
        if not seen:
            raise ValueError(f"{self.source.name} has a header but no rows. Export it again.")

    def _fit(self, number: int, row: str, width: int, pad: bool) -> str:
        """A row with its empty cells at the end added or removed."""
        cells, place = cells_of(row), f"{self.source.name}, row {number}"
        if len(cells) > width:
            raise ValueError(
                f"{place}: {len(cells)} cells where the table has {width} columns. "
                "Put quotes round any value that holds the delimiter, and name every column."
            )
        if row.count(SEP) < width - 1 and self.source.delimiter and not pad:
            raise ValueError(
                f"{place}: {row.count(SEP) + 1} cells where the table has {width} columns. "
                "Complete or delete the row; if it is the last one, the file may be cut short."
            )
        return SEP.join(cells) + SEP * (width - len(cells))

    def _without_totals(self, rows: Iterator[Row]) -> Iterator[Row]:
        last = next(rows, None)
        if last is None:
            return
        for row in rows:
            yield last
            last = row
        words = [cell for cell in set(cells_of(last[1])) if is_text(cell)]
        if len(words) == 1 and key(words[0]) in TOTALS:
            self.notes.append(f"{self.source.name}: skipped the totals in row {last[0]}.")
        else:
            yield last


def find_table(source: Source, known: Collection[str] = ()) -> Layout:
    """Skip what stands above the table. ``known`` lists names that its header may have."""
    rows = list(islice((row for row in source.rows if not _is_blank(row[1])), SAMPLE_ROWS))
    if not rows:
        raise ValueError(f"{source.name} is empty. Export or download it again.")
    # A table need not start in the first column.
    margins = (len(row) - len(row.lstrip(SEP)) for _, row in rows if SEP in row.strip())
    if margin := SEP * min(margins, default=0):
        rows = [(number, row.removeprefix(margin)) for number, row in rows]
        source.rows = ((number, row.removeprefix(margin)) for number, row in source.rows)
    start = _first_row(rows, {key(name) for name in known})
    notes = []
    if start:
        titles = [" ".join(filter(None, cells_of(row))) for _, row in rows[:start]]
        notes.append(f"{source.name}: skipped the text above the table: {listing(titles, 3)}.")
    above = rows[start - 1][1] if start else ""
    comment = cells_of(above[1:].lstrip()) if above.startswith(COMMENT_MARKS) else []
    return Layout(source, rows[start], rows[start + 1 :], comment, notes)


def _first_row(rows: list[Row], known: set[str]) -> int:
    widths = [width_of(row) for _, row in rows]
    usual = Counter(widths[len(rows) // 2 :])
    width = max(usual, key=lambda n: (usual[n], n))
    gaps = [at for at in range(1, min(len(rows), 12)) if rows[at][0] - rows[at - 1][0] > 1]

    def is_title(at: int) -> bool:
        text = rows[at][1]
        if text.startswith((*COMMENT_MARKS, "sep=")):
            return True
        if widths[at] == 1 < width or widths[at] == 2 < width - 1:
            return True
        # Details of the export: "Date:" and a date, or a block above an empty row.
        apart = any(gap > at and width not in widths[at:gap] for gap in gaps)
        return apart or text.partition(SEP)[0].rstrip().endswith(":")

    start = next((at for at in range(len(rows)) if not is_title(at)), 0)
    # Two known names mark a header that the widths miss, if no row above it looks like data.
    cells = [cells_of(row)[:200] for _, row in rows[:20]] if known else [[]]
    hits = [len(known.intersection(map(key, filter(is_text, row)))) for row in cells]
    best = hits.index(max(hits))
    if hits[best] < 2:
        return start
    if best <= start:
        return best if widths[best] == width else start
    sparser = all(len(row) - row.count("") < len(cells[best]) - 1 for row in cells[start:best])
    return best if best in gaps or sparser else start
