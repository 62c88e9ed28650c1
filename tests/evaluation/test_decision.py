import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn import metrics as sk

from tabtrain.config.evaluation import EvaluationConfig
from tabtrain.data.target import Target
from tabtrain.errors import UserError
from tabtrain.evaluation.decision import check_evaluation, choose_decision

BINARY = Target("y", "binary", ("no", "yes"), "yes")
MULTICLASS = Target("y", "multiclass", ("a", "b", "c"))
CALIBRATED = EvaluationConfig(calibration="temperature")


def sample(rows):
    random = np.random.default_rng(0)
    logits = random.normal(-1, 2, rows)
    return logits[:, None], (random.random(rows) < expit(logits)).astype(int), np.arange(rows) % 5


def test_temperature_undoes_overconfidence():
    raw, actual, parts = sample(5_000)
    decision = choose_decision(3 * raw, actual, parts, BINARY, CALIBRATED)
    assert decision.temperature == pytest.approx(3, rel=0.07)
    assert decision.outputs[:, 1] == pytest.approx(expit(raw[:, 0]), abs=0.03)


def test_temperature_undoes_underconfidence_among_many_classes():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (5_000, 3))
    actual = random.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    decision = choose_decision(logits / 2, actual, np.arange(5_000) % 5, MULTICLASS, CALIBRATED)
    assert decision.temperature == pytest.approx(0.5, rel=0.07)
    assert decision.threshold is None


def test_a_few_separated_rows_give_no_wild_temperature():
    actual = np.arange(10) % 2
    decision = choose_decision(4.0 * actual[:, None] - 2, actual, actual, BINARY, CALIBRATED)
    assert 0.5 < decision.temperature < 1


@pytest.mark.parametrize(
    ("rule", "merit"), [("f1", sk.f1_score), ("youden", sk.balanced_accuracy_score)]
)
def test_a_rule_finds_the_best_threshold(rule, merit):
    raw, actual, parts = sample(80)
    chances = expit(raw[:, 0])
    threshold = choose_decision(raw, actual, parts, BINARY, EvaluationConfig(rule)).threshold
    best = max(merit(actual, chances >= other) for other in chances)
    assert merit(actual, chances >= threshold) == pytest.approx(best)


def test_the_sensitivity_rule_takes_the_highest_threshold_that_reaches_it():
    raw, actual, parts = sample(300)
    first_is_positive = Target("y", "binary", ("ill", "well"), "ill")
    config = EvaluationConfig("sensitivity", sensitivity=0.95)
    threshold = choose_decision(raw, 1 - actual, parts, first_is_positive, config).threshold
    found = expit(raw[actual == 1, 0]) >= threshold
    assert (found.sum() - 1) / len(found) < 0.95 <= found.mean()


def test_a_row_does_not_choose_what_scores_it():
    raw, actual, parts = sample(200)
    config = EvaluationConfig("youden", calibration="temperature")
    honest = choose_decision(raw, actual, parts, BINARY, config)
    flipped = choose_decision(raw, np.where(parts == 0, 1 - actual, actual), parts, BINARY, config)
    assert flipped.temperature > honest.temperature
    assert np.array_equal(flipped.outputs[parts == 0], honest.outputs[parts == 0])
    assert np.array_equal(flipped.predicted[parts == 0], honest.predicted[parts == 0])


def test_settings_that_do_not_fit_the_task_are_refused():
    with pytest.raises(UserError, match="two classes"):
        check_evaluation(EvaluationConfig(threshold=0.3), MULTICLASS)
    with pytest.raises(UserError, match="regression"):
        check_evaluation(CALIBRATED, Target("y", "regression"))
