import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def forum():
    """Users of even and of odd number are two camps. An emoticon tells most replies' sentiment."""

    def make(rows=600, users=30, topics=4, seed=0):
        random = np.random.default_rng(seed)
        poster, replier = random.integers(users, size=(2, rows))
        topic = random.integers(topics, size=rows)
        friendly = (poster % 2 == replier % 2) ^ (random.random(rows) < 0.1)
        text = np.where(friendly ^ (random.random(rows) < 0.2), "so :)", "so :(")
        return pl.DataFrame(
            {
                "poster": poster,
                "replier": replier,
                "topic": [f"topic {number}" for number in topic],
                "about": [f"word{number % 3} word{number % 2} word{number}" for number in topic],
                "text": text,
                "label": np.where(friendly, "for", "against"),
            }
        )

    return make
