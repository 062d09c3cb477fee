import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import MultinomialNB

import labelmend
from labelmend.cleaning.polish import Counter
from labelmend.features.columns import Column
from labelmend.features.matrices import Vocabulary, occurrences
from labelmend.runs.run import Run


@pytest.mark.parametrize(("classes", "noise", "seed"), [(2, 0.3, 0), (5, 0.5, 1), (20, 0.4, 2)])
def test_polishing_makes_the_changes_of_ten_multinomial_nb_models(topics, classes, noise, seed):
    data = (
        topics(900, classes, noise, seed)
        .with_columns(pl.col("text").str.slice(0, 34))
        .unique("text", maintain_order=True)
    )
    result = labelmend.clean(data, label="label", text="text", method="polish", seed=seed)
    folds = Run.open(result.folder).verdicts.read(0)["fold"].to_numpy()
    columns, labels = [Column("text", "text")], data["label"].to_numpy().astype(str)
    vocabulary = Vocabulary.fit(occurrences(data, columns, pieces=False))
    counts = Counter(columns, vocabulary, {}, None, None, seed).counts(data).astype(float)

    votes = np.column_stack(
        [MultinomialNB().fit(counts[folds != k], labels[folds != k]).predict(counts) for k in range(10)]
    )
    own = votes[np.arange(len(labels)), folds]
    expected = np.where((votes == own[:, None]).all(axis=1), own, labels)

    assert len(set(folds)) == 10
    assert 10 < (expected != labels).sum() < (own != labels).sum()
    assert result.table["clean_label"].to_list() == expected.tolist()
    np.testing.assert_allclose(result.table["error_probability"], (votes != labels[:, None]).mean(axis=1), atol=1e-6)


def test_polishing_counts_numbers_in_bins():
    rng = np.random.default_rng(0)
    gold = np.arange(600) % 2
    data = pl.DataFrame(4 * gold[:, None] + rng.normal(size=(600, 3))).with_columns(
        label=gold ^ (rng.random(600) < 0.2)
    )
    table = labelmend.clean(data, label="label", method="polish").table
    assert (table["clean_label"].to_numpy() != gold).mean() < 0.01
    assert table.filter(action="fix")["reason"].str.contains("10 of 10 voters").all()
