"""Many shards and buckets, Dask, and runs that are cut short."""

import errno
import os
import signal
import subprocess
import sys
import threading
import time

import polars as pl
import pytest

import labelmend
from labelmend.cleaning import auto, buckets, pipeline, plan
from labelmend.parallel import exchange

OPTIONS = {"label": "label", "text": "text"}


@pytest.fixture
def shards(tmp_path, topics):
    data = topics(1500)
    (tmp_path / "shards").mkdir()
    for number, part in enumerate([*data.iter_slices(400), data.clear()]):
        part.write_parquet(tmp_path / "shards" / f"part{number}.parquet")
    return data, tmp_path / "shards"


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(buckets, "BUCKET_ROWS", 300)
    monkeypatch.setattr(plan, "RESUMABLE_ROWS", 0)
    for module in (exchange, pipeline):
        monkeypatch.setattr(module, "BLOCK_ROWS", 256)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_shards_and_buckets_do_not_change_the_result(shards, tmp_path, request, method):
    data, folder = shards
    whole = labelmend.clean(data, method=method, **OPTIONS).table
    request.getfixturevalue("small_pieces")
    labelmend.clean(folder, method=method, output=tmp_path / "run", **OPTIONS)
    assert sorted(path.name for path in (tmp_path / "run" / "cleaned").iterdir()) == [
        f"part{n}.parquet" for n in range(5)
    ]
    assert pl.read_parquet(tmp_path / "run" / "cleaned").equals(whole)


def test_rows_beyond_the_sample_are_judged_as_well(shards, small_pieces, monkeypatch):
    monkeypatch.setattr(buckets, "SAMPLE_ROWS", 500)
    data = shards[0].with_columns(checked=pl.when(pl.int_range(1500) < 50).then("gold"))
    table = labelmend.clean(data, trusted="checked", **OPTIONS).table
    assert (table["clean_label"] != table["gold"]).mean() < 0.01
    assert labelmend.clean(data.reverse(), trusted="checked", **OPTIONS).table.equals(table.reverse())


@pytest.mark.parametrize("method", ["auto", "polish"])
def test_dask_gives_the_same_result(shards, tmp_path, client, cli, method):
    data, folder = shards
    options = ("--label", "label", "--text", "text", "--method", method, "--scheduler", client.scheduler.address)
    cli("clean", f"file://{folder}", *options, "-o", f"file://{tmp_path}/run")
    assert pl.read_parquet(tmp_path / "run" / "cleaned").equals(labelmend.clean(data, method=method, **OPTIONS).table)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "shards"]


def test_a_killed_worker_changes_nothing(shards, tmp_path, client, monkeypatch):
    (data, folder), judge = shards, pipeline.judge
    expected = labelmend.clean(data, **OPTIONS).table
    victim = min(client.run(os.getpid).values())

    def kill_during(*arguments, **notes):
        threading.Timer(0.02, os.kill, (victim, signal.SIGKILL)).start()
        return judge(*arguments, **notes)

    monkeypatch.setattr(pipeline, "judge", kill_during)
    assert labelmend.clean(folder, scheduler=client, output=tmp_path / "run", **OPTIONS).table.equals(expected)
    assert victim not in client.run(os.getpid).values()


def interrupt(monkeypatch, folder, target, error=KeyboardInterrupt, **options):
    """Run until three buckets have been judged."""
    judge, calls = auto.Auto.verdicts, []

    def failing(self, rows):
        calls.append(len(rows))
        if len(calls) > 3:
            raise error
        return judge(self, rows)

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, OSError)):
        patch.setattr(auto.Auto, "verdicts", failing)
        labelmend.clean(folder, output=target, jobs=1, **OPTIONS | options)


def test_an_interrupted_run_resumes_from_finished_work(shards, tmp_path, small_pieces, monkeypatch):
    (data, folder), judge, judged = shards, auto.Auto.verdicts, []
    expected = labelmend.clean(data, **OPTIONS).table
    interrupt(monkeypatch, folder, tmp_path / "run")
    assert not (tmp_path / "run").exists()
    monkeypatch.setattr(auto, "learn", None)
    monkeypatch.setattr(buckets, "_partition_shard", None)
    monkeypatch.setattr(auto.Auto, "verdicts", lambda self, rows: judged.append(1) or judge(self, rows))
    assert labelmend.clean(folder, output=tmp_path / "run", **OPTIONS).table.equals(expected)
    assert len(judged) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "shards"]


@pytest.mark.parametrize("change", ["input", "options"])
def test_a_changed_job_does_not_resume(shards, tmp_path, small_pieces, monkeypatch, change):
    data, folder = shards
    interrupt(monkeypatch, folder, tmp_path / "run", seed=int(change == "options"))
    if change == "input":
        data = data.with_columns(label=pl.when(pl.int_range(1500) < 400).then("gold").otherwise("label"))
        data.head(400).write_parquet(folder / "part0.parquet")
    assert labelmend.clean(folder, output=tmp_path / "run", **OPTIONS).table.equals(
        labelmend.clean(data, **OPTIONS).table
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run", "shards"]


def test_a_full_disk_leaves_the_earlier_run_whole(shards, tmp_path, small_pieces, monkeypatch):
    before = labelmend.clean(shards[1], output=tmp_path / "run", **OPTIONS).table
    interrupt(
        monkeypatch, shards[1], tmp_path / "run", OSError(errno.ENOSPC, "No space left on device"), overwrite=True
    )
    assert labelmend.open_run(tmp_path / "run").table.equals(before)


def test_a_kill_leaves_nothing_that_looks_like_a_run(tmp_path, topics, cli):
    topics(20_000).write_csv(tmp_path / "in.csv")
    arguments = ["clean", tmp_path / "in.csv", "--label", "label", "--text", "text", "-o", tmp_path / "run"]
    process = subprocess.Popen([sys.executable, "-m", "labelmend", *arguments])
    while process.poll() is None and not any(tmp_path.glob(".partial-*-run")):
        time.sleep(0.002)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert not (tmp_path / "run").exists()
    cli(*arguments)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "run"]


@pytest.mark.parametrize("content", [b"not parquet", None], ids=["corrupt", "other columns"])
def test_a_bad_shard_is_named_before_any_learning(shards, content):
    data, folder = shards
    path = folder / "part2.parquet"
    path.write_bytes(content) if content else data.rename({"text": "body"}).write_parquet(path)
    with pytest.raises(labelmend.InputError, match=r"part2\.parquet"):
        labelmend.clean(folder, **OPTIONS)


def test_too_many_classes_are_refused():
    with pytest.raises(labelmend.InputError, match="over the limit of 5,000"):
        labelmend.clean(pl.DataFrame({"text": "a", "label": range(5_001)}), **OPTIONS)
