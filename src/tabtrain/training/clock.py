"""Progress and the time limit, shared by the members of one job."""

import threading
import time
from collections.abc import Callable

import numpy as np

# Called with the share of the training done, and the latest loss.
OnProgress = Callable[[float, float], None]


class Clock:
    def __init__(self, steps: int, deadline: float | None, on_progress: OnProgress | None) -> None:
        """`deadline` is on `time.monotonic`'s scale."""
        self._steps, self._done = steps, 0
        self._deadline, self._on_progress = deadline, on_progress
        self._started: float | None = None
        self._lock = threading.Lock()
        self._abandoned = False
        self.was_hurried = False

    def tick(self, steps: int, loss: float) -> None:
        with self._lock:
            # Timed from the first steps, so that compiling does not read as slow training.
            self._started = self._started or time.monotonic()
            self._done += steps
            if self._on_progress:
                self._on_progress(max(self._done / self._steps, self._time_used()), loss)

    def is_up(self) -> bool:
        return self._abandoned or self._time_used() >= 1

    def abandon(self) -> None:
        self._abandoned = True

    def hurried(self, progress: np.ndarray) -> np.ndarray:
        """Move the schedule on to keep up with the time used, so that it ends by the deadline."""
        used = self._time_used()
        # The margin keeps a limit that is not reached from changing any result.
        if used < progress[0] + 0.05:
            return progress
        self.was_hurried = True
        return np.maximum(progress, used - 0.05)

    def _time_used(self) -> float:
        if self._deadline is None or self._started is None:
            return 0.0
        allowed = self._deadline - self._started
        return min(1.0, (time.monotonic() - self._started) / allowed) if allowed > 0 else 1.0
