"""What people changed by hand. It is kept beside the graph, and applied again to every rebuild."""

from dataclasses import dataclass, field

import polars as pl

from labelmend.features.matching import keys, look_up
from labelmend.graph import lists

# An entity's row has `name` and `type`, or no type if it was removed. An edge's has `source`, `target` and `rate`,
# which is 0 if it was removed.
_ROWS = pl.Schema([("name", pl.String), ("type", pl.String), *lists.EDGES.items()])


@dataclass(frozen=True, eq=False)
class Edits:
    """Changes in the order in which they were made. The last word on an entity or an edge holds."""

    rows: pl.DataFrame = field(default_factory=_ROWS.to_frame)

    def then(self, changes: pl.DataFrame) -> "Edits":
        rows = pl.concat([self.rows, changes], how="diagonal").select(_ROWS.names())
        name, source, target = (keys(rows[column]) for column in ("name", "source", "target"))
        subject = pl.struct(name=name, low=pl.min_horizontal(source, target), high=pl.max_horizontal(source, target))
        rows = rows.filter(subject.is_last_distinct())
        gone = Edits(rows)._removed
        return Edits(rows.filter(look_up(rows["source"], gone).is_null() & look_up(rows["target"], gone).is_null()))

    @property
    def _removed(self) -> pl.Series:
        return self.rows.filter(pl.col("type").is_null())["name"].drop_nulls()

    @property
    def edges(self) -> pl.DataFrame:
        return self.rows.select(lists.EDGES.names()).drop_nulls()

    def applied_to(self, entities: pl.DataFrame) -> pl.DataFrame:
        """The entities with these additions, new types and removals."""
        if self.rows.is_empty():
            return entities
        added = lists.merge_entities(self.rows.select("name", "type").drop_nulls())
        retyped = added["type"].gather(look_up(entities["name"], added["name"]))
        entities = lists.merge_entities(entities.with_columns(type=pl.coalesce(retyped, "type")), added)
        entities = lists.with_ends(entities, self.edges.filter(pl.col("rate") > 0))
        return entities.filter(look_up(entities["name"], self._removed).is_null())
