"""Draw the reason for each suggestion from the base models that made it."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.labels.classes import Classes
from labelmend.learners.ensemble import Ensemble
from labelmend.model.crossfit import Sample
from labelmend.model.inputs import Inputs
from labelmend.tasks import reasons
from labelmend.tasks.rows import Rows
from labelmend.tasks.verdicts import Judgement


@dataclass(frozen=True)
class Explainer:
    classes: Classes
    inputs: Inputs
    ensembles: list[Ensemble]  # one for each fold
    centres: np.ndarray | None  # of each class's numbers

    def explain(self, rows: Rows, sample: Sample, judgement: Judgement) -> pl.DataFrame:
        """`reason` and `clues` for each doubtful row."""
        at = np.flatnonzero(judgement.doubtful)
        cells, suggested, given, folds = (
            rows.features[at],
            judgement.suggested[at],
            judgement.given[at],
            sample.folds[at],
        )
        rivals = np.where((given == suggested) | (given >= rows.labels.sources.classes), -1, given).astype(np.int32)
        inputs, featurizer = self.inputs, self.inputs.featurizer

        def support_of(part: int) -> reasons.Support:
            def support(columns: np.ndarray, owners: np.ndarray) -> np.ndarray:
                strength, of_fold = np.zeros(len(columns), np.float32), folds[owners]
                for fold, ensemble in enumerate(self.ensembles):
                    own = np.flatnonzero(of_fold == fold)
                    strength[own] = ensemble.words[part].support(
                        columns[own], suggested[owners[own]], rivals[owners[own]]
                    )
                return strength

            return support

        words, others = reasons.no_clues(len(at)), {}
        if featurizer.vocabulary:
            words = reasons.word_clues(cells, featurizer.columns, featurizer.vocabulary, support_of(0))
        if inputs.entities:
            others["entities"] = reasons.entity_clues(inputs.entities, inputs.texts(cells), support_of(1), spread=True)
        if self.centres is not None and sample.matrices.numbers is not None:
            numbers = sample.matrices.numbers[at]
            others[""] = reasons.feature_clues(
                cells, featurizer, numbers, self.centres[suggested], self.centres[rivals]
            )
        if len(rows.labels.sources.names) > 1:
            others["votes"] = reasons.vote_clues(rows.labels.tally[at], suggested)
        otherwise = "the labels of similar rows" if sample.probabilities is None else "your model's probabilities"
        return reasons.explain(self.classes, suggested, words, others, otherwise)
