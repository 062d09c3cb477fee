"""Check a new batch's labels against a model, as `clean` checks labels against a user's probabilities."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from labelmend.cleaning.survey import Survey
from labelmend.features.columns import tabular_arrays
from labelmend.features.matrices import Featurizer, Matrices
from labelmend.features.sparse import as_lists
from labelmend.labels.votes import Labels
from labelmend.model.crossfit import Sample, without_learners
from labelmend.model.inputs import Inputs
from labelmend.options import Options
from labelmend.tables import as_text
from labelmend.tasks.decisions import decide, output_columns
from labelmend.tasks.explainer import Explainer
from labelmend.tasks.judge import Judge
from labelmend.tasks.rows import Rows
from labelmend.tasks.verdicts import Judgement, verdicts
from labelmend.training.model import Predictor
from labelmend.training.robust import RobustModel

UNKNOWN_LABEL = "The model does not know this label."


@dataclass(frozen=True)
class Checker:
    predictor: Predictor
    judge: Judge
    min_confidence: float

    @classmethod
    def fit(cls, predictor: Predictor, features: pl.DataFrame, found: Survey, options: Options) -> "Checker":
        """`features` are the survey's sample, prepared."""
        classes, counts = predictor.classes, found.counts[options.label[0]]
        labels = Labels.single(classes.encode(found.sample[options.label[0]]), len(classes))
        sample = Sample.of_probabilities(labels, predictor.probabilities(features).astype(np.float32))
        fitted = without_learners(
            replace(sample, columns=tabular_arrays(features, predictor.columns)), options.assume_noise
        )
        # A small batch cannot show that the features predict the labels, but training did.
        noise = replace(fitted.noise, predictive=predictor.summary.get("features_predict_labels", True))
        sizes = np.bincount(classes.encode(pl.Series(list(counts))) + 1, list(counts.values()), len(classes) + 1)[1:]
        return cls(predictor, Judge.of(replace(fitted, noise=noise), classes, sizes), options.min_confidence)

    def check(self, features: pl.DataFrame, probabilities: np.ndarray, cells: pl.Series) -> pl.DataFrame:
        """The five columns that cleaning adds. Every row stands alone, so it does not matter where batches are cut."""
        classes, places = self.predictor.classes, np.arange(len(cells), dtype=np.uint64)
        labels = Labels.single(classes.encode(cells), len(classes))
        known = pl.DataFrame({"row": places, "key": places, "votes": as_lists(labels.votes.indices, labels.voted)})
        known = known.with_columns(trusted=pl.lit(-1, pl.Int32), sampled=False, holdout=False)
        rows, sample = (
            Rows(known, features, [], labels.sources),
            Sample.of_probabilities(labels, probabilities.astype(np.float32)),
        )
        none = np.zeros(len(cells), np.bool_)
        judgement = self.judge.judge_rows(rows, rows.labels.votes, sample.candidates([], places), none)
        found = verdicts(rows, judgement, self._explain(rows, sample, judgement), places, sample.folds)
        given = as_text(cells)
        unknown = (found["given"] < 0) & (given.str.strip_chars().fill_null("") != "")
        return output_columns(decide(found, self.min_confidence), classes).with_columns(
            pl.when(unknown).then(instead).otherwise(name).alias(name)
            for name, instead in {
                "clean_label": pl.lit(given),
                "action": pl.lit("review"),
                "reason": UNKNOWN_LABEL + " " + pl.col("reason").fill_null(""),
            }.items()
        )

    def _explain(self, rows: Rows, sample: Sample, judgement: Judgement) -> pl.DataFrame:
        model = self.predictor
        if not isinstance(model, RobustModel):
            return Explainer(model.classes, Inputs(Featurizer([], None, {}, {})), [], None).explain(
                rows, sample, judgement
            )
        explainer = Explainer(model.classes, model.inputs, [model.classifier.ensemble], model.centres)
        matrices = Matrices([], model.inputs.featurizer.numbers(rows.features), [])
        return explainer.explain(rows, replace(sample, matrices=matrices), judgement)
