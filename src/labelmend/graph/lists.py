"""Lists of entities and of edges: read from users' tables, and merged so that each name and each pair stands once."""

import polars as pl

from labelmend.errors import InputError
from labelmend.features.matching import keys, look_up, tidy
from labelmend.tables import Data, Table, as_numbers, as_text, open_table
from labelmend.tables.headers import name_key

TYPE_SEPARATOR = "|"  # between the types of a name that has several
UNTYPED = "other"  # the type of a name that only an edge brought in

ENTITIES = pl.Schema({"name": pl.String, "type": pl.String, "count": pl.Int64})
EDGES = pl.Schema({"source": pl.String, "target": pl.String, "rate": pl.Float64})

_REVIEWED = pl.Schema([*ENTITIES.items(), ("accept", pl.Boolean)])
_ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "是"], True) | dict.fromkeys(["no", "n", "false", "0", "否"], False)


def _read(data: Data, required: list[str], optional: list[str]) -> tuple[Table, pl.DataFrame]:
    """A small table, and those of these columns that it has: under our own names, as tidy text."""
    try:
        table = open_table(data, expect=required)
    except InputError as error:
        raise InputError(f"{error} (this list's header must have {' and '.join(required)})") from None
    present = set(map(name_key, table.columns))
    columns = {name: table.column(name) for name in required + optional if name in present}
    rows = table.read(list(columns.values()))
    found = pl.DataFrame({name: tidy(as_text(rows[column])).replace("", None) for name, column in columns.items()})
    return table, found.filter(pl.any_horizontal(pl.all().is_not_null()))


def read_reviewed(data: Data | list[Data]) -> pl.DataFrame:
    """Read `name`, `type` and `accept` from any number of tables.

    A table with an `accept` column is a sheet that a person reviewed, and its undecided rows are left out. There,
    `accept` is true or false; in a plain list it is null.
    """
    sources = data if isinstance(data, list | tuple) else [] if data is None else [data]
    return pl.concat([_REVIEWED.to_frame(), *map(_read_list, sources)])


def accepted(reviewed: pl.DataFrame) -> pl.DataFrame:
    return reviewed.filter(pl.col("accept").fill_null(True)).drop("accept")


def read_entities(data: Data | list[Data]) -> pl.DataFrame:
    return accepted(read_reviewed(data))


def _read_list(data: Data) -> pl.DataFrame:
    table, rows = _read(data, ["name", "type"], ["count", "accept"])
    if "accept" in rows.columns:
        rows = rows.drop_nulls("accept")
        if rows.is_empty():
            raise InputError(f"column 'accept' of {table.name} is empty: write yes or no beside some of its names")
        answers = keys(rows["accept"]).replace_strict(_ANSWERS, default=None, return_dtype=pl.Boolean)
        if len(unclear := rows["accept"].filter(answers.is_null())):
            raise InputError(f"'{unclear[0]}' in column 'accept' of {table.name} is unclear: write yes, no or nothing")
        rows = rows.with_columns(accept=answers)
    if "count" in rows.columns:
        rows = rows.with_columns(count=as_numbers(rows["count"]).cast(pl.Int64, strict=False))
    rows = pl.concat([_REVIEWED.to_frame(), rows], how="diagonal")
    if rows["name"].has_nulls():
        raise InputError(f"a row of {table.name} has nothing in column 'name': fill it in, or delete the row")
    if len(untyped := accepted(rows).filter(pl.col("type").is_null())):
        raise InputError(f"'{untyped['name'][0]}' has nothing in column 'type' of {table.name}: give it a type")
    return rows


def read_edges(data: Data) -> pl.DataFrame:
    """Read `source`, `target` and `rate`, which is 1 where it is not given."""
    if data is None:
        return EDGES.to_frame()
    table, rows = _read(data, ["source", "target"], ["rate"])
    if "rate" not in rows.columns:
        rows = rows.with_columns(rate=pl.lit("1"))
    if len(halves := rows.filter(pl.col("source").is_null() | pl.col("target").is_null())):
        given = next(cell for cell in halves.row(0) if cell)
        raise InputError(f"the row with '{given}' in {table.name} lacks a source or a target: fill in both")
    rates = as_numbers(rows["rate"].fill_null("1"), table.decimal)
    if len(wrong := rows["rate"].filter(~rates.is_between(0, 1, closed="right").fill_null(False))):
        raise InputError(f"'{wrong[0]}' in column 'rate' of {table.name} is no rate: give a number above 0, up to 1")
    return rows.with_columns(rate=rates)


def merge_entities(*lists: pl.DataFrame) -> pl.DataFrame:
    """One row for each name, in its first spelling, with all its types."""
    rows = pl.concat([ENTITIES.to_frame(), *lists], how="diagonal").select(ENTITIES.names())
    merged = rows.group_by(keys(rows["name"]).alias("key"), maintain_order=True).agg(
        pl.col("name").first(), pl.col("type").str.join(TYPE_SEPARATOR), pl.col("count").max()
    )
    return merged.select("name", _merge_types(merged["type"]), pl.col("count").fill_null(0))


def _merge_types(types: pl.Series) -> pl.Series:
    """Each type in its first spelling, and a name's types in order. There are few combinations, and many names."""
    given = types.unique(maintain_order=True).to_frame("given")
    parts = given.with_columns(part=pl.col("given").str.split(TYPE_SEPARATOR)).explode("part")
    parts = parts.with_columns(key=keys(parts["part"])).with_columns(pl.col("part").first().over("key"))
    joined = parts.group_by("given").agg(pl.col("part").unique().sort().str.join(TYPE_SEPARATOR))
    return types.replace(joined["given"], joined["part"])


def with_ends(entities: pl.DataFrame, edges: pl.DataFrame) -> pl.DataFrame:
    """The entities, and after them any name that only the edges have."""
    ends = pl.concat([edges["source"], edges["target"]]).unique(maintain_order=True)
    new = ends.filter(look_up(ends, entities["name"]).is_null())
    return pl.concat([entities, merge_entities(new.to_frame("name").with_columns(type=pl.lit(UNTYPED)))])


def numbered(edges: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    """Edges between entity numbers, the lower first. A pair keeps its highest rate; loops and loose ends go."""
    ends = edges.with_columns(look_up(edges[end], names) for end in ("source", "target"))
    return (
        ends.filter(pl.col("source") != pl.col("target"))
        .group_by(source=pl.min_horizontal("source", "target"), target=pl.max_horizontal("source", "target"))
        .agg(pl.col("rate").max())
    )


def overlaid(links: pl.DataFrame, *later: pl.DataFrame) -> pl.DataFrame:
    """Numbered edges in order, where a later list's rate replaces an earlier one's, and a rate of 0 removes it."""
    latest = pl.concat([links, *later]).unique(["source", "target"], keep="last")
    return latest.filter(pl.col("rate") > 0).sort("source", "target")


def named(links: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    return links.with_columns(source=names.gather(links["source"]), target=names.gather(links["target"]))
