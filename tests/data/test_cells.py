import csv
import datetime
import io
import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tabtrain.data.cells import category_key, clean, parse_clock, parse_date, parse_number
from tabtrain.data.columns import ColumnType, Tally, read_numbers
from tabtrain.data.csv_output import write_csv


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("0.234", ",", 0.234),
        ("12,5", ".", 12.5),
        ("1.515.482,86\xa0$", ",", 1515482.86),
        ("1 234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("12,34,567", ".", 1234567),
        ("-$1,234.50", ".", -1234.5),
        ("$(12)", ".", -12),
        ("(12.5)", ".", -12.5),
        ("12.5-", ".", -12.5),
        ("−3", ".", -3),
        ("１２", ".", 12),
        ("14,82 %", ",", 14.82),
        (".5", ".", 0.5),
        ("1,5E-3", ",", 0.0015),
        ("1.234e3", ",", 1234),
        ("1,2,3", ".", None),
        ("35-44", ".", None),
        ("3+", ".", None),
        ("5k", ".", None),
        ("1_000", ".", None),
    ],
)
def test_numbers(text, decimal, expected):
    assert parse_number(text, decimal) == expected


@pytest.mark.parametrize(
    ("spelling", "order"),
    [
        ("%Y-%m-%d", None),
        ("%Y/%m/%d", None),
        ("%Y%m%d", None),
        ("%Y年%m月%d日", None),
        ("%d.%m.%Y", None),
        ("%d/%m/%Y %H:%M", "dmy"),
        ("%m/%d/%y %I:%M:%S %p", "mdy"),
        ("%d-%b-%y", None),
        ("%B %d, %Y", None),
        ("%a, %d %b %Y %H:%M:%S GMT", None),
        ("%Y-%m-%dT%H:%M:%S%z", None),
        ("%Y-%m", None),
        ("%b %Y", None),
    ],
)
def test_dates_agree_with_strptime(spelling, order):
    zone = datetime.timezone(datetime.timedelta(hours=-3, minutes=-30))
    for seconds in np.random.default_rng(0).integers(0, 2 * 10**9, 30).tolist():
        text = datetime.datetime.fromtimestamp(seconds, zone).strftime(spelling)
        expected = datetime.datetime.strptime(text, spelling)
        expected = expected.replace(tzinfo=expected.tzinfo or datetime.UTC)
        assert parse_date(text, order) == expected.timestamp(), text


def test_clock_and_category_spellings():
    assert [parse_clock(t) for t in ("00:04:47", "18.00.00", "1:30 PM")] == [287, 64800, 48600]
    assert len({category_key(t) for t in ("Not fire", " not  fire\t", "NOT FIRE.")}) == 1
    assert category_key("1.0") == category_key("1") != category_key("01")
    assert category_key("1.1") != category_key("1.10")


@pytest.mark.parametrize(
    "type_", [ColumnType("numeric"), ColumnType("numeric", ("-9",), ","), ColumnType("date")]
)
def test_a_cell_reads_the_same_in_bulk_as_alone(type_):
    texts = [
        "1",
        "-9",
        "-9.0",
        "+2",
        "1.234",
        "1,234",
        "1e3",
        " 4 ",
        "",
        "?",
        "nan",
        "inf",
        "1e999",
    ]
    texts += ["0x10", "5.", ".5", "1_0", "2024-01-31", "2024-01-31 10:30", "2024-02-31", "1e", "-"]
    texts += [
        "$1,234.5",
        "1.234,5 €",
        "5 %",
        "0,234",
        "2024-01-31T10:30:05.5Z",
        "31.01.2024 1:05 PM",
        "2024-01-31 10:30:00+05:30",
        "20240131",
    ]
    random = np.random.default_rng(0)
    for _ in range(200):
        cells = random.choice(texts, random.integers(1, 4)).tolist()
        alone, bulk = Tally(), Tally()
        expected = read_numbers(cells, type_, alone)
        np.testing.assert_array_equal(read_numbers(pa.array(cells), type_, bulk), expected, cells)
        assert alone.count == bulk.count


def written(columns):
    stream = io.BytesIO()
    write_csv(columns, stream)
    return stream.getvalue().decode()


def test_formulas_stay_text_and_the_reader_undoes_it():
    risky = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=x", '=HYPERLINK("a","b")']
    harmless = ["-1.5", "-1e-3", "+", "-", "a,b", "it's", "'quoted'"]
    rows = list(csv.reader(io.StringIO(written({"=name": risky + harmless}))))
    assert [row[0] for row in rows] == ["'" + text for text in ["=name", *risky]] + harmless
    assert [clean(row[0]) for row in rows[1:]] == risky + harmless


def test_written_values_come_back_through_pandas():
    numbers = np.random.default_rng(0).normal(size=70_000)
    numbers[::7] = math.nan
    text = np.resize(np.array(["a", 'b "c"', None, "two\nlines"], dtype=object), len(numbers))
    frame = pd.read_csv(io.StringIO(written({"x": numbers, "t": text})))
    np.testing.assert_allclose(frame["x"], numbers, atol=1e-15)  # pandas parses inexactly
    assert frame["t"].fillna("").tolist() == [value or "" for value in text]
    assert written({"a": [1, None], "b": ["x", 2.5]}) == "a,b\n1,x\n,2.5\n"
    assert written({"a": np.array([np.nan, 0.1], np.float32)}) == 'a\n""\n0.1\n'
