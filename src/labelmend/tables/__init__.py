"""Users' files and frames: read in batches, given back with columns added."""

from labelmend.tables.labels import Classes, count_labels
from labelmend.tables.source import Reading
from labelmend.tables.table import Data, Shard, Table, open_table, write_frame
from labelmend.tables.values import as_numbers, as_text, as_vectors

__all__ = [
    "Classes",
    "Data",
    "Reading",
    "Shard",
    "Table",
    "as_numbers",
    "as_text",
    "as_vectors",
    "count_labels",
    "open_table",
    "write_frame",
]
