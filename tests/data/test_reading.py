import bz2
import csv
import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from tabtrain import machine
from tabtrain.config.dataset import DatasetConfig, SplitConfig
from tabtrain.data import delimited, loading, sampling, table
from tabtrain.data.encoder import Encoder
from tabtrain.data.formats import open_table
from tabtrain.data.layout import Layout
from tabtrain.data.split import split_dataset
from tabtrain.errors import UserError


def random_table(random, rows=70):
    frame = pd.DataFrame(
        {
            "seen": pd.Timestamp("2021-01-01")
            + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "town": random.choice(["Köln", "São Paulo", "Bath, UK"], rows),
            "amount": random.normal(0, 9_000, rows).round(2),
            "count": random.integers(0, 50, rows),
            "weight": random.normal(70, 9, rows).round(1),
            "outcome": random.choice(["no", "yes"], rows),
        }
    )
    frame.loc[random.choice(rows, 5), "weight"] = np.nan
    return frame


def spell(frame, random):
    """The table as text, with each habit of people and programs drawn at random."""

    def pick(*options):
        return options[random.integers(len(options))]

    separator, comma = pick(",", ";", "\t", "|"), pick(False, True)
    date, blank = pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"), pick("", "?", "NA", " ")
    money = pick("{:.2f}", "{:,.2f}", "{:,.2f} €", "${:,.2f}")
    swap = str.maketrans(".,", ",.") if comma else {}
    rows = [
        [
            row.seen.strftime(date),
            pick(row.town, row.town, f" {row.town} ", row.town.upper()),
            money.format(row.amount).translate(swap),
            str(row[4]),
            blank if np.isnan(row.weight) else str(row.weight).translate(swap),
            pick(row.outcome, row.outcome, row.outcome, row.outcome + " "),
        ]
        for row in frame.itertuples()
    ]
    rows.insert(0, [name + pick("", " ") for name in frame.columns])
    if pick(False, True):
        rows = [[str(i - 1) if i else "", *row] for i, row in enumerate(rows)]
    width = len(rows[0])
    if pick(False, True):
        rows.insert(int(random.integers(2, 60)), pick([], [""] * width))
    above = pick([], [["Report"], []], [["# one, two"]], [["Who", "", "What"] + [""] * (width - 3)])
    below = pick([], [["Total"] + [""] * (width - 3) + ["12", ""]], [[], ["Source: a survey"]])
    trailing = pick([], [""])
    text = io.StringIO()
    quoting, line_end = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), pick("\n", "\r\n", "\r")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows(row + trailing for row in above + rows + below)
    data = text.getvalue().encode(pick("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"))
    return pick(bytes, bytes, gzip.compress, bz2.compress)(data)


def encoded(dataset):
    rows = np.arange(len(dataset.y))
    return Encoder.fit(dataset, rows).encode_dataset(dataset, rows)


@pytest.mark.parametrize("seed", range(60))
def test_one_table_written_in_many_ways_reads_the_same(seed, load, monkeypatch):
    random = np.random.default_rng(seed)
    frame = random_table(random)
    clean = load(frame)
    np.testing.assert_array_equal(clean.columns["amount"], frame["amount"])
    np.testing.assert_array_equal(clean.columns["seen"], frame["seen"].map(pd.Timestamp.timestamp))
    if seed % 2:  # as a long file is read: in many blocks, twice, with a sample
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", int(random.integers(100, 2000)))
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_PER_COLUMN", 0)
        monkeypatch.setattr(loading, "MOST_BYTES_KEPT", 0)
        monkeypatch.setattr(sampling, "SAMPLE_ROWS", 30)
    other = load(spell(frame, random))
    assert (other.rows_read, other.features) == (len(frame), clean.features)
    np.testing.assert_array_equal(encoded(other), encoded(clean))
    np.testing.assert_array_equal(other.y, frame["outcome"] == "yes")


