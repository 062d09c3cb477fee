import csv
import gzip
import io
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelmend.errors import InputError
from labelmend.tables import Reading, as_numbers, open_table, textfiles

ROWS = [("late again", "delivery"), ("charged twice", "billing")]


@pytest.mark.parametrize("expect", [[], ["label"]])
@pytest.mark.parametrize(
    "content",
    [
        "text,label\nlate again,delivery\ncharged twice,billing",
        "text;label\r\nlate again;delivery\r\ncharged twice;billing\r\n",
        "text\tlabel\rlate again\tdelivery\rcharged twice\tbilling\r",
        "text|label\nlate again|delivery\ncharged twice|billing\n",
        "\ufeffsep=;\ntext;label\nlate again;delivery\ncharged twice;billing\n",
        "Tickets\n\ntext,label\nlate again,delivery\ncharged twice,billing\n",
        "Tickets,\n,\ntext,label\n\nlate again,delivery\n,\n  \n,,,\ncharged twice,billing\n\n",
        '" text ","label"\n"late again","delivery"\n"charged twice","billing"\n',
    ],
)
def test_dialects_read_alike(saved, content, expect):
    table = open_table(saved(content), expect=expect)
    assert table.columns == ["text", "label"]
    assert table.read().rows() == ROWS
    assert len(table.read([])) == len(table.read(["label"])) == 2


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("utf-8", "血压有点高"),
        ("utf-8-sig", "血压有点高"),
        ("utf-16", "血压有点高"),
        ("utf-16-le", "blood pressure"),
        ("gbk", "最近血压有点高，应该吃什么药比较好"),
        ("gbk", "正常 可疑 病理"),
        ("big5", "正常"),
        ("big5", "最近血壓有點高，應該吃什麼藥比較好"),
        ("cp932", "パスワードを忘れてしまいました"),
        ("utf-8", "é"),
        ("cp1252", "Le café était déjà froid – 5 € à rembourser"),
    ],
)
def test_a_copy_keeps_the_encoding(saved, copy, codec, text):
    table = open_table(saved(f"text,label\r\n{text},a\r\n".encode(codec)))
    assert table.read().rows() == [(text, "a")]
    assert copy(table).read_bytes() == f"text,label,clean,p\r\n{text},a,a,0.25\r\n".encode(codec)


def test_the_first_accent_may_come_late(saved):
    content = "text,label\n" + "plain,a\n" * 40_000 + "déjà payé deux fois,b\n"
    assert open_table(saved(content.encode("cp1252"))).read().row(-1) == ("déjà payé deux fois", "b")


@pytest.mark.parametrize("rows", [20, 40_000])
@pytest.mark.parametrize(
    ("codec", "text"),
    [
        *(("cp1252", text) for text in ["São Paulo", "über", "élève", "it’s", "20°C"]),
        ("gbk", "正常 可疑 病理"),
        ("big5", "高血壓"),
    ],
)
def test_one_short_line_beyond_ascii(saved, codec, text, rows):
    content = "text,label\n" + "plain,a\n" * rows + f"{text},b\nplain,a\n"
    assert open_table(saved(content.encode(codec))).read().row(-2) == (text, "b")


def test_a_named_encoding_and_text_that_it_cannot_hold(saved, copy):
    table = open_table(saved("text,label\nпривет,a\n".encode("cp1251")), reading=Reading(encoding="cp1251"))
    assert copy(table, labels=["中"]).read_text("cp1251").endswith("привет,a,\\u4e2d,0.25\n")
    with pytest.raises(InputError, match="--encoding is 'klingon'"):
        open_table(saved("a\n1\n"), reading=Reading(encoding="klingon"))


def test_a_copy_keeps_title_header_and_cells(saved, copy):
    head = 'Export;;;\r\n;"Size";Size; LABEL '
    rows = ["0;1,50;007;NA", '1;"";12345678901234567890;"two\nlines"', "2;;=1+1;None"]
    table = open_table(saved(gzip.compress("\r\n".join([head, *rows]).encode()), "in.csv.gz"), expect=["label"])
    assert (table.columns, table.decimal, table.suffix) == (["column_1", "Size", "Size_2", "LABEL"], ",", ".csv.gz")
    lines = [f"{head};clean;p", *(f"{row};{row.split(';')[-1]};0,25" for row in rows), ""]
    assert gzip.decompress(copy(table, label=table.column("label")).read_bytes()).decode() == "\r\n".join(lines)


@pytest.mark.parametrize(
    ("content", "numbers"),
    [
        ("x;y\n1,5;a\n1.234;b\n", [1.5, 1234]),
        ("x;y\n1,234;a\n2,345;b\n", [1.234, 2.345]),
        ("x;y\n1.234;a\n2.345;b\n", [1.234, 2.345]),
        ('x,y\n"1,234",a\n"2,345",b\n', [1234, 2345]),
        ('x,y\n"1,5",a\n"2,345",b\n', [1.5, 2.345]),
    ],
)
def test_the_decimal_mark(saved, content, numbers):
    table = open_table(saved(content))
    assert as_numbers(table.read()["x"], table.decimal).to_list() == numbers


