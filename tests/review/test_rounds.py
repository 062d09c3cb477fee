import threading

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelmend
from labelmend import InputError
from labelmend.api import runs
from labelmend.cleaning import preview
from labelmend.runs.sampling import draws


def truth(table, rows):
    return {row: table["gold"][row] for row in rows}


def test_checked_rows_correct_errors_that_follow_a_pattern(topics):
    table = topics(rows=900, noise=0)
    first, second = table["gold"][:2]
    mistaken = (pl.col("gold") == first) & (pl.int_range(pl.len()) % 40 < 28)
    table = table.with_columns(label=pl.when(mistaken).then(pl.lit(second)).otherwise("gold"))
    result = labelmend.clean(table, label="label", text="text")
    review, before = labelmend.open_review(result), result.table["clean_label"]
    answers = truth(table, review.queue()["row"])
    review.answer(answers)
    changes, after = review.apply(), result.table["clean_label"]
    assert (after != table["gold"]).mean() < 0.03
    assert changes.answered == (before != after).gather(list(answers)).sum()
    assert changes.answered + changes.others == (before != after).sum()
    assert sum(rows for *_, rows in changes.moves) == changes.others
    low, high = result.summary["noise"]["interval"]
    assert low < (table["label"] != table["gold"]).mean() < high


def test_the_queue_is_the_same_whatever_the_order_of_the_rows(table, review):
    backwards = labelmend.open_review(labelmend.clean(table.reverse(), label="label", text="text"))
    assert backwards.queue(60).drop("row").equals(review.queue(60).drop("row"))


def test_the_queue_offers_every_row_once(table, review):
    first = review.queue(150)["row"]
    review.answer(truth(table, first))
    assert sorted([*first, *review.queue(1000)["row"]]) == list(range(len(table)))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=40), st.randoms(use_true_random=False))
def test_identical_rows_are_drawn_apart_and_keep_their_draws(keys, random):
    keys, rows = np.sort(np.array(keys, np.uint64)), np.array(random.sample(range(100), len(keys)))
    order = np.lexsort((rows, keys))
    drawn = draws(keys, rows, 0)
    assert len(set(drawn)) == len(keys)
    assert (drawn[order] == draws(keys, rows[order], 0)).all()


def test_draws_are_uniform_even_among_copies():
    counts = np.histogram(draws(np.zeros(10_000, np.uint64), np.arange(10_000), 0), 10, (0, 1))[0]
    assert abs(counts - 1000).max() < 120


def sample_of(review):
    rows = review.session.run.preview.verdicts.sort("draw")
    size = rows["sampled"].sum()
    assert rows["sampled"].head(size).all()
    return rows.head(size)


def test_the_sample_leaves_out_no_row_across_rounds(table, review):
    drawn = 0
    for _ in range(2):
        queue = review.queue(80)
        review.answer(truth(table, queue["row"]))
        review.apply()
        drawn += queue["random"].sum()
    sample = sample_of(review)
    assert sample["trusted"].all()
    assert len(sample) > drawn  # it took in rows that were checked for being doubtful


def test_skipped_random_rows_widen_the_interval(table, review):
    queue = review.queue(120)
    skipped = queue.filter("random")["row"][5:25:2].to_list()
    review.answer(truth(table, set(queue["row"]) - set(skipped)))
    wide = review.apply().after["noise"]["interval"]
    assert sample_of(review).filter(~pl.col("trusted"))["row"].to_list() == skipped
    review.answer(truth(table, skipped))
    narrow = review.apply().after["noise"]["interval"]
    assert wide[0] <= narrow[0] < narrow[1] < wide[1]


def test_answering_only_the_suspects_makes_no_sample(table, review):
    suspects = review.queue(200).filter(pl.col("error_probability") > 0.5)["row"]
    review.answer(truth(table, suspects))
    noise = review.apply().after["noise"]
    assert noise["sampled_rows"] < 10
    assert noise["estimate"] == pytest.approx((table["label"] != table["gold"]).mean(), abs=0.05)


def test_answers_survive_a_rerun_in_another_order_and_can_still_be_changed(table, run, review):
    one, other = table["gold"][:2]
    review.answer({3: one, 4: one})
    labelmend.clean(table.reverse(), label="label", text="text", output=run, overwrite=True)
    assert review.answers == {396: one, 395: one}
    review.answer({396: other, 395: None})
    review.apply()
    assert review.answers == {396: other}
    assert labelmend.open_run(run).table.filter(action="trusted")["text"].to_list() == [table["text"][3]]


def test_an_answer_given_while_the_folder_is_swapped_is_kept(table, run, review, monkeypatch):
    def carry_then_answer(old, new, share_log=runs.share_log):
        share_log(old, new)
        labelmend.open_review(run).answer(truth(table, [7]))
        with pytest.raises(InputError, match="being applied already"):
            labelmend.open_review(run).apply()

    monkeypatch.setattr(runs, "share_log", carry_then_answer)
    review.apply()
    assert review.answers == truth(table, [7])
    assert "1 to apply" in repr(review)


def test_an_answer_waits_for_a_folder_that_is_between_names(table, run, review):
    threading.Timer(0.1, run.rename(run.with_name("aside")).rename, [run]).start()
    review.answer(truth(table, [7]))
    assert labelmend.open_review(run).answers == truth(table, [7])


def test_a_new_class_must_be_meant(table, run, review):
    with pytest.raises(InputError, match=f"did you mean '{table['gold'][0]}'"):
        review.answer({0: table["gold"][0] + "x"})
    with pytest.raises(InputError, match="no row 400"):
        review.answer({400: table["gold"][0]})
    review.answer({0: "aardvark"}, new_classes=True)
    assert review.apply().others < 10  # though every class has a new number
    assert labelmend.open_run(run).table["clean_label"][0] == "aardvark"


def test_a_large_run_keeps_a_bounded_excerpt_with_the_right_cells(table, tmp_path, monkeypatch):
    for name in ("MOST_DRAWN", "LEAST_DRAWN", "UNSURE_ROWS", "EXAMPLE_ROWS"):
        monkeypatch.setattr(preview, name, 20)
    monkeypatch.setattr("labelmend.cleaning.buckets.BUCKET_ROWS", 150)
    (tmp_path / "shards").mkdir()
    for number, shard in enumerate(table.iter_slices(90)):
        shard.write_csv(tmp_path / "shards" / f"{number}.csv")
    review = labelmend.open_review(labelmend.clean(tmp_path / "shards", label="label", text="text"))
    queue = review.queue(400)
    assert 30 < len(queue) < 100
    assert queue["text"].equals(table["text"].gather(queue["row"]))
    review.answer(truth(table, {*queue["row"], 0, 1, 2}))
    assert review.queue().is_empty()
    review.apply()
    assert len(review.queue()) > 20
