"""Sentence encoders: a text column's vectors, cached on disk so that nothing is encoded twice."""

import functools
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from labelmend.errors import InputError
from labelmend.features.columns import Column
from labelmend.store import schemas, stored

if TYPE_CHECKING:
    from diskcache import Cache

    from labelmend.features.transformers import Transformer

SAVE_EVERY = 4_096  # texts; an interrupted run loses no more work than this


@stored(schemas.Encoder)
@dataclass(frozen=True)
class Encoder:
    name: str  # on Hugging Face, or a folder
    width: int
    revision: str | None = None  # a hash of the model's files; None in a model from before it was recorded

    @classmethod
    def open(cls, name: str) -> "Encoder":
        name = full_name(name)
        return cls(name, _load(name).width, _load(name).fingerprint)

    def with_vectors(self, columns: list[Column]) -> list[Column]:
        return [*columns, *(Column(f"{c.name} (encoded)", "vector", self.width) for c in columns if c.role == "text")]

    def add_vectors(self, rows: pl.DataFrame, columns: list[Column], jobs: int | None = None) -> pl.DataFrame:
        """Prepared rows, with the vectors of each text column after them."""
        texts = [rows[column.name] for column in columns if column.role == "text"]
        return rows.with_columns(pl.Series(f"{cells.name} (encoded)", self.encode(cells, jobs)) for cells in texts)

    def encode(self, texts: pl.Series, jobs: int | None = None) -> np.ndarray:
        """A unit vector for each text; NaN for a missing one."""
        model, distinct = _load(self.name), texts.drop_nulls().unique().sort()
        if self.revision not in (None, model.fingerprint):
            raise InputError(
                f"the encoder {self.name} has changed since this model was trained: restore its files, or train again"
            )
        vectors = np.full((len(distinct) + 1, self.width), np.nan, np.float16)
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in distinct]
        with _cache(model.fingerprint) as cache:
            missing = []
            for at, key in enumerate(keys):
                if found := cache.get(key):
                    vectors[at] = np.frombuffer(found, np.float16)
                else:
                    missing.append(at)
            for start in range(0, len(missing), SAVE_EVERY):
                part = missing[start : start + SAVE_EVERY]
                vectors[part] = model.encode(distinct.gather(part).to_list(), jobs)
                with cache.transact():
                    for at in part:
                        cache[keys[at]] = vectors[at].tobytes()
        places = texts.replace_strict(distinct, np.arange(len(distinct)), default=len(distinct), return_dtype=pl.Int64)
        return vectors[places.to_numpy()].astype(np.float32)


def full_name(name: str) -> str:
    """A name that finds the same model from any working folder."""
    if Path(name).is_dir():
        return str(Path(name).resolve())
    return name if "/" in name else f"sentence-transformers/{name}"


@functools.cache
def _load(name: str) -> "Transformer":
    try:
        from labelmend.features.transformers import Transformer
    except ImportError as error:
        raise InputError(f"--encoder needs {error.name}: install labelmend's 'encoders' extra") from None
    return Transformer(name)


def _cache(fingerprint: str) -> "Cache":
    """The vectors by their text's hash, as plain bytes. The texts themselves are not kept."""
    from diskcache import Cache

    folder = Path(os.environ.get("LABELMEND_CACHE") or Path.home() / ".cache" / "labelmend")
    try:
        return Cache(str(folder / f"vectors-{fingerprint}"), eviction_policy="none")
    except OSError:  # nowhere to write, so a temporary folder must do
        return Cache()
