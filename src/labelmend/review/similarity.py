"""Find the rows of an preview that are most like one of them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from labelmend.features.columns import prepare
from labelmend.features.matrices import Featurizer, unit_rows
from labelmend.features.sparse import scale_rows
from labelmend.runs.run import Run

COMPARED_CHARACTERS = 1_000


@dataclass(frozen=True)
class SimilarityIndex:
    """The rows in each form that the learners read, at length one, so that products are cosines."""

    forms: list[np.ndarray | sparse.csr_array]

    @classmethod
    def of(cls, run: Run) -> "SimilarityIndex":
        preview, columns = run.preview, run.settings.columns
        if not columns:
            return cls([])
        rows = prepare(preview.cells, columns, preview.verdicts["decimal"][0])
        rows = rows.with_columns(pl.selectors.string().str.slice(0, COMPARED_CHARACTERS))
        matrices = Featurizer.fit(rows, columns).transform(rows)
        numbers = [] if matrices.numbers is None else [unit_rows(matrices.numbers - matrices.numbers.mean(axis=0))]
        return cls([*map(_by_rarity, matrices.words), *numbers, *matrices.vectors])

    def nearest(self, at: int, count: int) -> list[int]:
        """Places in the preview, the nearest first."""
        if not self.forms:
            return []
        rows = (form[[at]].toarray()[0] if sparse.issparse(form) else form[at] for form in self.forms)  # type: ignore[union-attr]
        cosines = np.sum([form @ row for form, row in zip(self.forms, rows, strict=True)], axis=0)
        cosines[at] = 0
        return [int(other) for other in np.argsort(-cosines, kind="stable")[:count] if cosines[other] > 0]


def _by_rarity(words: sparse.csr_array) -> sparse.csr_array:
    """Weigh words by how few rows hold them."""
    holders = np.bincount(words.indices, minlength=words.shape[1])
    words.data *= np.log((words.shape[0] + 1) / np.maximum(holders, 1))[words.indices]
    return scale_rows(words, 1 / np.maximum(np.sqrt(words.power(2).sum(axis=1)), 1e-9))
