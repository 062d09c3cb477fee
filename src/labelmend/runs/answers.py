"""What people answered in review: a log that is only ever added to.

An answer holds the hash of its row's content, so it finds the row again in a rerun, even if the table was sorted.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import polars as pl

from labelmend import store
from labelmend.features.columns import Column, content_keys, prepare
from labelmend.parallel import Workers
from labelmend.store import schemas, stored
from labelmend.tables import Shard, Table

ANSWERS_FILE = "answers.jsonl"
NO_ANSWERS = pl.DataFrame(schema={"row": pl.Int64, "label": pl.String, "random": pl.Boolean})


@stored(schemas.Answer)
@dataclass(frozen=True)
class Answer:
    row: int  # its place when it was answered, from 0
    key: str  # the hash of `columns`, in hexadecimal
    columns: tuple[Column, ...]
    label: str | None  # None takes back an earlier answer
    random: bool = False  # whether the row was drawn at random


def append_answers(run: Path, answers: Iterable[Answer]) -> None:
    """Return once the answers are on disk."""
    # Each starts its own line, so that a line which a kill cut short spoils no other.
    lines = "".join("\n" + json.dumps(store.as_plain(answer)) for answer in answers)
    with (run / ANSWERS_FILE).open("ab") as file:
        file.write(lines.encode())
        file.flush()
        os.fsync(file.fileno())


def read_answers(run: Path) -> list[Answer]:
    """The answers that stand, oldest first."""
    path = run / ANSWERS_FILE
    latest: dict[tuple[int, str], Answer] = {}
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            record = json.loads(line)
        except ValueError:  # a line cut short, which was never acknowledged
            continue
        with store.blaming(path):
            answer = store.parse(record, schemas.Answer)
        latest.pop((answer.row, answer.key), None)
        latest[answer.row, answer.key] = answer
    return [answer for answer in latest.values() if answer.label is not None]


def place_answers(answers: list[Answer], table: Table, workers: Workers) -> dict[int, Answer]:
    """The answers by their row in `table`: the same place if it holds the same content, or else another that does."""
    placed: dict[int, Answer] = {}
    for columns in dict.fromkeys(answer.columns for answer in answers):
        group = [answer for answer in answers if answer.columns == columns]
        if not columns:
            placed |= {answer.row: answer for answer in group}
        elif all(column.name in table.schema for column in columns):
            rows = _rows_by_key(table, list(columns), {int(answer.key, 16) for answer in group}, workers)
            stayed = {answer.row: answer for answer in group if answer.row in rows[int(answer.key, 16)]}
            placed |= stayed
            for answer in (answer for answer in group if stayed.get(answer.row) is not answer):
                if free := rows[int(answer.key, 16)] - placed.keys():
                    placed[min(free)] = answer
    return placed


def answers_frame(placed: dict[int, Answer]) -> pl.DataFrame:
    return pl.DataFrame(
        [(row, a.label, a.random) for row, a in sorted(placed.items())], NO_ANSWERS.schema, orient="row"
    )


def _rows_by_key(table: Table, columns: list[Column], keys: set[int], workers: Workers) -> dict[int, set[int]]:
    wanted = np.array(list(keys), np.uint64)
    found = list(workers.map(_find, table.shards, columns, wanted, table.decimal, title="Finding the answered rows"))
    rows = defaultdict(set)
    for start, (_, matches) in zip(accumulate((size for size, _ in found), initial=0), found, strict=False):
        for key, row in matches:
            rows[key].add(start + row)
    return rows


def _find(shard: Shard, columns: list[Column], wanted: np.ndarray, decimal: str) -> tuple[int, list[tuple[int, int]]]:
    start, matches = 0, []
    for batch in shard.batches([column.name for column in columns]):
        keys = content_keys(prepare(batch, columns, decimal))
        matches += [(int(keys[at]), start + int(at)) for at in np.flatnonzero(np.isin(keys, wanted))]
        start += len(batch)
    return start, matches
