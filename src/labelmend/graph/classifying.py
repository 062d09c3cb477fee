"""Sort entries into types with a maximum-entropy (multinomial logistic) classifier."""

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from labelmend.errors import InputError
from labelmend.features.folding import characters
from labelmend.features.grams import SLOTS, grams
from labelmend.features.matching import look_up, tidy
from labelmend.graph.corpus import Corpus

NO_ENTITY = "none"  # the type of an entry that names no entity
OPENING = 500  # characters of a description that are read: an entry says at its start what it is about
MIN_ENTRIES = 2  # a gram that fewer entries have cannot carry anything from one to another
INVERSE_PENALTY = 10.0
_END_MARK = " $"  # so that a name's last word or character is a gram of its own


def type_entries(
    corpus: Corpus, name: str, type: str, known: pl.DataFrame | None, min_confidence: float
) -> pl.DataFrame:
    """A sheet to review. The types to learn from are those of the `known` entities, or else the column `type`."""
    columns = {"name": corpus.table.column(name)} | ({"type": corpus.table.column(type)} if known is None else {})
    rows = pl.concat(
        batch.select(description=corpus.document, **columns) for batch in corpus.batches(*columns.values())
    )
    rows = rows.with_columns(tidy(rows[column]).replace("", None) for column in columns).drop_nulls("name")
    if known is not None:
        rows = rows.with_columns(known["type"].gather(look_up(rows["name"], known["name"])))
    if rows["type"].drop_nulls().n_unique() < 2:
        where = f"column '{type}'" if known is None else "--entities"
        raise InputError(f"{where} gives fewer than two types to the entries: give examples of each type")
    accept = (
        pl.when(pl.col("type").str.to_lowercase() == NO_ENTITY)
        .then(pl.lit("no"))
        .when((pl.col("confidence") > min_confidence) | (pl.col("confidence") == 1))
        .then(pl.lit("yes"))
    )
    return guess_types(rows).select("name", "type", accept.alias("accept"), pl.col("confidence").round(3))


def guess_types(entries: pl.DataFrame) -> pl.DataFrame:
    """Fill the nulls of `type` from `name` and, if there is one, `description`; add `confidence`, 1 where given."""
    given = entries["type"].is_not_null().to_numpy()
    types, confidence = entries["type"].to_numpy().copy(), np.ones(len(entries))
    if len(set(types[given])) == 1:
        types[:] = types[given][0]
    elif given.any() and not given.all():
        fields = [entries["name"] + _END_MARK]
        if "description" in entries.columns:
            fields.append(entries["description"].str.head(OPENING))
        features = sparse.hstack([_tf_idf(texts) for texts in fields], format="csr")
        # Balanced, since how many examples of a type someone listed says little about how common the type is.
        model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", solver="newton-cg")
        with threadpool_limits(1):  # its dense steps are too small to share
            shares = model.fit(features[given], types[given]).predict_proba(features[~given])
        types[~given], confidence[~given] = model.classes_[shares.argmax(axis=1)], shares.max(axis=1)
    return entries.with_columns(type=pl.Series(types.tolist(), dtype=pl.String), confidence=confidence)


def _tf_idf(texts: pl.Series) -> sparse.csr_array:
    starts, slots, _ = grams(characters(texts))
    counts = sparse.csr_array((np.ones(len(slots)), slots, starts), shape=(len(texts), SLOTS))
    counts.sum_duplicates()
    entries = np.bincount(counts.indices, minlength=SLOTS)
    counts.data = (1 + np.log(counts.data)) * (1 + np.log(len(texts) / entries[counts.indices]))
    return normalize(counts)[:, np.flatnonzero(entries >= MIN_ENTRIES)]
