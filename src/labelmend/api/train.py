"""`labelmend.train`, `labelmend.predict` and the model between them."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from labelmend import store
from labelmend.cleaning.arrays import by_class
from labelmend.cleaning.extras import Extras
from labelmend.errors import InputError
from labelmend.options import METHODS, MIN_CONFIDENCE, Options, as_list
from labelmend.parallel import Workers, start_workers
from labelmend.store import Location
from labelmend.tables import Data, Names, Reading, Table, open_table
from labelmend.tables.outputs import check_output
from labelmend.training.model import KIND, Trained, label_type
from labelmend.training.predicting import AddPredictions


class Model:
    """A trained classifier. Get one from `labelmend.train` or `labelmend.load_model`.

    Attributes
    ----------
    classes : list
        The labels that it can give.
    columns : list of str
        The columns that a table must have.
    summary : dict
        What `summary.json` holds.
    """

    def __init__(self, trained: Trained) -> None:
        self._trained, predictor = trained, trained.predictor
        self.classes = trained.labels(pl.int_range(len(predictor.classes), eager=True).to_numpy()).to_list()
        self.columns = [column.name for column in predictor.columns]
        self.summary = predictor.summary

    def save(self, folder: Location, *, overwrite: bool = False) -> None:
        """Write the model folder, as the command does."""
        self._trained.save(folder, overwrite=overwrite)

    def __repr__(self) -> str:
        return "\n".join(self.summary["lines"])


def load_model(folder: Location) -> Model:
    """Open a saved model. Nothing is unpickled, so a stranger's model can run no code."""
    return Model(Trained.load(folder))


