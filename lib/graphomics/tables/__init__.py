"""Read a table as people save it, or say which row is at fault and how to mend it.

`read_table` keeps every cell as text, for edge lists and sample sheets. `read_matrix` streams a
large table of numbers. Both take delimited UTF-8 text, gzipped or not, and Excel workbooks.
"""

from graphomics.tables.matrix import Matrix, read_matrix
from graphomics.tables.names import choose, key, listing
from graphomics.tables.table import Table, read_table

__all__ = ["Matrix", "Table", "choose", "key", "listing", "read_matrix", "read_table"]
