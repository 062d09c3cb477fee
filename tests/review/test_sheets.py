import polars as pl
import pytest

import labelmend
from labelmend import InputError
from labelmend.tables import open_table, write_frame


@pytest.fixture
def sheet(review, tmp_path):
    review.export(tmp_path / "sheet.csv", rows=4)
    return open_table(tmp_path / "sheet.csv").read()


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_round_through_a_spreadsheet(cli, table, run, tmp_path, ending):
    path = tmp_path / f"round.{ending}"
    cli("review", run, "--export", path, "--rows", 60)
    assert "already exists" in cli("review", run, "--export", path, code=2).err
    assert "is empty" in cli("review", run, "--import", path, code=2).err
    sheet = open_table(path).read().join(table.select("text", "gold"), on="text")
    write_frame(sheet.with_columns(answer=pl.col("gold").str.to_uppercase()).sort("text"), path, overwrite=True)
    said = cli("review", run, "--import", path).err
    assert "Stored 60 answers" in said
    assert "95% interval" in said
    trusted = labelmend.open_run(run).table.filter(action="trusted")
    assert sorted(trusted["text"]) == sorted(sheet["text"])
    assert trusted["clean_label"].equals(trusted["gold"])


def test_keep_accept_and_blank(review, sheet):
    sheet = sheet.with_columns(suggested_label=sheet["given_label"].reverse())
    assert review.import_answers(sheet.with_columns(answer=pl.Series([" Keep", "accept", " ", None]))) == 2
    assert list(review.answers.values()) == [sheet["given_label"][0], sheet["suggested_label"][1]]
    assert list(review.answers) == [int(row) - 1 for row in sheet["row"][:2]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"answer": ["keep", "keep", "keep", "oops"]}, "'oops', which is not a class.*--new-classes"),
        ({"ticket": ["1"] * 4}, "leave that column"),
        ({"ticket": ["t1-0000000000000000"] * 4, "given_label": None}, "no label"),
        ({"ticket": [f"t1-000000000000000{n}" for n in range(4)]}, "not in this run"),
    ],
)
def test_a_faulty_sheet_stores_nothing(review, sheet, columns, message):
    spoiled = sheet.with_columns(answer=pl.lit("keep")).with_columns(
        **{name: cells and pl.Series(cells) for name, cells in columns.items()}
    )
    with pytest.raises(InputError, match=message):
        review.import_answers(spoiled)
    assert not review.answers


def test_a_sheet_finds_its_rows_after_a_rerun_in_another_order(table, run, review, sheet):
    labelmend.clean(table.reverse(), label="label", text="text", output=run, overwrite=True)
    review.import_answers(sheet.with_columns(answer=pl.lit("keep")))
    assert table.reverse()["text"].gather(list(review.answers)).equals(sheet["text"])


def test_the_users_columns_may_have_the_sheets_names(table, tmp_path):
    table = table.select(answer="text", Ticket=pl.int_range(pl.len()), label="label")
    review = labelmend.open_review(labelmend.clean(table, label="label", id="Ticket"))
    review.export(tmp_path / "sheet.csv", rows=3)
    sheet = open_table(tmp_path / "sheet.csv").read()
    assert sheet["answer (yours)"].is_in(table["answer"].implode()).all()
    assert review.import_answers(sheet.with_columns(answer=pl.lit("keep"))) == 3
