"""Do the 95% intervals cover the truth, and does `compare` keep its error rate? By simulation.

    python benchmarks/coverage_simulation.py [test] [groups] [validation] [verdicts]

The truth is a model's score on a population so large that its own error does not matter.
"""

import argparse
from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import expit

from tabtrain.data.target import Target
from tabtrain.evaluation.metrics import ranking_metric
from tabtrain.evaluation.scores import Scored, score
from tabtrain.evaluation.significance import WORSE, against_best, evidence

BINARY = Target("y", "binary", ("no", "yes"), "yes")
REGRESSION = Target("y", "regression")
POPULATION = 400_000
FOLDS = 5
Random = np.random.Generator
# A world draws so many rows, and returns their true values and a fixed model's logits or values.
World = Callable[[Random, int], tuple[np.ndarray, np.ndarray]]


def classifier(signal: float, shift: float = 0, confidence: float = 1) -> tuple[Target, World]:
    def draw(random: Random, rows: int) -> tuple[np.ndarray, np.ndarray]:
        logits = signal * random.normal(size=rows) + shift
        return (random.random(rows) < expit(logits)).astype(int), confidence * logits

    return BINARY, draw


def regressor(noise: Callable[[Random, int], np.ndarray]) -> tuple[Target, World]:
    def draw(random: Random, rows: int) -> tuple[np.ndarray, np.ndarray]:
        values = 2 * random.normal(size=rows)
        return values + noise(random, rows), values

    return REGRESSION, draw


WORLDS = {
    "weak classifier": classifier(0.8),
    "good classifier": classifier(2.3),
    "very good classifier": classifier(4.5),
    "nearly perfect": classifier(40),
    "overconfident": classifier(2.3, confidence=2.5),
    "one case in six": classifier(1.8, shift=-2.4),
    "normal errors": regressor(lambda random, rows: random.normal(size=rows)),
    "Laplace errors": regressor(lambda random, rows: random.laplace(size=rows)),
    "t(5) errors": regressor(lambda random, rows: random.standard_t(5, size=rows)),
}


def as_scored(target: Target, actual: np.ndarray, raw: np.ndarray, groups=None) -> Scored:
    rows = np.arange(len(actual))
    groups = rows if groups is None else groups
    if target is REGRESSION:
        return Scored(rows, actual, raw, raw, groups)
    return Scored(rows, actual, expit(np.column_stack([-raw, raw])), (raw >= 0).astype(int), groups)


def coverage(trials: Iterable[tuple[dict, dict]]) -> dict[str, float]:
    """For each metric, how often a trial's interval held its truth, where there was an interval."""
    hits: dict[str, list[bool]] = {}
    for scores, truth in trials:
        for name, own in scores.items():
            if own["low"] is not None:
                hits.setdefault(name, []).append(own["low"] <= truth[name]["value"] <= own["high"])
    return {name: float(np.mean(held)) for name, held in hits.items()}


def fixed_model_coverage(world: str, units: int, trials: int, most_copies: int = 1) -> dict:
    """Test intervals. With `most_copies`, each unit is a group of up to so many equal rows."""
    (target, draw), random = WORLDS[world], np.random.default_rng(0)
    truth = score(as_scored(target, *draw(random, POPULATION)), target)

    def trial() -> tuple[dict, dict]:
        actual, raw = draw(random, units)
        groups = np.repeat(np.arange(units), random.integers(1, most_copies + 1, units))
        return score(as_scored(target, actual[groups], raw[groups], groups), target), truth

    return coverage(trial() for _ in range(trials))


def table(random: Random, target: Target, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Every column matters as much as any other."""
    x = random.normal(size=(rows, columns))
    signal = 2.3 * x.sum(axis=1) / np.sqrt(columns)
    if target is REGRESSION:
        return x, signal + random.normal(size=rows)
    return x, (random.random(rows) < expit(signal)).astype(int)


def fit(target: Target, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The weights of ridge or logistic regression, by Newton's method."""
    weights = np.zeros(x.shape[1])
    for _ in range(1 if target is REGRESSION else 6):
        guess = x @ weights if target is REGRESSION else expit(x @ weights)
        slope = np.ones(len(y)) if target is REGRESSION else guess * (1 - guess)
        curvature = (x.T * slope) @ x + np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - guess) - weights)
    return weights


def cross_validate(target: Target, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    raw, fold = np.empty(len(y)), np.arange(len(y)) % FOLDS
    for held in (fold == part for part in range(FOLDS)):
        raw[held] = x[held] @ fit(target, x[~held], y[~held])
    return raw


def validation_coverage(target: Target, rows: int, trials: int) -> dict:
    """Cross-validated intervals, against the true score of the model fitted on all the rows."""
    random = np.random.default_rng(0)
    unseen_x, unseen_y = table(random, target, 50 * rows + 5_000, 10)

    def trial() -> tuple[dict, dict]:
        x, y = table(random, target, rows, 10)
        truth = score(as_scored(target, unseen_y, unseen_x @ fit(target, x, y)), target)
        return score(as_scored(target, y, cross_validate(target, x, y)), target), truth

    return coverage(trial() for _ in range(trials))


def verdict_rates(target: Target, rows: int, settings: int, seeds: int, trials: int) -> dict:
    """Equally good settings each miss a different column; a weaker one sees only one column.

    A seed adds noise to the weights.
    """
    random, metric = np.random.default_rng(0), ranking_metric(target.task)
    columns = max(settings, 10)
    false_alarms = caught = 0
    for _ in range(trials):
        x, y = table(random, target, rows, columns)
        seen = [np.delete(x, i, axis=1) for i in range(settings)] + [x[:, :1]]
        runs = []
        for inputs in seen:
            raw, width = cross_validate(target, inputs, y), inputs.shape[1]
            noise = [inputs @ random.normal(0, rows**-0.5, width) for _ in range(seeds)]
            runs.append([evidence(as_scored(target, y, raw + n), metric, 1) for n in noise])
        weaker = runs[-1]
        runs.sort(key=lambda seeds: np.mean([seed.cost for seed in seeds]))
        verdicts = against_best(runs)
        worse = [s for s, (_, v) in zip(runs[1:], verdicts, strict=True) if v == WORSE]
        caught += any(setting is weaker for setting in worse)
        false_alarms += any(setting is not weaker for setting in worse)
    return {"any equal called worse": false_alarms / trials, "weaker caught": caught / trials}


def show(title: str, shares: dict[str, float]) -> None:
    figures = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
    print(f"{title}: {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["test", "groups", "validation", "verdicts"])
    parser.add_argument("--trials", type=int, default=2_000)
    options = parser.parse_args()
    studies, trials = options.studies, options.trials
    for rows in (60, 1_000):
        for world in WORLDS if "test" in studies else ():
            show(f"test, {rows} rows, {world}", fixed_model_coverage(world, rows, trials))
        for world in ("good classifier", "normal errors") if "groups" in studies else ():
            show(f"test, {rows} groups, {world}", fixed_model_coverage(world, rows, trials, 6))
    for target in (BINARY, REGRESSION):
        for rows in (60, 240, 1_000) if "validation" in studies else ():
            show(f"validation, {rows} rows", validation_coverage(target, rows, trials // 4))
        for shape in ((240, 2, 1), (240, 10, 1), (240, 10, 3), (1_000, 2, 1), (1_000, 10, 3)):
            if "verdicts" in studies:
                title = "{}, {} rows, {} equal settings, {} seeds".format(target.task, *shape)
                show(title, verdict_rates(target, *shape, trials // 4))


if __name__ == "__main__":
    main()
