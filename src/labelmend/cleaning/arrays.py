"""Arrays, sparse matrices and lists of texts, as the tables that the rest of the library reads."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.cleaning.probabilities import probability_columns
from labelmend.errors import InputError
from labelmend.features.sparse import as_lists
from labelmend.tables import Table, as_text

WIDEST_TABLE = 200  # a wider dense array is taken for embeddings, and a wider sparse one for counts of terms


def is_array(data: Any) -> bool:
    """Whether `data` is features without column names, or no features at all."""
    named = hasattr(data, "columns") or hasattr(data, "schema") or isinstance(data, str | PathLike | dict)
    return not named


def features_frame(data: Any) -> pl.DataFrame:
    if sparse.issparse(data) and data.shape[1] > WIDEST_TABLE:
        present = sparse.csr_array(data != 0).sorted_indices()
        terms = as_lists("x" + pl.Series(present.indices).cast(pl.String), np.diff(present.indptr))
        return terms.list.join(" ").to_frame("terms")
    array = data.toarray() if sparse.issparse(data) else np.asarray(data, object if _has_text(data) else None)
    if array.ndim not in (1, 2):
        raise InputError(f"the data has {array.ndim} dimensions: give one row of features for each label")
    if array.ndim == 1:
        return _column("text" if array.dtype.kind in "OU" else "x0", array).to_frame()
    if array.shape[1] > WIDEST_TABLE and array.dtype.kind in "fiub":
        return pl.Series("vector", array.astype(np.float32)).to_frame()
    return pl.DataFrame([_column(f"x{at}", column) for at, column in enumerate(array.T)])


def with_labels(data: Any, labels: Any) -> tuple[Any, list[str]]:
    """A table with the labels as a column, or one for each source, and those columns' names."""
    values = labels if isinstance(labels, pl.Series) else np.asarray(labels, object if _has_text(labels) else None)
    if not len(values.shape):
        raise InputError("the data has no columns, so give the labels themselves: label=[...]")
    single = len(values.shape) == 1
    columns = (
        [_column("label", values)]
        if single
        else [_column(f"label{at}", cells) for at, cells in enumerate(np.transpose(values))]
    )
    table = pl.DataFrame(height=len(values)) if data is None else features_frame(data) if is_array(data) else data
    if not hasattr(table, "shape") or any(
        column.name in list(getattr(table, "column_names", table.columns)) for column in columns
    ):
        raise InputError("label must name a column of this table")
    if len(table) != len(values):
        raise InputError(
            f"the data has {len(table):,} rows and the labels {len(values):,}: give one label for each row"
        )
    if hasattr(table, "assign"):
        return table.assign(**{column.name: column.to_list() for column in columns}), [
            column.name for column in columns
        ]
    return pl.DataFrame(table).with_columns(columns), [column.name for column in columns]


def class_names(probabilities: np.ndarray, classes: Sequence[Any] | None, labels: pl.Series) -> list[str]:
    """The class of each column of an array. Without `classes`, they are the labels in sorted order."""
    values = labels.drop_nulls().unique().sort() if classes is None else _column("class", np.asarray(classes, object))
    names = as_text(values).drop_nulls().to_list()
    if probabilities.ndim != 2 or probabilities.shape[1] != len(names):
        raise InputError(
            f"the probabilities have shape {probabilities.shape}, for {len(names)} classes: "
            "give a column for each class, and name them with classes="
        )
    return names


def by_class(probabilities: Any, classes: Sequence[Any] | None, table: Table, label: list[str]) -> Any:
    """An array of probabilities as a table with a column for each class. Their other forms name the classes already."""
    if probabilities is None or not is_array(probabilities) or probability_columns(table, probabilities):
        return probabilities
    labels = next((cells for name in label for cells in table.read([table.column(name)])), pl.Series())
    array = np.asarray(probabilities, np.float32)
    return pl.DataFrame(array, class_names(array, classes, labels), orient="row")


def _has_text(values: Any) -> bool:
    return isinstance(values, list | tuple) and any(value is None or isinstance(value, str) for value in values)


def _column(name: str, values: np.ndarray | pl.Series) -> pl.Series:
    if isinstance(values, pl.Series) or values.dtype != object:
        return pl.Series(name, values)
    cells = [value.item() if isinstance(value, np.generic) else value for value in values]
    return pl.Series(
        name, [cell if isinstance(cell, str | int | float) and cell == cell else None for cell in cells], strict=False
    )
