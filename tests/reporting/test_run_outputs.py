"""One run's files, screen and report."""

import html
import io
import json
import re
import shlex
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager
from PIL import Image
from reporting.made_runs import make_run, make_table
from rich.cells import cell_len
from rich.console import Console
from sklearn import metrics as sk

from tabtrain.cli.main import run as command
from tabtrain.reporting import drawing
from tabtrain.reporting.figures import class_figures
from tabtrain.reporting.pictures import write_pictures, write_png
from tabtrain.reporting.report import report_run
from tabtrain.reporting.terminal import show_run
from tabtrain.runs.stored import load_scored

AWKWARD = ("[bold]$$x_$$", "=<script>alert(1)</script>")
LETTERS = tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ")


def trained(tmp_path, classes=("no", "yes"), columns=("signal", "noise"), **settings):
    table = make_table(tmp_path / "table.csv", classes, columns=columns)
    return tmp_path / "run", *make_run(tmp_path / "run", table, **settings)


def screen(metrics, folder):
    console = Console(file=io.StringIO(), width=80)
    show_run(console, metrics, folder.name)
    return console.file.getvalue()


def test_the_files_agree_with_each_other(tmp_path):
    folder, metrics, _ = trained(tmp_path, evaluation={"threshold": 0.3})
    assert json.loads((folder / "metrics.json").read_text()) == metrics
    predictions = pd.read_csv(folder / "predictions.csv")
    source = pd.read_csv(tmp_path / "table.csv")
    assert sorted(predictions.row) == list(source.index)
    assert list(predictions.actual) == list(source.y[predictions.row])
    assert list(predictions.prediction == "yes") == list(predictions.probability_yes >= 0.3)
    for part, rows in predictions.groupby("part"):
        expected = sk.log_loss(rows.actual, rows.probability_yes)
        assert metrics[part]["log_loss"]["value"] == pytest.approx(expected)
    test = predictions[predictions.part == "test"]
    matrix = pd.read_csv(folder / "confusion_matrix.csv", index_col=0)
    assert matrix.index.name.startswith("actual")
    assert matrix.to_numpy().tolist() == sk.confusion_matrix(test.actual, test.prediction).tolist()


@pytest.mark.parametrize("split", [{}, {"kind": "kfold", "repeats": 2}])
@pytest.mark.parametrize("classes", [AWKWARD, LETTERS, ()], ids=["binary", "26", "regression"])
@pytest.mark.filterwarnings("error")
def test_every_task_gets_its_screen_pictures_and_report(tmp_path, classes, split):
    folder, metrics, history = trained(tmp_path, classes, split=split)
    text = screen(metrics, folder)
    assert max(map(cell_len, text.splitlines())) <= 80
    assert all(name[:10] in text for name in (*classes, "Take care.", "95% interval"))
    assert f"{metrics['rows']['train']} training rows" in text
    assert ("Confusion matrix, validation rows" in text) == bool(classes and split)

    write_pictures(folder, metrics, history)
    second = "confusion_matrix.png" if classes else "predicted_against_actual.png"
    for name in ("learning_curves.png", second):
        assert np.asarray(Image.open(folder / name)).std() > 10

    page = report_run(folder).read_text()
    titles = ["ROC curve", "Calibration", "Decision curve"] if classes else ["Residuals"]
    assert all(title in page for title in [*titles, "Permutation importance", "after scaling"])
    assert not re.search(r"\b(nan|inf|None)\b", page)


