"""Rank runs on their validation rows, and say which differences are real."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tabtrain.errors import UserError, unknown
from tabtrain.evaluation.metrics import METRICS, metric_names, ranking_metric
from tabtrain.evaluation.significance import TIED, WORSE, Evidence, against_best, evidence
from tabtrain.runs import stored
from tabtrain.runs.finding import find_runs
from tabtrain.runs.folder import Record, open_run, read_record
from tabtrain.runs.settings import differences, setting_of

BEST = "best"
UNFINISHED = {"running": "still running, or killed", "interrupted": "stopped before its end"}
# What is kept of metrics.json. A thousand runs' confusion matrices would only fill memory.
KEPT = ("task", "target", "classes", "positive", "rows", "data", "validation", "test")


class Run(NamedTuple):
    path: Path
    record: Record
    metrics: dict[str, Any]
    metric: str
    evidence: Evidence

    @property
    def seed(self) -> int:
        return self.record.config["seed"]


class Skipped(NamedTuple):
    path: Path
    status: str
    reason: str


class Basis(NamedTuple):
    """What runs must share to be ranked together."""

    data: str
    target: tuple[str, str | None]
    split: tuple[str, int]


@dataclass(frozen=True)
class Row:
    """One setting, with a run for each seed, lowest seed first."""

    settings: dict[str, str]  # only those that differ within the ranking
    runs: list[Run]
    verdict: str
    p_value: float | None  # against the best, corrected

    def values(self, part: str, metric: str | None = None) -> list[float]:
        """Each seed's score, or nothing if one of them has none."""
        parts = [run.metrics[part] for run in self.runs]
        found = [scores and scores[metric or self.runs[0].metric]["value"] for scores in parts]
        return [] if None in found else found

    def mean(self, part: str, metric: str | None = None) -> float | None:
        values = self.values(part, metric)
        return statistics.fmean(values) if values else None

    def spread(self, part: str) -> float | None:
        """The standard deviation over seeds."""
        values = self.values(part)
        return statistics.stdev(values) if len(values) > 1 else None


@dataclass(frozen=True)
class Ranking:
    rows: list[Row]  # best first
    apart: str | None  # why it is not ranked with the rankings before it
    notes: list[str]

    @property
    def best(self) -> Run:
        return self.rows[0].runs[0]

    @property
    def winner(self) -> Path:
        return self.best.path

    @property
    def title(self) -> str:
        data, seed = self.best.metrics["data"], self.best.record.config["split"]["seed"]
        title = f"{data['name']}, predicting {self.best.metrics['target']}; {data['split']}"
        return f"{title}; split.seed={seed}" if seed else title


@dataclass(frozen=True)
class Comparison:
    rankings: list[Ranking]
    skipped: list[Skipped]

    @property
    def winners(self) -> list[Path]:
        return [ranking.winner for ranking in self.rankings]


def compare(folders: Iterable[Path], metric: str | None = None) -> Comparison:
    """Compare the runs at or below `folders`, by `metric` or else by log loss or RMSE."""
    if metric is not None and metric not in METRICS:
        raise unknown("metric", metric, METRICS)
    opened = [_open(path, metric) for path in find_runs(map(Path, folders))]
    runs = [run for run in opened if isinstance(run, Run)]
    if metric and runs and all(run.metric != metric for run in runs):
        task = runs[0].metrics["task"]
        choices = ", ".join(metric_names(task))
        raise UserError(f"A {task} run has no {metric}. Choose from: {choices}.")

    comparable: dict[Basis, list[Run]] = defaultdict(list)
    # In this order ties go to the earlier job, whichever worker happened to start first.
    for run in sorted(runs, key=lambda run: (run.record.job or 0, run.record.started)):
        record = run.record
        target = record.target_sha256, run.metrics["positive"]
        split = record.split_sha256, len(run.evidence.totals)
        comparable[Basis(record.source["sha256"], target, split)].append(run)
    bases = list(comparable)
    rankings = [_rank(comparable[b], _apart(b, bases[:i]), metric) for i, b in enumerate(bases)]
    return Comparison(rankings, [run for run in opened if isinstance(run, Skipped)])


