"""The columns that `predict` adds to each batch."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from labelmend.cleaning.survey import survey
from labelmend.errors import InputError
from labelmend.features.columns import prepare
from labelmend.options import Options
from labelmend.parallel import Workers
from labelmend.tables import Table, in_pieces
from labelmend.tasks.decisions import COLUMNS
from labelmend.training.model import Trained

if TYPE_CHECKING:
    from labelmend.training.checking import Checker

PIECE_ROWS, PIECE_CELLS = 16_384, 1 << 19  # scored at once; a cell is a row's probability of one class
DECIMALS = 7  # all that single precision holds


@dataclass(frozen=True)
class AddPredictions:
    """Gives `Table.write` the predictions for each batch."""

    model: Trained
    features: list[str]  # the model's columns, as the table spells them
    label: str | None
    checker: "Checker | None"
    probabilities: bool
    names: list[str]  # of the added columns
    decimal: str
    threads: int  # for one batch

    @classmethod
    def plan(
        cls,
        model: Trained,
        table: Table,
        workers: Workers,
        *,
        probabilities: bool,
        options: Options,
    ) -> "AddPredictions":
        predictor, checker = model.predictor, None
        features = [table.column(column.name) for column in predictor.columns]
        names = ["predicted_label", "confidence"] + [f"p_{name}" for name in predictor.classes.names if probabilities]
        label = next(iter(options.label), None)
        if label is not None:
            from labelmend.training.checking import Checker

            options = replace(options, feature=features).spelled_by(table.column)
            label, found = options.label[0], survey(table, options, [], workers)
            if not (predictor.classes.encode(pl.Series(list(found.counts[label]), dtype=pl.String)) >= 0).any():
                known = predictor.classes.names[0]
                raise InputError(f"column '{label}' holds none of the model's classes, such as '{known}': name another")
            sample = _prepared(found.sample, features, model, table.decimal)
            checker = workers.call(Checker.fit, predictor, sample, found, options)
            names += COLUMNS
        threads = table.batch_threads(workers)
        return cls(model, features, label, checker, probabilities, table.free_names(names), table.decimal, threads)

    @property
    def needs(self) -> list[str]:
        return self.features if self.label is None else [*self.features, self.label]

    @property
    def like(self) -> dict[str, str]:
        return {} if self.label is None else dict.fromkeys(self.names[-len(COLUMNS) :][:2], self.label)

    def __call__(self, batch: pl.DataFrame, shard: int, start: int) -> pl.DataFrame:
        if batch.is_empty():  # an empty shard still needs the columns and their types
            return self._piece(batch.clear(1)).clear()
        step = min(PIECE_ROWS, PIECE_CELLS // len(self.model.predictor.classes))
        return in_pieces(self._piece, batch, rows=step, threads=self.threads, title="Predicting")

    def _piece(self, batch: pl.DataFrame) -> pl.DataFrame:
        rows = _prepared(batch, self.features, self.model, self.decimal)
        predicted = self.model.predictor.probabilities(rows)
        best = predicted.argmax(axis=1)
        numbers = [predicted[np.arange(len(best)), best], *(predicted.T if self.probabilities else ())]
        added = [self.model.labels(best), *(pl.Series(part.astype(np.float64).round(DECIMALS)) for part in numbers)]
        if self.checker and self.label is not None:
            added.extend(self.checker.check(rows, predicted, batch[self.label]))
        return pl.DataFrame(dict(zip(self.names, added, strict=True)))


def _prepared(batch: pl.DataFrame, features: list[str], model: Trained, decimal: str) -> pl.DataFrame:
    columns = model.predictor.columns
    cells = pl.DataFrame({column.name: batch[name] for column, name in zip(columns, features, strict=True)})
    return prepare(cells, columns, decimal)
