"""Users' files and frames: read in batches, given back with columns added."""

from labelmend.tables.labels import Classes, count_labels
from labelmend.tables.table import Data, Reading, Shard, Table, open_table, write_frame
from labelmend.tables.values import as_numbers, as_text

__all__ = [
    "Classes",
    "Data",
    "Reading",
    "Shard",
    "Table",
    "as_numbers",
    "as_text",
    "count_labels",
    "open_table",
    "write_frame",
]
