"""Tables in memory: pandas, polars and Arrow are read as polars, and come back as what they were."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from labelmend.errors import InputError
from labelmend.tables.headers import column_names
from labelmend.tables.source import LabelTypeMismatch, Source, check_width, pick, slices
from labelmend.tables.values import as_text, as_type, from_objects, type_of


class Frame(Source):
    def __init__(self, cells: pl.DataFrame) -> None:
        self.cells, self.schema, self.empty = cells, cells.schema, cells.is_empty()

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return slices(pick(self.cells, columns))


def to_polars(frame: Any) -> pl.DataFrame:
    if _is_pandas(frame):
        check_width(frame.shape[1], "the table")
        names = _distinct([str(name) for name in frame.columns])
        return pl.DataFrame([_from_pandas(frame.iloc[:, place]).alias(name) for place, name in enumerate(names)])
    if isinstance(frame, pa.Table | pa.RecordBatch):
        check_width(frame.num_columns, "the table")
        return from_arrow(pa.table(frame).rename_columns(_distinct(frame.column_names)))
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if isinstance(frame, pl.DataFrame | dict | list) or hasattr(frame, "__arrow_c_stream__"):
        with suppress(TypeError, ValueError, pl.exceptions.PolarsError):
            cells = frame if isinstance(frame, pl.DataFrame) else pl.DataFrame(frame, infer_schema_length=None)
            check_width(cells.width, "the table")
            return cells
    raise InputError(f"this {type(frame).__name__} is not a table: give a path, or a pandas, polars or Arrow table")


def extend(frame: Any, cells: pl.DataFrame, kept: list[str], added: pl.DataFrame, like: Mapping[str, str]) -> Any:
    """Return the `kept` columns of a frame, which reads as `cells`, with those `added`, as the same kind of frame."""
    typed = pl.DataFrame([_alike(new, cells.schema[like[new.name]]) if new.name in like else new for new in added])
    places = [cells.get_column_index(name) for name in kept]
    if _is_pandas(frame):
        result = frame.iloc[:, places].copy(deep=False)
        for new in typed:
            old = like.get(new.name)
            values = _to_pandas(new, frame.iloc[:, cells.get_column_index(old)], cells[old]) if old else new.to_pandas()
            result[new.name] = values.set_axis(frame.index)
        return result
    if isinstance(frame, pa.Table | pa.RecordBatch):
        table = pa.table(frame).select(places)
        try:
            table = append_arrow(table, typed, like)
        except LabelTypeMismatch:
            table = append_arrow(table, typed, {})
        return table if isinstance(frame, pa.Table) else table.combine_chunks().to_batches()[0]
    result = pick(cells, kept).hstack(typed.get_columns())
    return result.lazy() if isinstance(frame, pl.LazyFrame) else result


def from_arrow(table: pa.Table) -> pl.DataFrame:
    if not table.num_columns:
        return pl.DataFrame(height=table.num_rows)
    for place, field in enumerate(table.schema):
        if isinstance(field.type, pa.BaseExtensionType):  # polars knows few of these, and their storage reads as well
            table = table.set_column(place, field.name, table.column(place).cast(field.type.storage_type))
        elif pa.types.is_decimal256(field.type):  # too wide for polars
            table = table.set_column(place, field.name, table.column(place).cast(pa.string()))
    cells = pl.DataFrame(table)
    cells.columns = table.schema.names  # polars renames a column that has no name
    return cells


def append_arrow(table: pa.Table, added: pl.DataFrame, like: Mapping[str, str]) -> pa.Table:
    """Add columns, giving those in `like` the exact Arrow type of their model."""
    new = added.to_arrow()
    for field, column in zip(new.schema, new.columns, strict=True):
        model = table.schema.field(like[field.name]) if like.get(field.name) in table.schema.names else None
        if model is not None and model.type != field.type:
            try:
                if pa.types.is_dictionary(model.type):
                    column = column.cast(model.type.value_type).dictionary_encode()
                column = column.cast(model.type)
            except pa.ArrowException:
                raise LabelTypeMismatch(field.name) from None
            field = field.with_type(model.type)
        table = table.append_column(field, column)
    return table


def _is_pandas(frame: Any) -> bool:
    return "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)


def _distinct(names: list[str]) -> list[str]:
    return names if len(set(names)) == len(names) else column_names(names)


def _alike(labels: pl.Series, dtype: pl.DataType) -> pl.Series:
    if isinstance(dtype, pl.Enum):
        dtype = pl.Enum(pl.concat([dtype.categories, as_text(labels).drop_nulls()]).unique(maintain_order=True))
    typed = as_type(labels, dtype)
    return labels if typed is None else typed


def _from_pandas(column: Any) -> pl.Series:
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64)
        values = _from_pandas(column.cat.categories.to_series()).gather(codes.set(codes < 0, None))
        return values.cast(pl.Categorical) if values.dtype == pl.String else values
    if column.dtype != object and not isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        with suppress(TypeError, ValueError, pa.ArrowException):
            return from_arrow(pa.table({"cells": pa.array(column, from_pandas=True)})).to_series()
    objects = column.astype(object).where(column.notna(), None).tolist()
    if isinstance(next((cell for cell in objects if cell is not None), None), np.ndarray):
        with suppress(TypeError, ValueError, pa.ArrowException):  # vectors, without a Python object for each number
            return pl.Series(pa.array(objects))
    objects = [cell if type(cell) is str else _plain(cell) for cell in objects]
    return from_objects("cells", objects, type_of(objects))


def _plain(cell: Any) -> Any:
    if isinstance(cell, list | tuple | set):
        return list(map(_plain, cell))
    return cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell


def _to_pandas(labels: pl.Series, model: Any, model_cells: pl.Series) -> Any:
    """Labels in the type of `model`, a pandas column that reads as `model_cells`."""
    import pandas as pd

    categorical = isinstance(model.dtype, pd.CategoricalDtype)
    if categorical or model.dtype == object:
        # Hand back the very objects that the caller used, found by their spelling.
        spellings = as_text(model_cells)
        firsts = spellings.arg_unique()
        objects = dict(zip(spellings.gather(firsts), model.iloc[firsts.to_numpy()], strict=True)) | {None: None}
        pairs = zip(as_text(labels), labels, strict=True)
        values = pd.Series([objects.get(spelling, label) for spelling, label in pairs], dtype=object)
        if not categorical:
            return values
        new = [label for label in values.dropna().unique() if label not in model.cat.categories]
        return values.astype(model.iloc[:0].cat.add_categories(new).dtype if new else model.dtype)
    if labels.dtype != model_cells.dtype:
        return labels.to_pandas()
    values = labels.to_pandas(use_pyarrow_extension_array=True)
    if labels.has_nulls() and isinstance(model.dtype, np.dtype) and model.dtype.kind in "iub":
        return values.astype(model.iloc[:0].convert_dtypes().dtype)  # NumPy's integers have no empty value
    return values.astype(model.dtype)
