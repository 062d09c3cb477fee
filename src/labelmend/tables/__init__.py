"""Users' files and frames: read in batches, given back with columns added."""

from labelmend.tables.shard import Shard
from labelmend.tables.source import Reading
from labelmend.tables.table import Data, Names, Table, frame_writer, open_table, write_frame
from labelmend.tables.values import as_identifiers, as_numbers, as_text, as_vectors
from labelmend.tables.writing import in_pieces

__all__ = [
    "Data",
    "Names",
    "Reading",
    "Shard",
    "Table",
    "as_identifiers",
    "as_numbers",
    "as_text",
    "as_vectors",
    "frame_writer",
    "in_pieces",
    "open_table",
    "write_frame",
]
