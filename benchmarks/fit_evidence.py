"""Fit the constants of `model/evidence.py` on the "fitting" tasks, and write them there.

The first round of cross-fitting uses the constants too, so run it twice after a large change. Then run
`benchmarks.safety`, whose tasks this script never sees.
"""

import argparse
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.tasks import Task, tasks
from labelmend.cleaning.auto import study
from labelmend.cleaning.extras import Extras
from labelmend.cleaning.preparing import partitioned
from labelmend.model import evidence
from labelmend.model.anchors import FIRM, LOOSE
from labelmend.model.crossfit import cross_fit
from labelmend.model.fitting import Likelihood
from labelmend.model.random_noise import RandomNoise
from labelmend.options import Options
from labelmend.parallel import start_workers
from labelmend.tables import open_table

HARM_COST = 10  # a right label that is spoiled counts as much as so many wrong ones that are left
MOST_POINTS = 8  # that one task counts for
GROUP_MARGIN = 0.03  # under the least share that any simulated groups reach, of those whose signs pass for noise


class Measured(NamedTuple):
    signs: np.ndarray
    change: float  # in percent of the labels wrong, if every suggestion of the random-noise model were applied
    group_share: float


def measure(task: Task) -> Measured | None:
    """None where the signs play no part: the features are useless, or it is a table with two classes."""
    options = Options(label=["label"], text=[name for name in task.table.columns if name == "text"])
    with (
        tempfile.TemporaryDirectory() as folder,
        start_workers(1) as workers,
        partitioned(open_table(task.table.drop("gold")), options, Extras(), Path(folder, "run"), workers) as buckets,
    ):
        sample = study(buckets, None)[1]
        gold = buckets.plan.classes.encode(task.table["gold"])[buckets.sample()["row"]]
        fitted = cross_fit(sample, workers, assume_noise=False)
    candidates, labels, given = fitted.candidates, fitted.labels, fitted.labels.plurality
    if not fitted.noise.predictive or (sample.columns and labels.sources.classes == 2):
        return None
    likelihood = Likelihood(candidates, labels)
    noise, tested = RandomNoise.fit(likelihood, FIRM), RandomNoise.fit(likelihood, LOOSE)
    suggested = candidates.best(noise.model.posterior(candidates, labels.votes))[0]
    share = evidence.group_share(sample.columns, likelihood, tested.gain)[0] if sample.columns else 0.0
    return Measured(
        np.mean(fitted.noise.signs, axis=0), 100 * ((suggested != gold).mean() - (given != gold).mean()), share
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    listed = list(tasks(parser.parse_args().data, "fitting"))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        results = [(task.name, own) for task, own in zip(listed, pool.map(measure, listed), strict=True) if own]
    signs, changes, _ = map(
        np.array, zip(*(own for name, own in results if not name.startswith("groups")), strict=True)
    )
    costs = np.minimum(np.abs(changes), MOST_POINTS) * np.where(changes > 0, HARM_COST, 1)
    fitted = LogisticRegression(C=100, max_iter=1_000).fit(signs, changes < 0, costs)
    group_share = min(
        own.group_share for name, own in results if name.startswith("groups") and fitted.predict([own.signs])[0]
    )
    lines = {
        "SIGN_WEIGHTS, INTERCEPT": f"{tuple(fitted.coef_[0].round(2).tolist())}, {fitted.intercept_[0]:.2f}",
        "GROUP_SHARE": f"{group_share - GROUP_MARGIN:.2f}",
    }
    path = Path(evidence.__file__)
    for name, value in lines.items():
        path.write_text(re.sub(rf"(?m)^{name} = .*$", f"{name} = {value}", path.read_text()))
        print(name, "=", value)


if __name__ == "__main__":
    main()