def _open(path: Path, metric: str | None) -> Run | Skipped:
    try:
        record = open_run(path, stored.METRICS_FILE, stored.scored_file("validation"))
        metrics = stored.read_metrics(path)
        if metric is None or metric not in metric_names(metrics["task"]):
            metric = ranking_metric(metrics["task"])
        scored = stored.load_scored(path, "validation")
        found = evidence(scored, metric, stored.positive_in(metrics))
        if found is None:
            return Skipped(path, "unranked", f"its validation {metric} is undefined")
        # The record is not covered by a hash, so what is read from it later is tried here.
        _ = record.source["sha256"], int(record.config["seed"]), record.config["split"]["seed"]
        found = found._replace(late_gain=metrics["late_gain"])
        return Run(path, record, {key: metrics[key] for key in KEPT}, metric, found)
    except (UserError, OSError) as error:
        return _refused(path, str(error))
    except (KeyError, TypeError, ValueError):
        return Skipped(path, "damaged", "its run.json or metrics.json is incomplete")


def _refused(path: Path, message: str) -> Skipped:
    try:
        record = read_record(path)
    except UserError:
        return Skipped(path, "damaged", message)
    if record.status == "failed":
        return Skipped(path, "failed", record.error or "")
    if record.status == "finished":
        return Skipped(path, "damaged", message)
    return Skipped(path, "unfinished", UNFINISHED[record.status])


def _apart(basis: Basis, earlier: Sequence[Basis]) -> str | None:
    if any(other[:2] == basis[:2] for other in earlier):
        return "a different split"
    if any(other.data == basis.data for other in earlier):
        return "a different target"
    return "different data" if earlier else None


def _rank(runs: Sequence[Run], apart: str | None, asked: str | None) -> Ranking:
    by_setting: dict[frozenset[tuple[str, str]], dict[int, Run]] = defaultdict(dict)
    for run in runs:
        seeds = by_setting[frozenset(setting_of(run.record).items())]
        if run.seed not in seeds or run.record.started > seeds[run.seed].record.started:
            seeds[run.seed] = run
    ranked = [[seeds[seed] for seed in sorted(seeds)] for seeds in by_setting.values()]
    ranked.sort(key=lambda seeds: statistics.fmean(run.evidence.cost for run in seeds))
    verdicts = [(None, BEST), *against_best([[run.evidence for run in s] for s in ranked])]
    settings = differences([seeds[0].record for seeds in ranked])
    rows = [
        Row(differing, seeds, verdict, p_value)
        for differing, seeds, (p_value, verdict) in zip(settings, ranked, verdicts, strict=True)
    ]

    notes = []
    if len(rows) > 2 and (tied := sum(row.verdict == TIED for row in rows)):
        notes.append(
            f"The best of {len(rows):,} settings is probably flattered by the choice: {tied:,} "
            "more cannot be told apart from it, so luck had a part in its lead. Expect a little "
            "less of it on new rows than its validation score says."
        )
    if min(run.evidence.late_gain for run in ranked[0]) > 1:
        notes.append("The best was still improving when it stopped. Try more training.epochs.")
    if any(row.verdict == WORSE and len(row.runs) == 1 for row in rows):
        notes.append("One seed shows little of a setting's luck. Confirm with seed=0,1,2.")
    if repeats := len(runs) - sum(len(row.runs) for row in rows):
        notes.append(f"Runs left out for repeating a later run's settings and seed: {repeats:,}.")
    if asked and asked != runs[0].metric:
        notes.append(f"These runs have no {asked}, so {runs[0].metric} ranks them.")
    return Ranking(rows, apart, notes)
