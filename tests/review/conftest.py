import shutil

import pytest

import labelmend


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
