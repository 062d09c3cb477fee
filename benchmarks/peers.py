"""What people use today. As a program: `python -m benchmarks.peers SETUP INPUT OUTPUT` cleans a file with it.

Imports are inside the functions, so that a timed peer loads only what it uses.
"""

import sys
import warnings
from typing import Any

import numpy as np
import polars as pl

TEXT_SETUPS = ("words", "words C=10", "n-grams")
TABLE_SETUPS = ("boosting", "extra trees", "logistic")


def setups(table: pl.DataFrame) -> tuple[str, ...]:
    return TEXT_SETUPS if "text" in table.columns else TABLE_SETUPS


def model_and_features(setup: str, table: pl.DataFrame) -> tuple[Any, Any]:
    if "text" not in table.columns:
        return _table_model(setup), _standardised(table.drop("row", "label", "gold", "trusted", strict=False))
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

    texts, words = table["text"].fill_null(""), {}
    chinese = texts.head(200).str.contains(r"\p{Han}").mean() > 0.5
    if chinese:
        import rjieba

        words = {"analyzer": rjieba.cut}
    if setup in ("naive Bayes", "polishing"):
        from sklearn.naive_bayes import MultinomialNB

        return MultinomialNB(), CountVectorizer(**words).fit_transform(texts)
    from scipy import sparse
    from sklearn.linear_model import LogisticRegression

    kinds: list[dict[str, Any]] = [words]
    if setup == "n-grams":
        spaced = [{"ngram_range": (1, 2), "token_pattern": r"\w+"}, {"analyzer": "char_wb", "ngram_range": (4, 4)}]
        kinds = [{"analyzer": "char", "ngram_range": (1, 2)}] if chinese else spaced
    blocks = [
        TfidfVectorizer(min_df=2, sublinear_tf=True, dtype=np.float32, **kind).fit_transform(texts) for kind in kinds
    ]
    return LogisticRegression(C=10 if setup.endswith("C=10") else 1), sparse.hstack(blocks, format="csr")


def _table_model(setup: str) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    return {
        "boosting": HistGradientBoostingClassifier(early_stopping=True, random_state=0),
        "extra trees": ExtraTreesClassifier(min_samples_leaf=3, random_state=0, n_jobs=-1),
        "logistic": LogisticRegression(),
    }[setup]


def _standardised(table: pl.DataFrame) -> np.ndarray:
    numbers = np.nan_to_num(table.to_dummies(pl.selectors.string()).to_numpy().astype(np.float32))
    return (numbers - numbers.mean(axis=0)) / (numbers.std(axis=0) + 1e-9)


def encode(labels: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    names = labels.unique().sort()
    return names.to_numpy(), names.search_sorted(labels).to_numpy().astype(np.int64)


def cross_validated(model: Any, features: Any, codes: np.ndarray) -> np.ndarray:
    from sklearn.model_selection import cross_val_predict

    with warnings.catch_warnings(action="ignore"):
        return cross_val_predict(model, features, codes, cv=5, method="predict_proba")


def cleanlab_fixes(codes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row that cleanlab flags gets the model's most probable class."""
    from cleanlab.filter import find_label_issues

    flagged = find_label_issues(codes, probabilities, n_jobs=1 if len(codes) <= 1_000_000 else None)
    return np.where(flagged, probabilities.argmax(axis=1), codes)


def polished(model: Any, features: Any, codes: np.ndarray) -> np.ndarray:
    from sklearn.base import clone

    folds, own = np.arange(len(codes)) % 10, np.empty_like(codes)
    voters = [clone(model).fit(features[folds != fold], codes[folds != fold]) for fold in range(10)]
    for fold, voter in enumerate(voters):
        own[folds == fold] = voter.predict(features[folds == fold])
    agreed = own != codes
    suspects = features[agreed]
    agreed[agreed] = np.all([voter.predict(suspects) == own[own != codes] for voter in voters], axis=0)
    return np.where(agreed, own, codes)


def main(setup: str, source: str, target: str) -> None:
    readers = {"parquet": pl.read_parquet, "csv": pl.read_csv, "xlsx": pl.read_excel}
    ending = source.rsplit(".", 1)[1]
    table = readers[ending](source)
    if setup != "copy":
        names, codes = encode(table["label"])
        model, features = model_and_features(setup, table)
        fixed = (
            polished(model, features, codes)
            if setup == "polishing"
            else cleanlab_fixes(codes, cross_validated(model, features, codes))
        )
        table = table.with_columns(clean_label=pl.Series(names).gather(fixed))
    {"parquet": table.write_parquet, "csv": table.write_csv, "xlsx": table.write_excel}[ending](target)


if __name__ == "__main__":
    main(*sys.argv[1:])
