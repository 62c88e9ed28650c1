"""Optuna's ask and tell over a space from the config.

The study lives in memory. Its proposals follow from its seed and the scores told so far, so a
resumed search proposes the same trials again and finds them finished.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import optuna

from tabtrain.config.text import as_typed
from tabtrain.errors import UserError
from tabtrain.sweeps.composing import Composed, Composer
from tabtrain.sweeps.worker import Outcome

distributions = optuna.distributions


class Search:
    def __init__(self, composer: Composer, base: Composed) -> None:
        self._composer, self._base, self._config = composer, base, base.search
        self.trials = base.search.trials
        fixed = {override.key for override in base.overrides}  # the command line wins
        self._space = {key: it for key, it in (base.search.space or {}).items() if key not in fixed}
        if not self._space:
            raise UserError("The command line fixes every setting in search.space. Free one.")

    def corners(self) -> Iterator[Composed]:
        """Each choice and each end of a range, so that a bad one is refused before any trains."""
        for key, it in self._space.items():
            for value in it.choices or (it.low, it.high):
                yield self._trial({key: value})

    def run(self, launch: Callable[[Sequence[Composed]], Sequence[Outcome]]) -> None:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        config, started = self._config, time.monotonic()
        sampler = optuna.samplers.TPESampler(seed=config.seed, constant_liar=True)
        study = optuna.create_study(direction="minimize", sampler=sampler)
        space = {key: self._distribution(key) for key in self._space}
        for done in range(0, config.trials, config.batch):
            trials = [study.ask(space) for _ in range(min(config.batch, config.trials - done))]
            outcomes = launch([self._trial(self._values(trial.params)) for trial in trials])
            for trial, outcome in zip(trials, outcomes, strict=True):
                # A failure counts as the worst score, so that the sampler moves away from it.
                study.tell(trial, float("inf") if outcome.score is None else outcome.score)
            if config.time_limit and time.monotonic() - started > config.time_limit:
                return

    def _distribution(self, key: str) -> Any:
        it = self._space[key]
        if it.choices:  # by position, since Optuna cannot hold a list as a choice
            return distributions.CategoricalDistribution(range(len(it.choices)))
        assert it.low is not None and it.high is not None
        group, _, name = key.partition(".")
        if isinstance(getattr(getattr(self._trial({key: it.low}).experiment, group), name), int):
            return distributions.IntDistribution(int(it.low), int(it.high), log=it.log)
        return distributions.FloatDistribution(it.low, it.high, log=it.log)

    def _values(self, proposed: dict[str, Any]) -> dict[str, Any]:
        values = {}
        for key, value in proposed.items():
            if choices := self._space[key].choices:
                value = choices[value]
            elif isinstance(value, float):
                value = float(f"{value:.3g}")  # short enough to read and retype
            values[key] = value
        return values

    def _trial(self, values: dict[str, Any]) -> Composed:
        """The overrides leave out the search, so that they reproduce the trial as a single run."""
        kept = [o for o in self._base.overrides if o.key.split(".")[0] != "search"]
        texts = [f"{key}={as_typed(value)}" for key, value in values.items()]
        return self._composer.compose([*kept, *self._composer.read(texts)])
