"""The command line to jobs. Nothing here trains."""

import random
import string
import sys

import pytest
import yaml
from omegaconf import OmegaConf

from tabtrain.cli.main import run
from tabtrain.config.experiment import Experiment
from tabtrain.config.parsing import parse
from tabtrain.errors import UserError
from tabtrain.sweeps.composing import Composer, job_name, output_folder


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def one(*arguments):
    (composed,) = Composer().grid(arguments, multirun=False)
    return composed.experiment


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(
    "arguments",
    [
        ["experiment=heart_tutorial", "model.hidden=[3,4]", "optimizer.learning_rate=1e-2"],
        ["model.dropout=0.2", "experiment=cardio_tutorial", "model=mlp_24_10", "split=kfold"],
        ["dataset.ignore=[age,sex]", "optimizer={name:sgd,momentum:0.5}", "seed=${split.seed}"],
        ["split.seed=7", "seed=${split.seed}", "dataset.positive='no disease'"],
    ],
)
def test_values_are_set_as_hydra_would_set_them(arguments):
    by_hydra = Composer().load(arguments)
    expected = {key: by_hydra[key] for key in by_hydra if key != "hydra"}
    expected = OmegaConf.to_container(OmegaConf.create(expected), resolve=True)
    assert one(*arguments) == parse(Experiment, expected)


def test_the_command_line_wins_over_an_experiment():
    experiment = one("training.epochs=3", "model=mlp_64_32", "+experiment=heart_tutorial")
    assert (experiment.training.epochs, experiment.model.hidden) == (3, (64, 32))
    assert experiment.training.batch_size == 40


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("model=mlp_25_51", "Did you mean 'mlp_25_15'"),
        ("modle=mlp", "Did you mean 'model'"),
        ("model.hiden=[3]", "Did you mean 'model.hidden'"),
        ("epochs=5", "Did you mean 'training.epochs'"),
        ("training.lr=0.1", "Did you mean 'optimizer.learning_rate'"),
        ("--epochs 5", "training.epochs=50"),
        ("model.activation=rleu", "Did you mean 'relu'"),
        ("dataset.target=taget", "Did you mean 'target'"),
        ("model.hidden=[0]", "from 1 to"),
        ("optimizer.learning_rate=-1", "above 0"),
        ("optimizer.learning_rate=nan", "above 0"),
        ("seed=1.5", "whole number"),
        ("loss=huber", "binary_crossentropy"),
        ("training.class_weights={sick:2}", "Unknown class"),
        ("optimizer.momentum=0.9", "needs optimizer=sgd"),
        ("split=kfold split.test_size=0.3", "no effect"),
        ("search.trials=3", "search=mlp"),
        ("seed=0,1", "Add -m"),
        ("heart", "key=value"),
        ("model.hidden=[1,", "Cannot read"),
        ("model.hidden=[16000,16000]", "limits"),
        ("-m seed=range(100000000)", "limit"),
        ("-m seed=range(200) split.seed=range(200)", "limit"),
        ("-m seed=0,1 dataset.target=target,taget", "taget"),
        ("-m hydra.run.dir=here", "hydra.sweep.dir"),
        ("hydra.job.chdir=true", "no effect"),
        ("seed=${nothing}", "nothing"),
        ("--config-dir nowhere", "does not exist"),
    ],
)
def test_bad_config_is_refused_with_its_fix(arguments, words, capsys, tmp_path):
    assert run(["train", *arguments.split()]) == 2
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("argument", ["my rows.csv", "dataset=my rows.csv"])
def test_a_file_in_the_wrong_place_is_shown_the_right_one(argument, capsys, tmp_path):
    write(tmp_path / "my rows.csv", "a,b\n")
    assert run(["train", argument]) == 2
    assert "dataset=table dataset.path='my rows.csv'" in capsys.readouterr().err


def test_a_refusal_comes_before_tensorflow_is_imported(cli):
    script = (
        "import sys; from tabtrain.cli.main import run; "
        "print(run(['train', 'loss=mae']), 'tensorflow' in sys.modules)"
    )
    assert cli(sys.executable, "-c", script).stdout == "2 False\n"


def test_a_setting_that_one_job_uses_is_accepted():
    grid = Composer().grid(["optimizer=adam,sgd", "optimizer.momentum=0.9"], multirun=True)
    assert [composed.experiment.optimizer.name for composed in grid] == ["adam", "sgd"]