@pytest.mark.parametrize(
    ("separator", "texts"),
    [(",", ['a 5" disk', '"Hi" he said', '"open', 'x "y"']), ("\t", ['a 5" disk, or two', '"Hi" he said', '"open'])],
)
def test_bare_quotes_are_text(saved, copy, separator, texts):
    table = open_table(saved("".join(f"{text}{separator}label\n" for text in ["text", *texts])))
    assert table.read()["text"].to_list() == open_table(copy(table)).read()["text"].to_list() == texts


def test_stray_quotes_in_tsv_swallow_no_rows(saved):
    table = open_table(saved('text\tlabel\n"so it goes\tx\nplain\ty\na disk of 5"\tz\n"two\nlines"\tx\n', "in.tsv"))
    assert table.read()["text"].to_list() == ['"so it goes', "plain", 'a disk of 5"', "two\nlines"]


def test_no_header(saved, copy):
    reading = Reading(header=False)
    table = open_table(saved("1,5;2,5;a\n3,5;4,5;b\n"), expect=["3"], reading=reading)
    assert table.read(["3", "1"]).rows() == [("a", "1,5"), ("b", "3,5")]
    target = copy(table, label="3")
    assert open_table(target, expect=["clean"], reading=reading).without(["clean", "p"]).read().equals(table.read())


def test_one_column_with_commas(saved):
    table = open_table(saved("text\nlate, again\nfine\n"), expect=["text"])
    assert table.read()["text"].to_list() == ["late, again", "fine"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "no rows"),
        ("text,label\n,\n", "no rows"),
        ('text,label\n"a\nb",x\nc,d,e\nf,x\n', "line 4 .* 3 cells where the table has 2"),
        ("Title\ntext,label\na,x\nb,x\nc", "line 5 .* 1 cell where"),
        ('label,text\nx,a\nx,"cut\nshort\n', "line 3 .* never closes"),
        ("text,label\n血压有点高血压有点高血压有点高,a\n".encode() + b"\xff,b\n", "line 3 .* not utf-8"),
        ("text,lable\na,b\n", r"no column 'label' \(did you mean 'lable'\?\): choose from text, lable"),
        ("text,team\na,label\nb,label\n", "no column 'label'"),
        (gzip.compress(b"text,label\n" + b"a,b\n" * 99)[:-12], "cannot be read"),
        ("label" + ",x" * 20_000 + "\n", "20,001 columns, over the limit"),
    ],
    ids=range(11),
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(content), expect=["label"]).read()


def test_a_cell_of_five_megabytes_and_the_limit(saved, copy, monkeypatch):
    long = 'line, "quoted"\n' * 350_000
    path = saved('text,label\n"{}",a\nshort,b\n'.format(long.replace('"', '""')))
    assert open_table(copy(open_table(path))).read()["text"].to_list() == [long, "short"]
    monkeypatch.setattr(textfiles, "MAX_ROW_BYTES", 2**20)
    monkeypatch.setattr(textfiles, "BLOCK_BYTES", 2**19)
    with pytest.raises(InputError, match=r"line 2 .* over the limit of 1 MB"):
        open_table(path).read()


cells = st.text(st.sampled_from('ab ,;\t"\r\n中\ufeff'), max_size=6)


@settings(max_examples=150)
@given(
    rows=st.lists(st.tuples(cells, st.sampled_from(["x", "y"]), cells), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    codec=st.sampled_from(["utf-8", "utf-16"]),
    block=st.integers(4, 40),
)
def test_cells_survive_wherever_blocks_are_cut(saved, copy, monkeypatch, rows, separator, line_end, codec, block):
    monkeypatch.setattr(textfiles, "BLOCK_BYTES", block)
    lines = [separator.join('"{}"'.format(cell.replace('"', '""')) for cell in row) for row in rows]
    content = line_end.join([separator.join(["a", "label", "b"]), *lines])
    table = open_table(saved(content.encode(codec)), expect=["label"])
    assert table.read().rows() == rows
    written = io.StringIO(copy(table, overwrite=True).read_bytes().decode(codec), newline="")
    assert [tuple(row[:3]) for row in csv.reader(written, delimiter=separator)][1:] == rows


@settings(max_examples=300)
@given(st.text(st.sampled_from('ab1 ,;\t"\r\n\0é'), max_size=30).map(str.encode) | st.binary(max_size=30))
def test_any_bytes_give_a_table_or_a_message(saved, copy, content):
    with suppress(InputError):
        table = open_table(saved(content))
        target = copy(table, label=table.columns[0], overwrite=True)
        assert len(table.read()) > 0
        assert target.stat().st_size > 0
