"""A topic's latent signature: its shares of the themes that LDA finds in the topics' texts."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import digamma

from labelmend.features.folding import characters
from labelmend.features.grams import SLOTS, grams
from labelmend.store import schemas, stored

THEMES = 10
PRIOR = 1 / THEMES
VOCABULARY = 5_000
COMMON_SHARE = 0.8  # a word in more of the topics than this tells none of them apart
FITTED_TOPICS = 1_000
ROUNDS = 30
SEEDS = 2**32  # all that scikit-learn takes


@stored(schemas.Themes)
@dataclass(frozen=True)
class Themes:
    slots: np.ndarray  # of the words and pairs of words in the vocabulary
    weights: np.ndarray  # those by themes

    @classmethod
    def fit(cls, descriptions: pl.DataFrame, seed: int) -> "Themes":
        from sklearn.decomposition import LatentDirichletAllocation

        counts = _counts(descriptions)[1]
        counts = counts[np.random.default_rng(seed).permutation(counts.shape[0])[:FITTED_TOPICS]]
        slots, spread = np.unique(counts.indices, return_counts=True)
        telling = np.flatnonzero(spread <= max(COMMON_SHARE * counts.shape[0], spread.min()))
        slots = slots[telling[np.argsort(-spread[telling], kind="stable")[:VOCABULARY]]]
        lda = LatentDirichletAllocation(THEMES, doc_topic_prior=PRIOR, random_state=seed % SEEDS)
        return cls(slots, lda.fit(counts[:, slots]).exp_dirichlet_component_.T)

    def signatures(self, descriptions: pl.DataFrame) -> tuple[pl.Series, np.ndarray]:
        """The topics in order, and their shares of each theme. This is LDA's inference step, on stored arrays."""
        topics, counts = _counts(descriptions)
        found = counts[:, self.slots].tocoo()
        weights, mass = self.weights[found.col], np.ones((len(topics), THEMES))
        for _ in range(ROUNDS):
            leaning = np.exp(digamma(mass))
            probabilities = np.einsum("ij,ij->i", leaning[found.row], weights)
            mass = PRIOR + leaning * (
                sparse.coo_array((found.data / probabilities, found.coords), found.shape) @ self.weights
            )
        return topics, mass / mass.sum(axis=1, keepdims=True)


def _counts(descriptions: pl.DataFrame) -> tuple[pl.Series, sparse.csr_array]:
    """A topic's text is its name and its descriptions."""
    names = descriptions.select("topic", text="topic")
    texts = pl.concat([names, descriptions]).unique().sort("topic", "text")
    topics = texts["topic"].unique(maintain_order=True)
    starts, slots, _ = grams(characters(texts["text"]), pieces=False)
    rows = np.repeat(texts["topic"].rle_id().to_numpy(), np.diff(starts))
    return topics, sparse.csr_array((np.ones(len(slots)), (rows, slots)), (len(topics), SLOTS))
