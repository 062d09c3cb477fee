"""From users' tables to domains: match the columns, link the ids, and keep a bounded sample of each table."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
import polars as pl

from labelmend.cleaning.survey import Survey, choose_features, survey
from labelmend.errors import InputError
from labelmend.features.columns import Column, content_keys
from labelmend.labels.classes import Classes, class_key
from labelmend.options import Options
from labelmend.parallel import Workers
from labelmend.tables import Data, Reading, Shard, Table, as_identifiers, open_table
from labelmend.tables.headers import name_key
from labelmend.transfer.domains import Domains, Source
from labelmend.transfer.matching import match_columns, prepare_matched

MIN_ROWS = 10
SAMPLE_ROWS, SAMPLE_BYTES = 100_000, 128 << 20  # of each table, beside the twins of trusted rows
FEW_ROWS = 3  # if a class has no more trusted rows than this, other classes may well have none


@dataclass(frozen=True)
class Tables:
    """What was read, and what the user should be told about it."""

    classes: Classes
    domains: Domains
    unused: dict[str, str]  # columns of the trusted table that are not features, and why
    sizes: dict[str, int]  # each source's rows, before sampling
    strays: dict[str, Counter[str]]  # each source's labels that are no class


@dataclass(frozen=True)
class _Reader:
    """How one table's batches become `features`, a `label`, an `id` and the keys that order them."""

    options: Options
    columns: dict[str, Column]  # by the table's own names
    decimal: str
    classes: Classes
    twins: pl.Series | None  # the trusted ids, for a source

    def read(self, table: Table, workers: Workers) -> pl.DataFrame:
        return reduce(_lowest, workers.map(_read_shard, table.shards, self, title="Sampling"))[0]

    def convert(self, batch: pl.DataFrame) -> pl.DataFrame:
        features = prepare_matched(batch, self.columns, self.decimal)
        content = content_keys(features) if self.columns else np.zeros(len(batch), np.uint64)
        ids = as_identifiers(batch[self.options.id] if self.options.id else pl.repeat(None, len(batch), eager=True))
        rows = pl.DataFrame(
            {
                # Sampling by id keeps the same objects in every source.
                "key": np.where(ids.is_null().to_numpy(), content, content_keys(ids.to_frame())),
                "content": content,
                "label": self.classes.encode(batch[self.options.label[0]]),
                "id": ids,
                "twin": False if self.twins is None else ids.is_in(self.twins.implode()).fill_null(False),
            }
        ).hstack(features.select(pl.all().name.prefix(_FEATURE)))
        return rows if self.twins is None else rows.filter(pl.col("label") >= 0)


_FEATURE = "feature "  # keeps a user's column apart from ours


def _features(rows: pl.DataFrame, columns: list[Column]) -> pl.DataFrame:
    return pl.DataFrame({column.name: rows[_FEATURE + column.name] for column in columns})


def _read_shard(shard: Shard, reader: _Reader) -> list[pl.DataFrame]:
    """The shard's sample; nothing if it is empty."""
    needed = list(dict.fromkeys([*reader.options.jobs, *reader.columns]))
    return reduce(_lowest, ([reader.convert(batch)] for batch in shard.batches(needed) if len(batch)), [])


