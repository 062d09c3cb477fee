"""Label a text by the user's keywords and regular expressions."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.features.matching import Matcher, keys
from labelmend.labels.classes import class_key
from labelmend.labels.weak.lexicon import mentions
from labelmend.labels.weak.sheets import Sheet
from labelmend.tables import Data

UNNAMED = "rules"  # the source of the rules that name none


@dataclass(frozen=True)
class Rules:
    """Abstains where no rule fires, or where rules for different classes do."""

    matcher: Matcher
    keyword_labels: pl.Series
    regexes: list[tuple[str, str]]  # each with its label

    def __call__(self, texts: pl.Series) -> pl.Series:
        agreed = self._fired(texts).filter(pl.col("row").is_unique())
        labels = pl.Series(np.full(len(texts), np.nan), nan_to_null=True).cast(pl.String)
        return labels.scatter(agreed["row"], agreed["label"]) if len(agreed) else labels

    def conflicts(self, texts: pl.Series) -> np.ndarray:
        """Whether rules for different classes fire on each text."""
        return np.bincount(self._fired(texts)["row"], minlength=len(texts)) > 1

    def _fired(self, texts: pl.Series) -> pl.DataFrame:
        """Each `row` with each `label` that some rule gives it."""
        rows, keywords = mentions(self.matcher, texts)
        fired = [pl.DataFrame({"row": rows, "label": self.keyword_labels.gather(keywords)})]
        hits = texts.to_frame("text").select(_fires(regex).alias(str(n)) for n, (regex, _) in enumerate(self.regexes))
        for found, (_, label) in zip(hits, self.regexes, strict=True):
            fired.append(found.arg_true().cast(pl.Int64).to_frame("row").with_columns(label=pl.lit(label)))
        return pl.concat(fired).unique()


def _fires(regex: str) -> pl.Expr:
    """Polars' engine never backtracks, so time is linear in the text whatever the expression."""
    return pl.col("text").str.contains(f"(?i){regex}")


def read_rules(data: Data) -> dict[str, Rules]:
    """The rules of each source, in the order of the file."""
    sheet = Sheet.read(data, "label", ["keyword", "regex", "source"], "label, and keyword or regex")
    label, keyword, regex, source = map(pl.col, ("label", "keyword", "regex", "source"))
    sheet.refuse(label.is_null(), "the rule '{keyword}{regex}' has nothing in column 'label': give it a class")
    sheet.refuse(keyword.is_null() & regex.is_null(), "the rule has nothing in a column 'keyword' or 'regex': fill one")
    sheet.refuse(keyword.is_not_null() & regex.is_not_null(), "the rule has a keyword and a regex: give each a row")
    for row, expression in enumerate(sheet.rows["regex"]):
        if expression and (fault := _regex_fault(expression)):
            raise sheet.fault(row, f"the regex '{expression}' {fault}")
    rules = sheet.rows.with_columns(
        label.mode().max().over(pl.lit(pl.Series(map(class_key, sheet.rows["label"])))),
        source.fill_null(UNNAMED).str.to_lowercase(),
        key=keys(sheet.rows["keyword"]),
    )
    disputed = rules.select(keyword.is_not_null() & (label != label.first().over("source", "key"))).to_series()
    sheet.refuse(disputed, "the keyword '{keyword}' has another label further up: keep one of the two")
    return {str(name): _gather(group) for (name,), group in rules.group_by("source", maintain_order=True)}


def _gather(rules: pl.DataFrame) -> Rules:
    keywords = rules.drop_nulls("keyword")
    return Rules(Matcher(keywords["keyword"]), keywords["label"], rules.select("regex", "label").drop_nulls().rows())


def _regex_fault(regex: str) -> str | None:
    try:
        everywhere = pl.DataFrame({"text": ["", "\0"]}).select(_fires(regex).all()).item()
    except pl.exceptions.PolarsError as error:
        lines = str(error).splitlines()
        cause = next((line for line in lines if line.startswith("error: ")), lines[0]).rpartition("error: ")[2]
        return f"cannot be used ({cause}): mend it, or move plain text to column 'keyword'"
    return "matches every text: make it need at least one character" if everywhere else None
