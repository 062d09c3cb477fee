"""A new task, file format or label source is one class and one entry in a list, as CONTRIBUTING.md says."""

import json
from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

import labelmend
from labelmend.features.sparse import as_lists
from labelmend.labels import registry as label_sources
from labelmend.labels.ballots import ballots_of
from labelmend.tables import files
from labelmend.tables.source import File
from labelmend.tasks import registry as tasks
from labelmend.tasks.multiclass import Multiclass


class Stars(Multiclass):
    """Ratings, in which a difference of one star is a matter of taste."""

    name = "stars"

    def accepts(self, label_counts):
        return all(set(label) == {"*"} for counts in label_counts.values() for label in counts)

    def decide(self, verdicts, min_confidence):
        near = (pl.col("given") - pl.col("suggested")).abs() == 1
        verdicts = verdicts.with_columns(confidence=pl.when(near).then(0).otherwise("confidence"))
        return super().decide(verdicts, min_confidence)


def test_a_new_task(topics, monkeypatch):
    monkeypatch.setattr(tasks, "TASKS", [Stars(), *tasks.TASKS])
    table = topics()
    table = table.with_columns(pl.col("label").replace(table["gold"][:4], ["*", "**", "***", "****"]))
    result = labelmend.clean(table, label="label", text="text")
    fixed = result.decide(0.5).table.filter(action="fix")
    assert json.loads((result.folder / "settings.json").read_text())["task"] == "stars"
    assert set((fixed["label"].str.len_chars().cast(int) - fixed["clean_label"].str.len_chars()).abs()) == {2, 3}


class Feather(File):
    endings = (".feather",)

    def __init__(self, path, expect, reading):
        super().__init__(path, expect, reading)
        rows = pl.read_ipc(path.read_bytes())
        self.schema, self.empty = rows.schema, rows.is_empty()

    def batches(self, columns):
        yield pl.read_ipc(self.path.read_bytes())[list(columns)]

    def originals(self, columns, needs):
        return ((rows, rows[list(needs)]) for rows in self.batches(columns))

    @staticmethod
    def write(file, parts, layout):
        table = pl.concat(rows.hstack(added) for rows, added in parts).to_arrow()
        with pa.ipc.new_file(file, table.schema) as writer:
            writer.write(table)


def test_a_new_file_format(topics, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FORMATS", [*files.FORMATS, Feather])
    topics().write_ipc(tmp_path / "in.feather")
    labelmend.clean(tmp_path / "in.feather", label="label", text="text", output=tmp_path / "run")
    written = pl.read_ipc((tmp_path / "run" / "cleaned.feather").read_bytes())
    assert written.equals(labelmend.clean(topics(), label="label", text="text").table)


@dataclass(frozen=True)
class Keyword:
    """Votes for a class wherever the text names it."""

    name = "keyword"

    def label_counts(self, table, counts, held):
        return {self.name: Counter(self._labels(table.read(["text"])).drop_nulls())}, {}

    def prepare(self, table, sources, classes, folder):
        return 0

    def votes(self, batch, start, sources, classes, folder):
        ballots = ballots_of(sources, sources.names.index(self.name), classes.encode(self._labels(batch)))
        return as_lists(ballots[ballots >= 0], np.asarray(ballots >= 0))

    def _labels(self, batch):
        return batch["text"].str.extract("(billing|login)")


def test_a_new_label_source(topics, monkeypatch):
    monkeypatch.setattr(
        label_sources, "LABEL_SOURCES", [*label_sources.LABEL_SOURCES, lambda options, votes: Keyword()]
    )
    table = topics().with_columns(text=pl.format("{} {}", "text", "gold"))
    sources = labelmend.clean(table, label="label", text="text").summary["sources"]
    assert [(source["name"], source["votes"]) for source in sources] == [("label", 600), ("keyword", 300)]
    assert sources[1]["accuracy"] == 1
