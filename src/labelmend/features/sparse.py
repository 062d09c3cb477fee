"""Small helpers for sparse matrices and ragged lists."""

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse


def one_hot(labels: np.ndarray, width: int) -> sparse.csr_array:
    """Rows by `width`, with a 1 at each label. A label of -1 leaves its row empty."""
    known = labels >= 0
    starts = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
    entries = np.ones(starts[-1], np.float32), labels[known].astype(np.int32), starts
    return sparse.csr_array(entries, shape=(len(labels), width))


def scale_rows(matrix: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Each row times its factor; a factor of zero leaves the row empty."""
    scaled = matrix.astype(np.float32)
    scaled.data *= np.repeat(factors, np.diff(scaled.indptr))
    scaled.eliminate_zeros()
    return scaled


def as_float32(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, np.float32)


def csr_parts(votes: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return votes.indptr.astype(np.int32, copy=False), votes.indices.astype(np.int32, copy=False), as_float32(votes.data)


def as_lists(values: np.ndarray | pl.Series, lengths: np.ndarray) -> pl.Series:
    starts = pl.Series(np.concatenate([[0], np.cumsum(lengths)])).to_arrow()
    return pl.Series("votes", pa.LargeListArray.from_arrays(starts, pl.Series(values).to_arrow()))