@pytest.mark.parametrize(
    "name",
    [
        "C6H6(GT)",
        "당뇨여부",
        "my data [v2].csv",
        "a#b>c=d~e",
        "010",
        "1.50",
        "true",
        "it's",
        "[0-5)",
    ],
)
def test_text_is_taken_as_typed(name):
    dataset = one(
        "dataset=table",
        f"dataset.path={name}",
        f"dataset.target={name}",
        f"dataset.ignore=[{name}, x]",
        f"dataset.labels={{{name}:no,2:{name}}}",
    ).dataset
    assert (dataset.path, dataset.target, dataset.ignore) == (name, name, (name, "x"))
    assert dataset.labels == {name: "no", "2": name}


def test_commas_sweep_only_with_multirun_and_outside_brackets():
    assert one("dataset.target=a,b").dataset.target == "a,b"
    arguments = ["dataset.target=a (x, y),'b,c'", "dataset.ignore=[p,q],[]"]
    datasets = [c.experiment.dataset for c in Composer().grid(arguments, multirun=True)]
    assert [(d.target, d.ignore) for d in datasets] == [
        (target, ignore) for target in ("a (x, y)", "b,c") for ignore in (("p", "q"), ())
    ]


def test_any_override_gives_jobs_or_a_user_error():
    rng, composer = random.Random(0), Composer()
    keys = [
        "dataset.target",
        "dataset.labels",
        "dataset.features",
        "dataset.columns.a.help",
        "seed",
    ]
    keys += ["model.hidden", "training.class_weights", "dataset", "+x", "~seed", "", "a.b.c.d"]
    pieces = [*string.punctuation, *"a1 é당\t\n\0", "${", "null", "range(", "glob(", "[]", "1e999"]
    accepted = 0
    for _ in range(1500):
        argument = f"{rng.choice(keys)}={''.join(rng.choices(pieces, k=rng.randrange(6)))}"
        try:
            accepted += bool(composer.grid([argument], multirun=rng.random() < 0.5))
        except UserError as error:
            assert len(str(error)) < 600, argument
    assert accepted > 200


def test_a_users_conf_adds_to_the_bundled_one_and_keeps_its_text(tmp_path):
    write(
        tmp_path / "conf/dataset/heart.yaml",
        "path: mine.csv\ntarget: 12:30\npositive: no\nignore: [010, 1.50]\nlabels: {on: off}\n",
    )
    write(tmp_path / "more/model/tiny.yaml", "hidden: [2]\ndropout: 1e-1\nbagging: yes\n")
    (composed,) = Composer(["more"]).grid(["model=tiny"], multirun=False)
    dataset, model = composed.experiment.dataset, composed.experiment.model
    assert (dataset.path, dataset.target, dataset.positive) == ("mine.csv", "12:30", "no")
    assert (dataset.ignore, dataset.labels) == (("010", "1.50"), {"on": "off"})
    assert (model.hidden, model.dropout, model.bagging) == ((2,), 0.1, True)


@pytest.mark.parametrize("text", ["hidden: [2", "hidden: [2]\nhidden: [3]", "- 1", "just words"])
def test_broken_yaml_is_refused(text, tmp_path):
    write(tmp_path / "conf/model/mine.yaml", text)
    with pytest.raises(UserError):
        one("model=mine")


def test_an_experiment_can_declare_its_sweep(tmp_path):
    write(
        tmp_path / "conf/experiment/grid.yaml",
        "# @package _global_\nhydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n"
        "      seed: range(3)\n      model: mlp,logistic\n",
    )
    assert Composer().grid(["experiment=grid"], multirun=False)[0].is_sweep
    assert len(Composer().grid(["experiment=grid", "seed=5"], multirun=True)) == 2


def test_folder_names():
    (composed,) = Composer().grid([], multirun=False)
    assert len({output_folder(composed, "hydra.run.dir") for _ in range(5)}) == 5
    subdir = "hydra.sweep.subdir=${hydra.job.num}_${hydra.job.override_dirname}"
    assert job_name(Composer().grid(["seed=4,5", subdir], multirun=True)[1], 1, []) == "1_seed=5"


def test_help_lists_the_real_choices_and_cfg_shows_the_job(cli, tmp_path):
    write(tmp_path / "conf/model/mine.yaml", "hidden: [2]\n")
    shown = cli("train", "--help", cwd=tmp_path).stdout
    assert "mine, mlp, mlp_24_10" in shown
    assert "train dataset=heart model=mlp_25_15" in shown
    config = cli("train", "model=mine", "--cfg", "job", "seed=2", cwd=tmp_path).stdout
    assert parse(Experiment, yaml.safe_load(config)) == one("model=mine", "seed=2")
