"""Choose epochs so that no scored row has a say in the epoch that scores it."""

import numpy as np


class Stopping:
    """Early stopping, run once per validation part on the other parts, and once on them all.

    Chooser `p` picks the epoch that scores part `p`. The last chooser picks the model's epoch.
    """

    def __init__(self, parts: int, patience: int | None) -> None:
        self._patience = patience
        self._listens = 1 - np.eye(parts + 1, parts)  # [choosers, parts]
        self._best = np.full(parts + 1, np.inf)
        self._stopped = np.zeros(parts + 1, bool)
        self._seen = 0
        self.epochs = np.zeros(parts + 1, int)  # each chooser's pick, from 1

    def update(self, losses: np.ndarray) -> None:
        """Take the next epochs' summed validation losses, [epochs, parts, temperatures]."""
        if self._patience is None:
            self._seen += len(losses)
            self.epochs[:] = self._seen
            return
        for curve in (self._listens @ losses).min(axis=2):
            self._seen += 1
            improved = ~self._stopped & (curve < self._best)
            self._best[improved], self.epochs[improved] = curve[improved], self._seen
            self._stopped |= self._seen - self.epochs >= self._patience
            if self.is_over:
                break

    @property
    def is_over(self) -> bool:
        return bool(self._stopped.all())

    @property
    def epochs_seen(self) -> int:
        return self._seen