@pytest.mark.parametrize("target", ["plain", "late_target"])
def test_a_long_file_whose_start_misleads_reads_as_a_short_one(target, load, monkeypatch):
    random, start = np.random.default_rng(0), np.arange(3000) < 300
    draws = random.integers(1, 900, 3000).astype(str)
    frame = pd.DataFrame(
        {
            "late_words": np.where(start, draws, random.choice(["red", "blue"], 3000)),
            "late_numbers": np.where(start, "", draws),
            "late_decimals": draws + np.where(start, ",125", ",5"),
            "once": np.where(np.arange(3000) == 2000, "seen", ""),
            "long_at_first": np.where(start, "long " * 100, "a"),
            "plain": random.normal(size=3000),
            "late_target": np.where(start, "pending", random.normal(size=3000).astype(str)),
        }
    )
    options = {"target": target, "task": "regression"}
    whole = load(frame, **options)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 30_000)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS_PER_COLUMN", 0)
    monkeypatch.setattr(loading, "MOST_BYTES_KEPT", 0)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 200)
    long = load(frame, **options)
    assert long.columns["late_decimals"][-1] == int(draws[-1]) + 0.5
    assert (long.types, long.warnings) == (whole.types, whole.warnings)
    np.testing.assert_array_equal(encoded(long), encoded(whole))
    np.testing.assert_array_equal(long.y, whole.y)


def test_other_formats_read_as_the_csv_does(load, tmp_path):
    frame = random_table(np.random.default_rng(0))
    frame.to_parquet(tmp_path / "parquet")
    frame.to_excel(tmp_path / "book.xlsx", startrow=2, startcol=1)
    frame.to_csv(tmp_path / "packed.zip", index=False)
    frame.to_csv(tmp_path / "r.txt", sep=" ", index_label=False, na_rep="NA")
    attributes = "".join(f"@ATTRIBUTE '{name}' string\n" for name in frame)
    rows = frame.to_csv(header=False, index=False, quotechar="'", na_rep="?").replace(
        "\n", ",\n", 3
    )
    (tmp_path / "weka").write_text(f"% it's\n@relation r\n{attributes}@data\n% x\n{rows}", "utf-8")
    expected = encoded(load(frame))
    for name in ("parquet", "book.xlsx", "packed.zip", "r.txt", "weka"):
        np.testing.assert_array_equal(encoded(load(tmp_path / name)), expected, name)


def test_sparse_arff(load):
    head = "@relation r\n@attribute a numeric\n@attribute c {no, yes}\n@data\n"
    dataset = load(head + "{0 2.5, 1 yes}\n{0 3}\n{1 yes}\n{}\n")
    assert (dataset.columns["a"].tolist(), dataset.y.tolist()) == ([2.5, 3, 0, 0], [1, 0, 1, 0])


def test_the_awkward_public_files(load, shared_folder):
    folder = shared_folder / "awkward"
    for case in json.loads((folder / "expected.json").read_text("utf-8")):
        dataset = load(folder / case["file"], target=case["target"], sheet=case.get("sheet"))
        assert dataset.rows_read == case["rows"], case["file"]
        assert sorted(dataset.target.classes) == sorted(case["classes"] or []), case["file"]
        assert not set(case["never_features"]) & set(dataset.features), case["file"]
        assert len(split_dataset(dataset, SplitConfig()).test) / len(dataset.y) == pytest.approx(
            0.2, abs=0.02
        )


