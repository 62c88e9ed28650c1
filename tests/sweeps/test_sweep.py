"""Sweeps through the installed command."""

import json
import os
import shlex
import signal
import sys

import psutil
import pytest
from processes import is_alive, start, statuses, wait_until

QUICK = ["model=mlp_25_15", "training.epochs=15"]
SLOW = ["model=mlp_25_15", "training=fixed", "training.epochs=4000"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's process tree")


def record(run):
    return json.loads((run / "run.json").read_text())


def runs(sweep):
    return sorted(path.parent for path in sweep.glob("*/run.json"))


def results(run):
    return [
        (run / name).read_bytes() for name in ("metrics.json", "predictions.csv", "history.csv")
    ]


def test_a_sweep_matches_single_runs_survives_failure_and_resumes(cli, tmp_path):
    sweep = tmp_path / "my sweep"
    grid = [*QUICK, "optimizer.learning_rate=1e30,0.01", "-m", "model.dropout=0.1,0.4", "seed=0,1"]
    result = cli("train", *grid, f"hydra.sweep.dir={sweep}")
    assert result.returncode == 1
    assert "4 of 8 jobs failed" in result.stderr
    assert statuses(sweep) == ["failed"] * 4 + ["finished"] * 4
    failed, last = runs(sweep)[0], runs(sweep)[-1]
    assert "learning rate" in record(failed)["error"]
    assert not (failed / "model.keras").exists()

    (winner,) = [run for run in runs(sweep) if (run / "report.html").exists()]
    assert winner.name in result.stdout.replace("\n", "")
    assert (sweep / "summary.csv").exists() and (sweep / "summary.html").exists()

    alone = tmp_path / "alone"
    single = cli(
        "train", *record(last)["overrides"], f"hydra.run.dir={alone}", env={"TABTRAIN_CORES": "1"}
    )
    assert single.returncode == 0, single.stderr
    assert results(alone) == results(last)

    before = {run: record(run) for run in runs(sweep)[4:]}
    wider = [*QUICK, "optimizer.learning_rate=0.01", "model.dropout=0.1,0.4", "seed=0,1,2"]
    result = cli("train", "-m", *wider, f"hydra.sweep.dir={sweep}")
    assert "6 jobs finished, 4 of them reused" in result.stdout
    assert {run: record(run) for run in before} == before


def test_changed_data_is_not_reused_and_overwrites_nothing(cli, people, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(people.read_text())
    command = [
        "train",
        "-m",
        "dataset=table",
        "dataset.path=table.csv",
        *QUICK,
        "hydra.sweep.dir=s",
    ]
    assert cli(*command, cwd=tmp_path).returncode == 0
    (first,) = runs(tmp_path / "s")
    before = record(first)
    table.write_text(people.read_text().replace("Oslo", "Bern"))
    assert "reused" not in cli(*command, cwd=tmp_path).stdout
    assert len(runs(tmp_path / "s")) == 2
    assert record(first) == before


@linux_only
def test_a_killed_worker_fails_its_job_alone(environment, tmp_path):
    sweep = start(environment, tmp_path, "train", "-m", *SLOW, "seed=0,1,2", "hydra.sweep.dir=s")
    wait_until(lambda: "running" in statuses(tmp_path), sweep)
    children = psutil.Process(sweep.pid).children(recursive=True)
    next(child for child in children if child.ppid() != sweep.pid).kill()
    output = sweep.communicate()[0]
    assert sweep.returncode == 1
    assert "killed" in output
    assert sorted(statuses(tmp_path)) == ["failed", "finished", "finished"]


@linux_only
@pytest.mark.parametrize("stop", ["ctrl-c", "kill -9"])
def test_a_stopped_sweep_leaves_no_worker_and_resumes(stop, cli, environment, tmp_path):
    command = ["train", "-m", *SLOW, "training.epochs=1000", "seed=range(6)", "hydra.sweep.dir=s"]
    sweep = start(environment, tmp_path, *command)
    wait_until(lambda: {"finished", "running"} <= set(statuses(tmp_path)), sweep)
    family = psutil.Process(sweep.pid).children(recursive=True)
    if stop == "ctrl-c":
        os.killpg(sweep.pid, signal.SIGINT)
    else:
        sweep.kill()
    output = sweep.communicate()[0]
    wait_until(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in output
    if stop == "ctrl-c":
        assert "running" not in statuses(tmp_path)
        command = shlex.split(next(line for line in output.splitlines() if "train -m" in line))
    done = statuses(tmp_path).count("finished")
    assert f"6 jobs finished, {done} of them reused" in cli(*command, cwd=tmp_path).stdout
    assert statuses(tmp_path) == ["finished"] * 6


def test_a_search_repeats_from_its_seed_and_resumes(cli, tmp_path):
    space = tmp_path / "conf/search/mine.yaml"
    space.parent.mkdir(parents=True)
    space.write_text(
        "space:\n  optimizer.learning_rate: {low: 1e-4, high: 1e-1, log: true}\n"
        "  training.patience: {low: 2, high: 9}\n  dataset.scaling: {choices: [robust, none]}\n"
        "  training.epochs: {low: 1, high: 3}\n"
    )

    def search(folder, trials, cores):
        arguments = [*QUICK, "search=mine", f"search.trials={trials}", f"hydra.sweep.dir={folder}"]
        result = cli("train", "-m", *arguments, cwd=tmp_path, env={"TABTRAIN_CORES": cores})
        assert result.returncode == 0, result.stderr
        return result.stdout, [record(run)["config"] for run in runs(tmp_path / folder)]

    _, whole = search("whole", 16, "2")  # past the sampler's ten random trials
    search("resumed", 8, "1")
    output, resumed = search("resumed", 16, "1")
    assert "8 of them reused" in output
    assert resumed == whole
    assert len({config["optimizer"]["learning_rate"] for config in whole}) > 10
    assert {config["training"]["epochs"] for config in whole} == {15}  # the command line wins


def test_submitit_runs_the_jobs_and_compare_reads_them(cli, binary_run, tmp_path):
    pytest.importorskip("submitit", reason="needs the slurm extra")
    arguments = [
        "model=mlp_25_15",
        "seed=0,1",
        "hydra/launcher=submitit_local",
        "hydra.sweep.dir=s",
    ]
    result = cli("train", "-m", *arguments, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert results(runs(tmp_path / "s")[0]) == results(binary_run)
    assert "Winner" in cli("tabtrain", "compare", "s", cwd=tmp_path).stdout