def test_users_text_stays_text_and_the_page_loads_nothing(tmp_path):
    overrides = ["dataset.target='a b'; rm *", "hydra.run.dir=run"]
    folder, _, _ = trained(tmp_path, AWKWARD, ("<img src=x>", "나이"), overrides=overrides)
    page, tags = report_run(folder).read_text(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert not {"script", "img", "link", "src", "href"} & set(tags)
    assert all(text in html.unescape(page) for text in (*AWKWARD, "<img src=x>", "나이"))
    shown = html.unescape(re.search("<pre>(.*)</pre>", page)[1])
    assert shlex.split(shown) == ["train", overrides[0]]
    for name in ("predictions.csv", "confusion_matrix.csv"):
        assert not re.search("(^|,)=", (folder / name).read_text(), re.MULTILINE)


def test_control_characters_do_not_reach_the_terminal(tmp_path):
    folder, metrics, _ = trained(tmp_path, ("a\x1b[2Jb", "c"))
    assert "\x1b" not in screen(metrics | {"warnings": ["\x1b[31m"]}, folder)


def test_importance_finds_the_column_that_matters(tmp_path):
    folder, _, _ = trained(tmp_path, columns=("useful", "a", "b"))
    bars = re.findall(
        r'<td>(\w+)</td><td class="bar"><div class="(\w*)"', report_run(folder).read_text()
    )
    assert bars[0] == ("useful", "")
    assert dict(bars[1:]) == {"a": "unsure", "b": "unsure"}


def test_curves_match_scikit_learn(tmp_path):
    folder, metrics, _ = trained(tmp_path)
    scored = load_scored(folder, "test")
    roc, _, _, decision = class_figures(metrics, scored)
    false, true, _ = sk.roc_curve(scored.actual, scored.outputs[:, 1], drop_intermediate=False)
    assert np.allclose([roc.chart.series[-1].x, roc.chart.series[-1].y], [false, true])
    (_, alarms), (_, found) = sk.confusion_matrix(scored.actual, scored.outputs[:, 1] >= 0.3)
    benefit = (found - alarms * 0.3 / 0.7) / len(scored.actual)
    assert decision.numbers[2][:2] == ["0.3", f"{benefit:.3f}"]


@pytest.mark.parametrize("fate", ["is gone", "has changed"])
def test_a_report_without_its_source_leaves_those_panels_out(tmp_path, fate):
    folder, _, _ = trained(tmp_path)
    (tmp_path / "table.csv").unlink()
    if fate == "has changed":
        make_table(tmp_path / "table.csv", seed=1)
    page = report_run(folder).read_text()
    assert fate in page and "ROC curve" in page and "Permutation importance" not in page


@pytest.mark.parametrize("name", ["metrics.json", "history.csv", "test.npz", "model/weights.npz"])
def test_the_report_command_names_a_damaged_file(tmp_path, capsys, name):
    folder, _, _ = trained(tmp_path)
    assert command(["report", str(folder)]) == 0
    (folder / name).write_bytes((folder / name).read_bytes()[:40])
    assert command(["report", str(folder)]) == 2
    assert name in capsys.readouterr().err


def test_the_verdict_tells_a_useless_network_from_a_useful_one(tmp_path):
    table = make_table(tmp_path / "table.csv", classes=())
    for skill, expected in {
        0: ["not distinguishable", "worse"],
        1: ["better", "not distinguishable"],
    }.items():
        metrics, _ = make_run(tmp_path / str(skill), table, skill)
        assert [rival["verdict"] for rival in metrics["baselines"].values()] == expected
        assert ("beats the constant guess" in metrics["verdict"][1]) == bool(skill)


def test_overfitting_is_pointed_out(tmp_path):
    for columns in (2, 70):
        names = [f"x{i}" for i in range(columns)]
        table = make_table(tmp_path / f"{columns}.csv", rows=120, columns=names)
        metrics, _ = make_run(tmp_path / str(columns), table)
        assert any("overfitting" in text for text in metrics["warnings"]) == (columns == 70)


def painted(tmp_path, text):
    write_png(tmp_path / "text.png", [drawing.Drawing(60, 20, texts=[drawing.Text(30, 10, text)])])
    return np.asarray(Image.open(tmp_path / "text.png"))


@pytest.mark.filterwarnings("error")
def test_korean_is_drawn_with_a_font_that_has_it(tmp_path):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("this machine has no CJK font")
    assert not np.array_equal(painted(tmp_path, "정상"), painted(tmp_path, "당뇨"))  # not two boxes


@pytest.mark.filterwarnings("error")
def test_a_letter_that_no_font_has_raises_no_warning(tmp_path, caplog):
    assert painted(tmp_path, "a\U0010fffd\U00013000").std() > 0
    assert not caplog.records


@pytest.mark.parametrize("seed", range(30))
def test_a_chart_of_any_magnitude_stays_in_its_frame_with_distinct_ticks(seed):
    random = np.random.default_rng(seed)
    scale = 10.0 ** random.integers(-9, 13)
    y = scale * (random.choice([0, -3, 500]) + random.normal(size=20) * (seed % 5 > 0))
    y[3] = np.nan
    drawn = drawing.plot(drawing.Chart("x", "y", [drawing.Series("a", np.arange(20), y)]))
    points = np.concatenate([line.points for line in drawn.lines])
    assert (points >= 0).all() and (points <= [drawn.width, drawn.height]).all()
    ticks = [text.text for text in drawn.texts if text.anchor == "end"]
    assert 2 <= len(ticks) == len(set(ticks)) <= 7