BODY = "".join(f"{i % 7}.5,{i * 3 % 11},{'ab'[i % 2]}\n" for i in range(40))
WORDS = "".join(f"{'xy'[i % 2]},{'pqr'[i % 3]},{'ab'[i // 20]}\n" for i in range(40))
PLAIN = ["column_1", "column_2", "column_3"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (BODY, PLAIN),
        (WORDS, PLAIN),
        ("u,v,w\n" + WORDS, ["u", "v", "w"]),
        ("a,a,\n" + BODY, ["a", "a_2", "column_3"]),
        ("0,1,2\n" + BODY, ["0", "1", "2"]),
        ("2019,2020,y\n" + BODY, ["2019", "2020", "y"]),
        ("u,v,w\n-,-,\n" + BODY, ["u", "v", "w"]),
        ("# u,v,w\n" + BODY, ["u", "v", "w"]),
        ("sep=,\nu,v,w\n" + BODY, ["u", "v", "w"]),
        ("Size,Size,Result\nu,v,w\nkg,cm,\n" + BODY, ["u", "v", "w"]),
        ("Size,,w\nu,v,\n" + BODY, ["u", "v", "w"]),
        ("Exported,2024-01-31\nBy,me\n\nu,v,w\n" + BODY, ["u", "v", "w"]),
        ('# a 5" disk\n' * 150 + "u,v,w\n" + BODY, ["u", "v", "w"]),
        ("Title\n" + BODY.replace(",", "   "), PLAIN),
        ("# u v w\n" + BODY.replace(",", " "), ["u", "v", "w"]),
        (BODY.replace(",a", "\ta").replace(",b", "\tb").replace(",", "  "), PLAIN),
        ("?,?,a\n" + BODY.split("\n", 1)[1], PLAIN),
        ("oops,3,a\n" + BODY.split("\n", 1)[1], PLAIN),
        ("u,v,w\n" + BODY.replace("\n", "\n\nSecond site\nu,v,w\n", 1), ["u", "v", "w"]),
    ],
)
def test_headers(text, names, load):
    dataset = load(text)
    assert (dataset.layout.names, dataset.rows_read) == (names, 40)


@pytest.mark.parametrize(
    "footer", ["Mean,5,0.5\nSD,3,0.5", "\n(40 rows)", "Note: one, two, three, four", "Total,200,"]
)
def test_footers_are_reported_and_not_read(footer, load):
    dataset = load("u,v,w\n" + BODY + footer)
    assert (dataset.rows_read, dataset.target.classes) == (40, ("a", "b"))
    assert "Not read as data" in dataset.warnings[0]


def test_a_last_row_that_only_sounds_like_a_footer_is_data(load):
    for word in ("Average", "Total Recall"):
        assert load("u,v,w\n" + WORDS + f"{word},p,a").rows_read == 41


def test_json_is_refused_by_name(load, people):
    with pytest.raises(UserError, match="JSON"):
        load(people().to_json(orient="records", lines=True))


def test_layout_overrides(load):
    dataset = load("x\n1~2~3\n" + BODY.replace(",", "~"), separator="~", header=2)
    assert (dataset.layout.names, dataset.rows_read) == (["1", "2", "3"], 40)
    dataset = load("u,v,a\n" + WORDS, header=False, names=("i", "j", "k"))
    assert (dataset.target.name, dataset.rows_read) == ("k", 41)
    assert "płeć" in load(("płeć,v,w\n" + BODY).encode("cp1250"), encoding="cp1250").features


@pytest.mark.parametrize("line", [5, 150, 301])
@pytest.mark.parametrize("bad", ["1,2,3,a", "1,a", '1,"2,a', '1,2,"a'])
def test_an_unreadable_row_is_named_by_its_line(line, bad, load):
    lines = ("u,v,w\n" + BODY * 8).splitlines()[:301]
    lines[line - 1] = bad
    with pytest.raises(UserError, match=f"Line {line} "):
        load("\n".join(lines))


def test_quotes(load):
    lines = (BODY * 3).splitlines()
    lines[50], lines[53] = '1,2,"a', '1,2,b"'
    with pytest.raises(UserError, match="Line 51 "):
        load("\n".join(lines))
    lines[50], lines[53] = '1,2,"a\n"', '1,5" nail,b'
    assert load("\n".join(lines)).rows_read == 120


def test_an_accent_far_down_decides_the_encoding(load):
    text = "u,v,w\n" + "1.5,aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa,a\n1.5,b,b\n" * 30_000 + "2.5,Müller,a\n"
    dataset = load(text.encode("cp1252"), features=("u", "v"))
    assert "Müller" in dataset.columns["v"].values


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", "−12 €"),
        ("cp1252", "£12 très élevé"),
        ("cp1251", "Возраст пациента"),
        ("gbk", "北京 年龄"),
        ("cp932", "東京 はい"),
        ("cp949", "서울 남자"),
        ("big5", "台北 年齡 診斷"),
        ("cp1253", "ηλικία γυναίκα"),
        ("cp1254", "kadın yaş ağırlık"),
        ("utf-16-le", "上海 Müller"),
        ("utf-32", "上海 Müller"),
    ],
)
def test_encodings(encoding, words, load):
    assert (
        words in load(("u,v,w\n" + WORDS.replace("x", words)).encode(encoding)).columns["u"].values
    )


