"""`labelmend.clean` and its result."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from labelmend import store
from labelmend.api.runs import decide_again, make_run
from labelmend.cleaning.arrays import by_class, is_array, with_labels
from labelmend.cleaning.extras import Extras
from labelmend.options import MIN_CONFIDENCE, Options
from labelmend.parallel import start_workers
from labelmend.runs.applied import share_log
from labelmend.runs.run import KIND, REPORT_FILE, Run
from labelmend.runs.summary import in_words
from labelmend.store import Location
from labelmend.tables import Data, Names, Reading, Table, open_table
from labelmend.tables.outputs import check_output


class CleanResult:
    """A finished run. Get one from `labelmend.clean` or `labelmend.open_run`.

    Attributes
    ----------
    table
        The input with five columns added: the caller's kind of frame, or a polars frame if the input was a file.
    summary : dict
        What `summary.json` holds.
    folder : pathlib.Path
        Where the run is. Until it is saved, that is a temporary folder.
    """

    def __init__(self, run: Run, table: Table | None = None, temporary: object = None) -> None:
        self._run, self._table, self._temporary = run, table, temporary

    @property
    def folder(self) -> Path:
        return self._run.folder

    @property
    def summary(self) -> dict[str, Any]:
        return self._run.summary

    @cached_property
    def table(self) -> Any:
        run = self._run
        table = self._table if self._table and self._table.frame is not None else run.table
        return table.extended(run.decisions.rows(0, run.verdicts.rows), like=run.like)

    def save(self, folder: Location, *, overwrite: bool = False) -> None:
        """Write the run folder, as the command does. The result then stands for that folder."""
        target = store.locate(folder)
        if target.resolve() != self.folder.resolve():
            with store.new_folder(target, KIND, overwrite=overwrite) as draft:
                store.copy(self.folder, draft)
                share_log(target, draft)
            self._run, self._temporary = Run.open(target), None

    def decide(self, min_confidence: float) -> "CleanResult":
        """Change how sure a fix must be, here and in the run's folder. Nothing is learned again."""
        with start_workers() as workers:
            return self.refresh(decide_again(self._run, min_confidence, workers))

    def refresh(self, run: Run | None = None) -> "CleanResult":
        """Read the folder again, after a review has changed it."""
        self._run = run or Run.open(self.folder)
        vars(self).pop("table", None)
        return self

    def __repr__(self) -> str:
        return "\n".join(in_words(self.summary))

    def _repr_html_(self) -> str:
        import html

        page = html.escape((self.folder / REPORT_FILE).read_text(encoding="utf-8"))
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:42rem;border:0"></iframe>'


def open_run(folder: Location) -> CleanResult:
    """Open a saved run."""
    return CleanResult(Run.open(folder))


def clean(
    data: Data,
    *,
    label: Any = None,
    votes: Data = None,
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
    method: str = "auto",
    min_confidence: float = MIN_CONFIDENCE,
    alpha: float | None = None,
    depth: int | None = None,
    seed: int = 0,
    reading: Reading | None = None,
    output: Location | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: Any = None,
) -> CleanResult:
    """Find and correct the wrong labels in a table.

    Parameters
    ----------
    data
        A pandas, polars or Arrow table; a file, folder or glob; an array, a sparse matrix or a list of texts; or
        None, with `probabilities`.
    label
        The column of labels, or several, one for each source. If `data` has no columns, the labels themselves.
    votes
        Instead of `label`, a table with the columns `id`, "source" and "label".
    text, feature, ignore
        With `text` or `feature`, only those columns are features. Otherwise every column with no other job is.
    id
        The column that identifies a row.
    group
        Rows with the same value here, such as one patient's, stay in one cross-validation fold.
    trusted, trusted_random
        The column of checked labels, empty elsewhere, and whether those rows are a random sample.
    holdout
        The column that marks test rows, which are scored but never learned from or changed.
    graph
        A knowledge graph, or its folder.
    encoder
        A sentence encoder: its name on Hugging Face, or its folder.
    estimator
        A scikit-learn classifier or pipeline, which is cross-validated here and used as further evidence.
    probabilities, classes
        Out-of-sample probabilities as further evidence: a table or file with a column for each class, the names of
        such columns in `data`, or an array whose columns are `classes` (by default, the labels in sorted order).
    builtin
        False uses only `estimator` or `probabilities`, and none of labelmend's own models.
    assume_noise
        Your word that each row has one right label, and that some given ones are wrong. Without it, a label is
        changed only on evidence.
    method, alpha, depth
        "auto", or "polish" for the algorithm of Guo et al., whose graph weights take `alpha` and `depth`.
    min_confidence
        How probable a new label must be. At 1, nothing is changed.
    seed
        For the random rows of the review, and the folds of polishing. The default method's verdicts depend on the
        table alone, and not on the seed, the order of the rows or the number of workers.
    reading
        A file's sheet or encoding, or that it has no header.
    output, overwrite
        A folder to write the run to at once. With Dask, it must be on storage that the workers share.
    jobs, scheduler
        The number of threads, or a Dask client or scheduler's address.

    Examples
    --------
    >>> import labelmend
    >>> from sklearn.datasets import load_iris
    >>> flowers = load_iris(as_frame=True).frame
    >>> flowers.loc[0, "target"] = 2
    >>> result = labelmend.clean(flowers, label="target", assume_noise=True)
    >>> result.table.loc[0, ["clean_label", "action"]].tolist()
    [np.int64(0), 'fix']
    """
    extras = Extras(votes=votes, graph=graph, estimator=estimator, reading=reading or Reading())
    if is_array(data):
        extras = replace(extras, arrays=data.tocsr() if hasattr(data, "tocsr") else data)
    if label is not None and (is_array(data) or hasattr(label, "shape")):
        data, label = with_labels(data, label)
    options = Options.of(locals())
    table = open_table(data, expect=options.columns, reading=extras.reading)
    extras = replace(extras, probabilities=by_class(probabilities, classes, table, options.label))
    temporary = None if output is not None else tempfile.TemporaryDirectory(prefix="labelmend-")
    target = Path(temporary.name, "run") if temporary else store.locate(output or ".").absolute()
    check_output(target, KIND, table, votes, graph, probabilities, overwrite=overwrite)
    with start_workers(jobs, scheduler) as workers:
        return CleanResult(make_run(table, options, extras, target, workers, overwrite=overwrite), table, temporary)
