"""A trained model, and its folder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from labelmend import store
from labelmend.diffusion.history import History, feature_of
from labelmend.diffusion.learning import Examples, Learner
from labelmend.diffusion.records import TRUSTED, Columns, Records
from labelmend.store import schemas, stored

KIND = "diffusion model"
MODEL_FILE, SUMMARY_FILE = "model.npz", "summary.json"

_HAS_HISTORY = pl.col("replier").is_not_null() & (pl.col("topic").n_unique().over("replier") > 1)


@stored(schemas.DiffusionModel)
@dataclass(frozen=True, repr=False)
class DiffusionModel:
    """Get one from `labelmend.diffusion.train` or `labelmend.diffusion.load`.

    Attributes
    ----------
    summary : dict
        What `summary.json` holds: the log's size, each source's labels, and the features in use.
    """

    columns: Columns
    history: History
    sources: list[str]
    learner: Learner
    summary: dict[str, Any]

    @classmethod
    def of(
        cls, columns: Columns, records: Records, examples: Examples, learner: Learner, method: str
    ) -> "DiffusionModel":
        history, used = examples.history, examples.signs.columns
        summary = {
            "method": method,
            "records": len(records),
            "users": len(history.users),
            "topics": len(history.topics),
            "records_with_history": records.places.select(_HAS_HISTORY.sum()).item(),
            "other_labels": dict(records.other_labels.most_common()),
            "features": list(dict.fromkeys(feature_of(column.name) for column in learner.model.columns)),
            "sources": {s.name: _describe(s, records.signs[TRUSTED], s.name in used) for s in records.signs},
        }
        return cls(columns, history, used, learner, summary)

    def p_positive(self, places: pl.DataFrame, signatures: tuple[pl.Series, np.ndarray]) -> np.ndarray:
        return self.learner.p_positive(self.history.features(places, signatures, self.sources))

    def save(self, folder: store.Location, *, overwrite: bool = False) -> None:
        """Write the model folder, as the command does."""
        with store.new_folder(folder, KIND, overwrite=overwrite) as draft:
            store.save(self, draft / MODEL_FILE)
            store.write_json(draft / SUMMARY_FILE, self.summary)

    def __repr__(self) -> str:
        opening = (
            "Trained by '{method}' on {records:,} replies among {users:,} users, on {topics:,} topics.\n"
            "{records_with_history:,} of the replies are by users with a history on another topic."
        )
        lines = [opening.format_map(self.summary)]
        for name, facts in self.summary["sources"].items():
            line = f"Source {name}: {facts['positive']:,} positive and {facts['negative']:,} negative"
            if name != TRUSTED and facts["checked"]:
                line += f"; right on {facts['right']:,} of {facts['checked']:,} trusted"
            lines.append(line + ("." if facts["used"] else "; too few to use."))
        if others := self.summary["other_labels"]:
            lines.append(f"Ignored {sum(others.values()):,} labels of neither class, such as '{next(iter(others))}'.")
        return "\n".join([*lines, f"Features: {', '.join(self.summary['features'])}."])


def _describe(signs: pl.Series, trusted: pl.Series, used: bool) -> dict[str, Any]:
    counted = {
        "positive": signs > 0,
        "negative": signs < 0,
        "checked": signs * trusted != 0,
        "right": signs * trusted > 0,
    }
    return {name: int(marks.sum()) for name, marks in counted.items()} | {"used": used}


def load(folder: store.Location) -> DiffusionModel:
    """Open a saved model. Nothing is unpickled, so a stranger's model can run no code."""
    return store.load(store.open_folder(folder, KIND) / MODEL_FILE, schemas.DiffusionModel)
