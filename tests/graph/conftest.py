import polars as pl
import pytest

from labelmend.api import graph


@pytest.fixture
def notes():
    """flu is in 4 notes, fever in 3, cough in 2 and aspirin in 2."""
    return pl.DataFrame(
        {
            "note": [
                "Flu, fever and cough",
                "flu: fever, FEVER",
                "flu or cough",
                "fever? aspirin",
                "aspirin",
                "flu",
                None,
            ]
        }
    )


@pytest.fixture
def entities():
    return pl.DataFrame(
        {
            "name": ["flu", "fever", "cough", "aspirin", "mumps"],
            "type": ["disease", "symptom", "symptom", "drug", "disease"],
        }
    )


@pytest.fixture
def built(notes, entities):
    return graph.build(notes, text="note", entities=entities)
