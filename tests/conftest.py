import shutil
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

import labelmend
from labelmend.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CLASS_NAMES = ["billing", "shipping", "login", "returns"]


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process, and check its exit code."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        outcome = Outcome(exit.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def topics():
    """Make texts whose words mostly come from their class's own list, with a share of the labels changed."""

    def make(rows=600, classes=4, noise=0.2, seed=0):
        rng = np.random.default_rng(seed)
        names = np.array([*CLASS_NAMES, *(f"topic{number}" for number in range(len(CLASS_NAMES), classes))])[:classes]
        letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (classes + 1, 25, 6))
        words = np.array([["".join(word) for word in own] for own in letters])
        gold = np.arange(rows) % classes
        lists = np.where(rng.random((rows, 10)) < 0.6, gold[:, None], classes)
        texts = [" ".join(row) for row in words[lists, rng.integers(0, 25, lists.shape)]]
        given = (gold + (rng.random(rows) < noise) * rng.integers(1, classes, rows)) % classes
        return pl.DataFrame({"text": texts, "label": names[given], "gold": names[gold]})

    return make


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("LABELMEND_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def table(topics):
    return topics(rows=400)


@pytest.fixture(scope="session")
def original(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original") / "run"
    return labelmend.clean(table, label="label", text="text", output=folder).folder


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original, tmp_path / "run")


@pytest.fixture
def review(run):
    return labelmend.open_review(run)
