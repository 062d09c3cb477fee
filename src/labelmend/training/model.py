"""A model folder, which is the same for every way of training."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol

import numpy as np
import polars as pl

from labelmend import store
from labelmend.features.columns import Column
from labelmend.labels.classes import Classes
from labelmend.store import schemas
from labelmend.tables.values import as_type

KIND = "model"
MODEL_FILE, SETTINGS_FILE, SUMMARY_FILE = "model.npz", "settings.json", "summary.json"

# The module that registers each kind of model's stored classes. Only the one that is needed is loaded.
MODULES = {
    "robust": "labelmend.training.robust",
    "graph": "labelmend.graph.features",
    "transfer": "labelmend.transfer",
}
LABEL_TYPES = {"text": pl.String(), "integer": pl.Int64(), "number": pl.Float64(), "boolean": pl.Boolean()}


class Predictor(Protocol):
    @property
    def classes(self) -> Classes: ...

    @property
    def columns(self) -> list[Column]: ...

    @property
    def summary(self) -> dict[str, Any]: ...

    def probabilities(self, rows: pl.DataFrame, /) -> np.ndarray:
        """Prepared rows by classes."""


@dataclass(frozen=True)
class Trained:
    predictor: Predictor
    parts: list[str]  # keys of MODULES
    label_type: str  # a key of LABEL_TYPES

    def labels(self, codes: np.ndarray) -> pl.Series:
        """Classes by number, in the type that the training labels had."""
        names = pl.Series(self.predictor.classes.names, dtype=pl.String)
        typed = as_type(names, LABEL_TYPES[self.label_type])
        return (names if typed is None else typed).gather(codes)

    def save(self, target: store.Location, *, overwrite: bool = False) -> None:
        with store.new_folder(target, KIND, overwrite=overwrite) as draft:
            store.save(self.predictor, draft / MODEL_FILE)
            store.write_json(draft / SETTINGS_FILE, schemas.ModelSettings(self.parts, self.label_type))
            store.write_json(draft / SUMMARY_FILE, self.predictor.summary)

    @classmethod
    def load(cls, place: store.Location) -> "Trained":
        folder = store.open_folder(place, KIND)
        settings = store.read_json(folder / SETTINGS_FILE, schemas.ModelSettings)
        for part in settings.parts:
            import_module(MODULES[part])
        return cls(
            store.load(folder / MODEL_FILE, schemas.RobustModel | schemas.TransferModel),
            settings.parts,
            settings.label_type,
        )


def label_type(dtype: pl.DataType) -> str:
    if dtype == pl.Boolean:
        return "boolean"
    return "integer" if dtype.is_integer() else "number" if dtype.is_float() else "text"
