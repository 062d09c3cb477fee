import polars as pl
import pytest

from labelmend.parallel import start_workers
from labelmend.tables import as_text


@pytest.fixture(scope="module")
def workers():
    with start_workers(2) as pool:
        yield pool


@pytest.fixture
def saved(tmp_path):
    """Save bytes, or text as UTF-8, and return the path."""

    def save(content, name="in.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def copy(tmp_path, workers):
    """Write a table with its labels again as "clean", or others in their place, and a probability "p"."""

    def write(table, name=None, label="label", labels=None, **options):
        def add(batch, shard, start):
            clean = as_text(batch[label]) if labels is None else labels[start : start + len(batch)]
            return pl.DataFrame({"clean": clean, "p": [0.25] * len(batch)}, {"clean": pl.String, "p": pl.Float64})

        target = tmp_path / (name or "out" + table.suffix)
        table.write(target, add, workers, like={"clean": label}, **options)
        return target

    return write