@pytest.mark.parametrize("stray", ["1,2,a\0\n", "1\0,2\0,a\0\n", "1,2,a\n" + "\0" * 500])
def test_stray_zero_bytes_are_not_taken_for_another_encoding(stray, load):
    dataset = load("u,v,w\n" + BODY + stray)
    assert (len(dataset.y), dataset.target.classes) == (41, ("a", "b"))


def test_the_encoding_of_training_settles_a_file_with_few_words(tmp_path):
    path = tmp_path / "new.csv"
    for encoding in ("cp1250", "utf-8", "utf-16"):
        path.write_bytes("płeć,v\n1,2\n".encode(encoding))
        found = open_table(path, DatasetConfig(), saved=Layout(encoding="cp1250"))
        assert found.layout.names == ["płeć", "v"]


def test_workbook_sheets(load, people, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Some", "notes"]}).to_excel(book, sheet_name="About", index=False)
        people(30).to_excel(book, sheet_name="one", index=False)
        people(40).to_excel(book, sheet_name="two", index=False)
    with pytest.raises(UserError, match=r"tables: one, two\. Choose"):
        load(path)
    one, two = load(path, sheet="one"), load(path, sheet="Two")
    assert (one.rows_read, two.rows_read) == (30, 40)
    assert one.sha256 != two.sha256


def test_limits(load, monkeypatch, tmp_path):
    with pytest.raises(UserError, match="limit is 20,000"):
        load(("1," * 20_001 + "1\n") * 3)
    for length in (110_000, 200_000):
        with pytest.raises(UserError, match="100,000"):
            load("u,v,w\n" + BODY + f"1,{'x' * length},a\n" + BODY)
    with pytest.raises(UserError, match="limit is 1,000"):
        load("x,y\n" + "".join(f"{i % 7},c{i // 3}\n" for i in range(3300)))
    with zipfile.ZipFile(tmp_path / "far.xlsx", "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", '<dimension ref="A1:XFD1048576"/>')
    with pytest.raises(UserError, match="GB of memory"):
        load(tmp_path / "far.xlsx")
    monkeypatch.setattr(machine, "usable_memory", lambda _: 1000)
    with pytest.raises(UserError, match="GB of memory"):
        load(BODY)
    monkeypatch.setattr(table, "MAX_UNPACKED_BYTES", 10**6)
    with pytest.raises(UserError, match="unpacks to over"):
        load(gzip.compress(b"1,2\n" * 10**6))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_damaged_files_give_a_result_or_a_user_error(load, tmp_path):
    random = np.random.default_rng(0)
    frame = random_table(random)
    frame.to_parquet(tmp_path / "a")
    frame.to_excel(tmp_path / "b.xlsx")
    arff = b"@relation r\n@attribute u real\n@attribute v real\n@attribute w {a,b}\n@data\n"
    seeds = [
        (tmp_path / "a").read_bytes(),
        (tmp_path / "b.xlsx").read_bytes(),
        arff + BODY.encode(),
    ]
    bits = [b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b" ", b"#", b"{", b"'", b"e300", b"-"]
    bits += [b"9" * 400, b"\n\n", b"inf", b"%", b":", b"/", "²٣".encode(), b"\t", b"0", b"."]
    outcomes = set()
    for _ in range(400):
        sources = [*seeds, BODY.encode(), frame.to_csv().encode(), spell(frame, random)]
        data = bytearray(sources[random.integers(len(sources))])
        if random.random() < 0.3:
            del data[random.integers(min(len(data), random.choice([40, 200, 9999]))) :]
        for _ in range(random.integers(4)):
            at = random.integers(min(len(data), random.choice([60, 9999])) + 1)
            data[at : at + random.integers(3)] = bits[random.integers(len(bits))]
        try:
            dataset = load(bytes(data))
            rows = split_dataset(dataset, SplitConfig()).train
            encoder = Encoder.fit(dataset, rows)
            assert not np.isinf(encoder.encode_dataset(dataset, rows)).any()
            json.dumps(encoder.to_json(), allow_nan=False)
            outcomes.add("read")
        except UserError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
