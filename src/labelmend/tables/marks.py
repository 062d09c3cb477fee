"""Read a column that marks the held-out rows."""

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.tables import as_text

_YES = ["1", "true", "t", "yes", "y", "x", "test", "holdout", "valid", "validation", "val", "dev", "eval", "是"]
_NO = ["0", "false", "f", "no", "n", "train", "training", "否", ""]


def held_out(cells: pl.Series) -> np.ndarray:
    words = as_text(cells).fill_null("").str.strip_chars().str.to_lowercase().str.strip_suffix(".0")
    if len(odd := words.filter(~words.is_in(_YES + _NO))):
        raise InputError(
            f"column '{cells.name}' holds '{odd[0]}': mark held-out rows with true, 1 or test, "
            "and others with false, 0, train or nothing"
        )
    return words.is_in(_YES).to_numpy()