def _lowest(kept: list[pl.DataFrame], more: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """The twins and the rows with the lowest keys, so that the order of a file does not matter."""
    if not more:
        return kept
    rows = pl.concat(kept + more)
    strings = [pl.col(name).str.len_bytes().cast(pl.Int64) for name in rows.columns if rows[name].dtype == pl.String]
    fixed = sum(4 * getattr(dtype, "size", 1) for dtype in rows.dtypes)
    rows = rows.sort(pl.col("label") < 0, "key", "content", "label", "id")
    fits = (pl.int_range(pl.len()) < SAMPLE_ROWS) & ((pl.sum_horizontal(strings) + fixed).cum_sum() <= SAMPLE_BYTES)
    small = rows.filter(pl.col("twin") | fits)
    if len(small) == len(rows):
        return [rows]
    return [pl.DataFrame(small.to_arrow(compat_level=pl.CompatLevel.oldest()))]  # a copy, which frees the batch


def open_sources(source: Data, label: list[str], reading: Reading) -> dict[str, Table]:
    """One table, a list or a dictionary of them, by name. The trusted table's sheet says nothing of theirs."""
    if not isinstance(source, Mapping):
        tables = source if isinstance(source, list | tuple) else [source]
        names = [Path(s).name if isinstance(s, str | Path) else f"source {at + 1}" for at, s in enumerate(tables)]
        names = [f"{name} ({at + 1})" if names.count(name) > 1 else name for at, name in enumerate(names)]
        source = dict(zip(names, tables, strict=True))
    return {name: open_table(data, expect=label, reading=replace(reading, sheet=None)) for name, data in source.items()}


def read_tables(
    trusted: Table, sources: Mapping[str, Table], options: Options, pivots: list[str] | None, workers: Workers
) -> Tables:
    if not sources:
        raise InputError("there is no noisy table to learn from: name one with --source")
    for name in [*options.text, *options.feature, *options.ignore]:
        if not any(_has(table, name) for table in sources.values()):
            trusted.column(name)
    own = _narrowed(options, trusted)
    own = replace(own, id=options.id).spelled_by(trusted.column)
    found = survey(trusted, own, [], workers)
    columns, unused = choose_features(trusted, own, [], found)
    if not columns:
        reasons = "".join(f"; '{name}': {reason}" for name, reason in unused.items())
        raise InputError(f"{trusted.name} has no column to learn from{reasons}. Name one with --text or --feature")

    asked = {name: _source_options(options, trusted, columns, table) for name, table in sources.items()}
    surveys = {name: survey(table, asked[name], [], workers) for name, table in sources.items()}
    said = {name: surveys[name].counts[asked[name].label[0]] for name in sources}
    classes = _classes(found.counts[own.label[0]], said, own.label[0])
    rows = _Reader(own, {c.name: c for c in columns}, trusted.decimal, classes, None).read(trusted, workers)
    _check_trusted(rows, trusted.name, own)

    parts, matched = {}, {}
    for name, table in sources.items():
        matched[name] = _match(table, asked[name], surveys[name], columns)
        reader = _Reader(asked[name], matched[name], table.decimal, classes, rows["id"].drop_nulls())
        parts[name] = reader.read(table, workers)
    objects = _number_objects([rows["id"], *(part["id"] for part in parts.values())])[1:]
    read = [
        Source(name, kept := list(matched[name].values()), _features(part, kept), part["label"].to_numpy(), numbers)
        for (name, part), numbers in zip(parts.items(), objects, strict=True)
    ]
    pivots = None if pivots is None else [trusted.column(name) for name in pivots]
    domains = Domains(len(classes), columns, _features(rows, columns), rows["label"].to_numpy(), read, pivots)
    known = set(map(class_key, classes.names))
    strays = {
        name: Counter({label: count for label, count in counts.items() if class_key(label) not in known})
        for name, counts in said.items()
    }
    return Tables(classes, domains, unused, {name: surveys[name].rows for name in sources}, strays)


def _has(table: Table, name: str) -> bool:
    return name_key(name) in map(name_key, table.columns)


def _narrowed(options: Options, table: Table) -> Options:
    """The options, less the columns that this table lacks."""
    text, feature, ignore = (
        [name for name in names if _has(table, name)] for names in (options.text, options.feature, options.ignore)
    )
    id = options.id if options.id is not None and _has(table, options.id) else None
    return replace(options, text=text, feature=feature, ignore=ignore, id=id)


def _source_options(options: Options, trusted: Table, columns: list[Column], table: Table) -> Options:
    """A source offers every column but those that the trusted table has and does not use."""
    own = _narrowed(options, table).spelled_by(table.column)
    used = {name_key(column.name) for column in columns}
    unused = [name for name in table.columns if _has(trusted, name) and name_key(name) not in used]
    return replace(own, text=[], feature=[], ignore=[*own.ignore, *unused])


def _match(table: Table, options: Options, found: Survey, fine: list[Column]) -> dict[str, Column]:
    namesakes = {name_key(column.name) for column in fine}
    shared = [name for name in found.sample.columns if name_key(name) in namesakes]
    others = [column.name for column in choose_features(table, options, shared, found)[0]]
    return match_columns(pl.DataFrame([found.sample[name] for name in shared + others]), fine, table.decimal)


def _classes(checked: Counter[str], said: dict[str, Counter[str]], column: str) -> Classes:
    """The trusted table's classes, as it spells them; and the sources' others, if it is too small to hold all."""
    classes = Classes.from_counts(checked, column)
    known = set(map(class_key, classes.names))
    for name, counts in said.items():
        if not known & set(map(class_key, counts)):
            found = f"labels such as '{counts.most_common(1)[0][0]}'" if counts else "no labels"
            raise InputError(
                f"column '{column}' of source {name} holds {found}: "
                f"use the trusted table's classes, such as '{classes.names[0]}'"
            )
    sizes = np.bincount(classes.encode(pl.Series(list(checked))), list(checked.values()))
    if sizes.min() > FEW_ROWS:
        return classes
    every = sum(said.values(), Counter[str]())
    return Classes.from_counts(checked + Counter({s: n for s, n in every.items() if class_key(s) not in known}), column)


def _check_trusted(rows: pl.DataFrame, name: str, options: Options) -> None:
    if (labelled := (rows["label"] >= 0).sum()) < MIN_ROWS:
        raise InputError(f"{name} has {labelled} rows with a label: labelmend needs {MIN_ROWS} or more trusted ones")
    ids = rows["id"].drop_nulls()
    if len(repeated := ids.filter(ids.is_duplicated())):
        raise InputError(
            f"column '{options.id}' of {name} holds '{repeated[0]}' more than once: give each trusted row its own id"
        )


def _number_objects(ids: list[pl.Series]) -> list[np.ndarray]:
    """Number each table's rows by the first place of their id. A row with none is an object of its own."""
    place = pl.col("place")
    every = pl.concat(ids).to_frame("id").with_row_index("place")
    numbers = every.select(pl.when(pl.col("id").is_null()).then(place).otherwise(place.min().over("id")))
    return np.split(numbers.to_series().to_numpy().astype(np.int64), np.cumsum([len(part) for part in ids])[:-1])
