"""What applying the answers did to a run."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from labelmend.runs.run import Run
from labelmend.runs.summary import Summary, noise_in_words
from labelmend.tasks.decisions import DECIDING

MOVES_KEPT, MOVES_SHOWN, EXAMPLES = 100, 3, 20


@dataclass(frozen=True)
class Changes:
    """How `clean_label` differs from what it was before the answers were applied.

    Attributes
    ----------
    answered, others : int
        The labels that changed among the checked rows, and among the rest.
    moves : list of tuple
        The commonest changes among the rest, as the label before, the label after and the number of rows.
    examples : dict
        Some of those rows, each with its label before.
    before, after : dict
        The run's summaries.
    """

    answered: int
    others: int
    moves: list[tuple[str | None, str | None, int]]
    examples: dict[int, str | None]
    before: Summary
    after: Summary

    def __repr__(self) -> str:
        moves = (f"{old or 'none'} -> {new or 'none'} ({rows:,})" for old, new, rows in self.moves[:MOVES_SHOWN])
        lines = {
            "Changed": f"{self.answered:,} labels of checked rows, and {self.others:,} of other rows",
            "Most changed": ", ".join(moves),
            "Wrong labels": noise_in_words(self.after),
            "To review": f"{self.after['actions']['review']:,} (was {self.before['actions']['review']:,})",
        }
        return "\n".join(f"{name + ':':15}{text}" for name, text in lines.items() if text)


@dataclass(frozen=True)
class Snapshot:
    """A run's labels, at two bytes a row, to compare once its folder has been replaced."""

    blocks: list[np.ndarray]
    names: list[str]
    summary: Summary

    @classmethod
    def of(cls, run: Run) -> "Snapshot":
        blocks = [_decided(run, block)["clean"].to_numpy().astype(np.int16) for block in range(len(run.verdicts))]
        return cls(blocks, run.settings.classes.names, run.summary)

    def changes(self, run: Run) -> Changes:
        classes, shown = run.settings.classes, run.preview.verdicts["row"].to_numpy()
        renumbered = np.append(classes.encode(pl.Series(self.names)), -1)
        old_names, new_names = [*self.names, None], [*classes.names, None]
        moves, examples, answered, start = Counter[tuple[int, int]](), [], 0, 0
        for block, old in enumerate(self.blocks):
            new = _decided(run, block).with_columns(old=old, row=np.arange(start, start + len(old)))
            changed = new.filter(renumbered[old] != new["clean"].to_numpy())
            others = changed.filter(~pl.col("trusted"))
            answered += len(changed) - len(others)
            moves.update({(a, b): rows for a, b, rows in others.group_by("old", "clean").len().iter_rows()})
            examples.append(others.filter(np.isin(others["row"].to_numpy(), shown)))
            start += len(old)
        surest = pl.concat(examples).sort("confidence", "row", descending=[True, False]).head(EXAMPLES)
        commonest = sorted(moves.items(), key=lambda move: (-move[1], move[0]))[:MOVES_KEPT]
        return Changes(
            answered=answered,
            others=moves.total(),
            moves=[(old_names[old], new_names[new], rows) for (old, new), rows in commonest],
            examples={row: old_names[old] for row, old in surest.select("row", "old").iter_rows()},
            before=self.summary,
            after=run.summary,
        )


def _decided(run: Run, block: int) -> pl.DataFrame:
    return run.settings.decide(run.verdicts.read(block, DECIDING))
