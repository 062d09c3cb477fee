import numpy as np
import pytest

from labelmend.runs.summary import noise_interval


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.3, 0.5])
@pytest.mark.parametrize("size", [25, 50, 200])
def test_the_interval_covers_the_true_rate(rate, size):
    intervals = [noise_interval(wrong, size) for wrong in np.random.default_rng(0).binomial(size, rate, 2000)]
    assert 0.91 < np.mean([low <= rate <= high for low, high in intervals]) < 0.995


def test_it_still_does_when_the_wrong_rows_are_the_ones_skipped():
    rng = np.random.default_rng(0)
    wrong = rng.binomial(100, 0.2, 2000)
    skipped = rng.binomial(wrong, 0.5)
    intervals = [noise_interval(own - left, 100, left) for own, left in zip(wrong, skipped, strict=True)]
    assert np.mean([low <= 0.2 <= high for low, high in intervals]) > 0.95
