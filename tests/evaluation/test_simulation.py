"""A quick, seeded version of benchmarks/coverage_simulation.py."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest

from tabtrain.evaluation.significance import (
    BETTER,
    TIED,
    WORSE,
    against_best,
    evidence,
    judge,
    late_gain,
)

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "coverage_simulation.py"
spec = importlib.util.spec_from_file_location("coverage_simulation", SCRIPT)
simulation = importlib.util.module_from_spec(spec)
spec.loader.exec_module(simulation)


@pytest.mark.parametrize(("units", "most_copies"), [(60, 1), (1_000, 1), (200, 6)])
@pytest.mark.parametrize(
    ("world", "names"),
    [("good classifier", ["accuracy", "roc_auc", "log_loss"]), ("normal errors", ["rmse"])],
)
def test_intervals_cover_the_truth(world, names, units, most_copies):
    covered = simulation.fixed_model_coverage(world, units, 800, most_copies)
    assert all(0.92 <= covered[name] <= 0.98 for name in names), covered


def test_a_sample_without_a_mistake_does_not_promise_a_perfect_model():
    covered = simulation.fixed_model_coverage("nearly perfect", 60, 400)
    assert min(covered["log_loss"], covered["brier"]) >= 0.92, covered


@pytest.mark.parametrize("target", [simulation.BINARY, simulation.REGRESSION])
@pytest.mark.parametrize(("settings", "seeds"), [(2, 1), (5, 2)])
def test_equal_settings_are_rarely_called_worse_and_a_weak_one_is(target, settings, seeds):
    rates = simulation.verdict_rates(target, 240, settings, seeds, trials=100)
    assert rates["any equal called worse"] <= 0.05
    assert rates["weaker caught"] >= 0.9


def run(confidence, metric="log_loss", flipped=False):
    actual, logits = simulation.WORLDS["good classifier"][1](np.random.default_rng(0), 240)
    scored = simulation.as_scored(simulation.BINARY, actual, confidence * logits * (-1) ** flipped)
    return evidence(scored, metric, 1)


def test_a_wildly_overconfident_and_erratic_setting_is_worse():
    ranked = [[run(1), run(1.1)], [run(0.9), run(1.2)], [run(8), run(400)]]
    assert [verdict for _, verdict in against_best(ranked)] == [TIED, WORSE]


def test_the_lead_of_a_network_that_was_still_improving_counts_for_less():
    score = {"low": 0.4, "high": 0.4 + 2 * 1.96 * 0.02}
    settled, falling = np.array([0.9, 0.5, 0.4, 0.45]), np.array([0.9, 0.8, 0.6, 0.4])
    assert late_gain(settled, score) == 0
    assert late_gain(falling, score) == pytest.approx(10, rel=1e-3)
    rival = run(1)._replace(cost=run(1).cost * 1.25)
    assert (judge(run(1), rival), judge(run(1)._replace(late_gain=10), rival)) == (BETTER, TIED)


def test_more_settings_make_the_test_stricter():
    (alone, _), (among_many, _) = (against_best([[run(1)]] * n + [[run(0.1)]])[-1] for n in (1, 9))
    assert among_many == pytest.approx(alone * 45)


@pytest.mark.parametrize("metric", ["log_loss", "accuracy", "roc_auc"])
def test_verdicts_know_which_way_is_up(metric):
    good, bad = run(1, metric), run(1, metric, flipped=True)
    assert (judge(good, bad), judge(bad, good), judge(good, good)) == (BETTER, WORSE, TIED)
