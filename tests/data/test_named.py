import hashlib
import http.server
import threading

import numpy as np
import pytest
import yaml
from omegaconf import OmegaConf

from tabtrain.cli import init
from tabtrain.config.dataset import DatasetConfig, SplitConfig
from tabtrain.config.parsing import parse
from tabtrain.data.dataset import load_dataset, locate
from tabtrain.data.split import split_dataset
from tabtrain.errors import UserError
from tabtrain.files import BUNDLED


def named(name):
    text = (BUNDLED / "conf" / "dataset" / f"{name}.yaml").read_text("utf-8")
    return parse(DatasetConfig, yaml.safe_load(text))


@pytest.mark.parametrize(
    ("name", "rows", "features", "positive", "positives"),
    [
        ("heart", 303, 13, "disease", 139),
        ("sonar", 208, 60, "mine", 111),
        ("toy", 6, 2, "1", 3),
        ("heart_kaggle", 303, 13, "disease", 303 - 165),
        ("cardio", 70_000, 11, "disease", 34_979),
        ("diabetes", 759, 8, "diabetic", 759 - 496),
    ],
)
def test_named_data_sets(name, rows, features, positive, positives, request, monkeypatch):
    config = named(name)
    if config.url:
        monkeypatch.setenv(
            "TABTRAIN_DATA_DIR", str(request.getfixturevalue("shared_folder") / "data")
        )
    dataset = load_dataset(config)
    assert (dataset.rows_read, len(dataset.features)) == (rows, features)
    assert dataset.target.positive == positive
    assert np.sum(dataset.y == dataset.target.positive_index) == positives
    assert set(dataset.help) == set(dataset.features)
    assert len(split_dataset(dataset, SplitConfig("none")).train) == rows


def test_a_namesake_with_other_contents_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "heart.csv").write_text("age,target\n1,0\n")
    assert locate(named("heart")) == BUNDLED / "data" / "heart.csv"
    with pytest.raises(UserError, match="does not exist"):
        locate(DatasetConfig(path="sonar.csv"))


def test_a_download_is_kept_only_when_whole(tmp_path, monkeypatch):
    body, sent = b"x,y\n" + b"1,a\n2,b\n" * 500, []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append([body[:100], body.upper(), body][len(sent)])
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(sent[-1])

    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/remote.csv"
        config = DatasetConfig(path="mine.csv", url=url, sha256=hashlib.sha256(body).hexdigest())
        for _ in ("cut short", "other contents"):
            with pytest.raises(UserError, match=r"save it as .*mine\.csv"):
                locate(config)
            assert not list(tmp_path.iterdir())
        assert locate(config).read_bytes() == locate(config).read_bytes() == body
        server.shutdown()
    assert len(sent) == 3


def test_init_writes_a_config_that_loads(people, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    target = 'no: "${oc.env:HOME}" \\${x} #1'
    frame = people(300).rename(columns={"outcome": target, "age": "[bold]010"})
    frame.assign(copy=frame[target]).to_csv("heart.csv")
    arguments = ["heart.csv", "--target", target, "dataset.labels={no:010,yes:a b}"]
    init.main(arguments)
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("[bold]010", "row counter", "train dataset=my_heart"))

    path = tmp_path / "conf" / "dataset" / "my_heart.yaml"
    config = parse(DatasetConfig, OmegaConf.to_container(OmegaConf.load(path), resolve=True))
    dataset = load_dataset(config)
    assert (dataset.target.name, dataset.target.classes) == (target, ("010", "a b"))
    assert list(dataset.features) == ["[bold]010", "income", "town"]
    path.write_text("mine")
    with pytest.raises(UserError, match="exists"):
        init.main(arguments)
    assert path.read_text() == "mine"