def train(
    data: Data,
    *,
    label: Names = None,
    votes: Data = None,
    source: Mapping[str, Data] | Sequence[Data] | Location | None = None,
    text: Names = None,
    feature: Names = None,
    ignore: Names = None,
    id: str | None = None,
    group: str | None = None,
    trusted: str | None = None,
    trusted_random: bool = False,
    holdout: str | None = None,
    graph: Any = None,
    encoder: str | None = None,
    estimator: Any = None,
    probabilities: Any = None,
    classes: Sequence[Any] | None = None,
    builtin: bool = True,
    assume_noise: bool = False,
    pivot: Names = None,
    method: str = "auto",
    min_confidence: float = 0.0,
    alpha: float | None = None,
    depth: int | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Model:
    """Train a classifier from noisy labels.

    Parameters
    ----------
    data
        A pandas, polars or Arrow table, or a file, folder or glob. Without `source`, its labels may be wrong. With
        it, this is the small table whose labels are right.
    label, votes, text, feature, ignore, id, group, trusted, trusted_random, holdout, graph, encoder, assume_noise
        As for `labelmend.clean`.
    estimator, probabilities, classes, builtin
        As for `labelmend.clean`. They help to tell which labels are wrong; the model neither holds nor needs them.
    source
        Large tables with noisy labels and perhaps coarser features: one, a list, or a dictionary by name. `id`
        links their rows to those of `data`.
    pivot
        With `source`, the columns that mean the same in every table. By default, they are found.
    method, alpha, depth
        "auto", or "polish" to learn from polished labels, as for `labelmend.clean`. With `source`, "auto", "nltl"
        for the algorithm of Lin et al., or one of its baselines.
    min_confidence
        A row is learned with its given label unless some class is this probable. At 1, no label is overruled.
    seed, reading, jobs, scheduler
        As for `labelmend.clean`.
    output, overwrite
        A folder to write the model to at once. With Dask, it must be on storage that the workers share.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> flowers.loc[::10, "target"] = 2
    >>> labelmend.train(flowers, label="target").classes
    [0, 1, 2]
    """
    options = Options.of(locals(), method="auto")
    extras = Extras(votes=votes, graph=graph, estimator=estimator, reading=reading or Reading())
    table = open_table(data, expect=options.columns, reading=extras.reading)
    extras = replace(extras, probabilities=by_class(probabilities, classes, table, options.label))
    noisy = {}
    if source is not None:
        from labelmend.transfer.reading import open_sources

        noisy = open_sources(source, options.label, extras.reading)
    check_output(output, KIND, table, *noisy.values(), votes, graph, encoder, probabilities, overwrite=overwrite)
    with tempfile.TemporaryDirectory(prefix="labelmend-") as temporary:
        target = Path(temporary, "model") if output is None else store.locate(output).absolute()
        if noisy:
            _refuse_with_sources(options, extras, scheduler)
            trained = _transfer(table, noisy, options, as_list(pivot) or None, method, jobs)
        elif method not in METHODS or pivot:
            given = "--pivot" if pivot else f"--method {method}"
            raise InputError(f"{given} cannot train on one table: leave it out, or name noisy tables with --source")
        else:
            with start_workers(jobs, scheduler) as workers:
                trained = _robust(table, replace(options, method=method), extras, target, workers)
    if output is not None:
        trained.save(output, overwrite=overwrite)
    return Model(trained)


def _robust(table: Table, options: Options, extras: Extras, target: Path, workers: Workers) -> Trained:
    from labelmend.cleaning import pipeline
    from labelmend.cleaning.preparing import load_graph, partitioned
    from labelmend.training.learning import fit_robust

    graph = load_graph(extras.graph)
    with partitioned(table, options, replace(extras, graph=graph), target, workers) as buckets:
        plan = buckets.plan
        if not plan.columns:
            raise InputError(f"{table.name} has no column to predict from: name one with --text or --feature")
        method = pipeline.learn(buckets, graph, workers)
        model = workers.call(fit_robust, buckets.with_features(workers), method)
    if plan.options.label:
        dtype = table.schema[plan.options.label[0]]
    else:
        votes = open_table(extras.votes, expect=["label"])
        dtype = votes.schema[votes.column("label")]
    return Trained(model, ["robust"] if graph is None else ["robust", "graph"], label_type(dtype))


def _refuse_with_sources(options: Options, extras: Extras, scheduler: Any) -> None:
    given = {name: getattr(options, name) for name in ("group", "trusted", "holdout", "encoder", "alpha", "depth")}
    given |= {name: getattr(extras, name) for name in ("votes", "graph", "probabilities", "estimator")}
    given |= {"no-builtin": not options.builtin or None, "min-confidence": options.min_confidence or None}
    for name, value in (given | {"scheduler": scheduler}).items():
        if value is not None:
            raise InputError(f"--{name} cannot be used with --source: leave one of them out")
    if len(options.label) != 1:
        raise InputError("--source needs one --label, the column of labels in every table")


def _transfer(
    table: Table, sources: dict[str, Table], options: Options, pivots: list[str] | None, method: str, jobs: int | None
) -> Trained:
    from labelmend.transfer import fit_transfer

    model = fit_transfer(table, sources, options, pivots=pivots, method=method, jobs=jobs)
    return Trained(model, ["transfer"], label_type(table.schema[table.column(options.label[0])]))


def predict(
    model: Model | Location,
    data: Data,
    *,
    probabilities: bool = False,
    label: str | None = None,
    assume_noise: bool = False,
    min_confidence: float = MIN_CONFIDENCE,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
) -> Any:
    """Add `predicted_label` and `confidence` to a table.

    Parameters
    ----------
    model
        A model, or its folder.
    data
        A table or file with the model's columns, in any order.
    probabilities
        Also add `p_<class>` for each class.
    label
        A column of labels to check against the model, which adds the five columns of `labelmend.clean`.
    assume_noise, min_confidence
        With `label`, as for `labelmend.clean`.
    output, overwrite
        A file to stream the result to, or a folder for one file a shard.
    reading, jobs, scheduler
        As for `labelmend.clean`.

    Returns
    -------
    table
        The caller's kind of frame, or a polars frame for a file. None if `output` is given.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> model = labelmend.train(flowers, label="target")
    >>> labelmend.predict(model, flowers[::50])["predicted_label"].tolist()
    [0, 1, 2]
    """
    options = Options.of(locals())
    model = model if isinstance(model, Model) else load_model(model)
    table = open_table(data, expect=[*model.columns, *as_list(label)], reading=reading)
    with start_workers(jobs, scheduler) as workers, threadpool_limits(1):
        add = AddPredictions.plan(model._trained, table, workers, probabilities=probabilities, options=options)
        if output is not None:
            return table.write(output, add, workers, like=add.like, needs=add.needs, overwrite=overwrite)
        return table.extended(add(table.read(add.needs), 0, 0), like=add.like)
