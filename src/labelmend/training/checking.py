"""Check a new batch's labels against a model. The model's probabilities stand; the batch's own noise is fitted."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from labelmend.cleaning.auto import Auto, Lens
from labelmend.cleaning.ballots import column_votes
from labelmend.cleaning.buckets import Rows
from labelmend.cleaning.decisions import output_columns
from labelmend.evidence.crossfit import FOLDS
from labelmend.evidence.inputs import Inputs
from labelmend.features.matrices import Featurizer
from labelmend.learners.committee import Committee
from labelmend.noise.fitting import Fit
from labelmend.noise.posterior import NoiseModel
from labelmend.noise.votes import Sources
from labelmend.tables import as_text
from labelmend.training.model import Predictor
from labelmend.training.robust import RobustModel

UNKNOWN_LABEL = "The model does not know this label."
LOGARITHM_ONLY = np.array([1.0, 0.0])  # of the two views of a probability


@dataclass(frozen=True)
class Checker:
    predictor: Predictor
    auto: Auto
    min_confidence: float

    @classmethod
    def fit(cls, predictor: Predictor, features: pl.DataFrame, labels: pl.Series, min_confidence: float) -> "Checker":
        """`features` and `labels` are a fair sample of the batch."""
        auto = _judge(predictor)
        rows = _rows(predictor, features, labels)
        sample = auto.lens.read(rows)[0]
        noise = Fit(sample.out_of_fold(auto.students, rows.labels.named), rows.labels).confusions_for(auto.noise)
        return cls(predictor, replace(auto, noise=noise), min_confidence)

    def check(self, features: pl.DataFrame, labels: pl.Series) -> pl.DataFrame:
        """The five columns that cleaning adds."""
        verdicts = self.auto.judge(_rows(self.predictor, features, labels))
        given = as_text(labels)
        unknown = (verdicts["given"] < 0) & (given.str.strip_chars().fill_null("") != "")
        return output_columns(verdicts, self.predictor.classes, self.min_confidence).with_columns(
            pl.when(unknown).then(instead).otherwise(name).alias(name)
            for name, instead in {
                "clean_label": pl.lit(given),
                "action": pl.lit("review"),
                "reason": UNKNOWN_LABEL + " " + pl.col("reason").fill_null(""),
            }.items()
        )


def _judge(predictor: Predictor) -> Auto:
    """The model as cleaning's judge. It has seen none of these rows, so it stands for the student of every fold."""
    classes = len(predictor.classes)
    if isinstance(predictor, RobustModel):
        inputs, committee, centres = predictor.inputs, predictor.classifier.committee, predictor.centres
        noise = NoiseModel.without_votes(predictor.classifier.weights, predictor.classifier.bias)
    else:
        inputs, committee, centres = Inputs(Featurizer([], None, {}, {})), Committee([], [], []), None
        noise = NoiseModel.without_votes(LOGARITHM_ONLY, np.zeros(classes))
    return Auto(
        lens=Lens(inputs, None, 0),
        students=[committee] * FOLDS,
        noise=noise,
        predictive=predictor.summary.get("features_predict_labels", True),
        classes=predictor.classes,
        protected=np.zeros(classes, np.bool_),
        meant=np.full(classes, -1, np.int32),
        centres=centres,
        least_fit=0.0,
    )


def _rows(predictor: Predictor, features: pl.DataFrame, labels: pl.Series) -> Rows:
    """Every row stands alone, so a verdict does not depend on where the batches are cut."""
    sources, places = Sources.single(labels.name, len(predictor.classes)), np.arange(len(labels), dtype=np.uint64)
    votes = column_votes(labels.to_frame(), sources, predictor.classes)
    known = pl.DataFrame({"row": places, "key": places, "group": places, "votes": votes})
    known = known.with_columns(trusted=pl.lit(-1, pl.Int32), sampled=False, holdout=False)
    if isinstance(predictor, RobustModel):
        return Rows(known, predictor.encoded(features), sources)
    probabilities = pl.Series(predictor.probabilities(features).astype(np.float32))
    return Rows(known.with_columns(probabilities=probabilities), features, sources)
