"""The default launcher: worker processes that keep their tables and compiled loops."""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from typing import Any

import psutil

from tabtrain.errors import UserError
from tabtrain.evaluation.baselines import Baselines
from tabtrain.machine import usable_cores, usable_memory
from tabtrain.runs.folder import read_record
from tabtrain.runs.job import Job, abandon
from tabtrain.sweeps.tables import Tables, table_key
from tabtrain.sweeps.worker import PRELOAD, Outcome, serve
from tabtrain.training.plan import Plan, Shape

# XLA never frees a compiled program, so a worker is replaced after this many.
SHAPES_PER_WORKER = 12

Task = tuple[Job, Plan]
Kind = tuple[tuple[str, str], Shape]  # jobs of one kind need no new table and no new compile


@dataclass
class _Worker:
    process: Any
    connection: Connection
    shapes: set[Shape] = field(default_factory=set)
    kind: Kind | None = None
    job: Job | None = None


class Pool:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._baselines: dict[tuple[str, str], Baselines] = {}
        self._workers: list[_Worker] = []
        # Forked from a server that has imported TensorFlow but not started it, a worker costs
        # milliseconds and shares its memory. Only on Linux is that fork safe.
        self._context: Any = multiprocessing.get_context(
            "forkserver" if sys.platform == "linux" else "spawn"
        )

    def launch(self, tasks: Sequence[Task]) -> Iterator[Outcome]:
        """Yield each task's outcome as it ends."""
        queues: dict[Kind, deque[Task]] = {}
        for job, plan in sorted(tasks, key=lambda task: table_key(task[0].experiment)):
            queues.setdefault((table_key(job.experiment), plan.shape), deque()).append((job, plan))
        if not queues:
            return
        self._start_server()
        self._baselines_for(next(iter(queues.values()))[0][0])  # while the server imports
        needed = max(plan.memory for _, plan in tasks)
        size = max(
            1, len(self._workers), min(usable_cores(), len(tasks), usable_memory() // needed)
        )
        while queues or self._busy():
            while queues and len(self._busy()) < size:
                self._assign(queues, cores=max(1, usable_cores() // size))
            ready = wait([worker.connection for worker in self._busy()])
            yield from [self._collect(w) for w in self._busy() if w.connection in ready]

    def close(self) -> None:
        for worker in list(self._workers):
            self._retire(worker, None)
        for child in psutil.Process().children():  # the server, which may still be importing
            with suppress(psutil.Error):
                if PRELOAD in " ".join(child.cmdline()):
                    child.kill()

    def _start_server(self) -> None:
        if self._context.get_start_method() == "forkserver":
            from multiprocessing import forkserver

            self._context.set_forkserver_preload([PRELOAD, "tabtrain.sweeps.worker"])
            # The server inherits this, and so prints no traceback if Ctrl-C comes as it imports.
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            forkserver.ensure_running()
            signal.signal(signal.SIGINT, handler)

    def _busy(self) -> list[_Worker]:
        return [worker for worker in self._workers if worker.job]

    def _baselines_for(self, job: Job) -> Baselines:
        key = table_key(job.experiment)
        if key not in self._baselines:
            self._baselines[key] = self._tables[job.experiment].baselines()
        return self._baselines[key]

    def _assign(self, queues: dict[Kind, deque[Task]], cores: int) -> None:
        """Give an idle worker a shape that it has, else one that none has, else the commonest."""
        worker = next((w for w in self._workers if not w.job), None) or self._spawn(cores)
        taken = {shape for other in self._workers if other is not worker for shape in other.shapes}
        kind = (
            next((kind for kind in queues if kind[1] in worker.shapes), None)
            or next((kind for kind in queues if kind[1] not in taken), None)
            or max(queues, key=lambda kind: len(queues[kind]))
        )
        is_full = len(worker.shapes | {kind[1]}) > SHAPES_PER_WORKER
        if is_full or not worker.process.is_alive():
            self._retire(worker, None)
            worker = self._spawn(cores)
        job, plan = queues[kind].popleft()
        if not queues[kind]:
            del queues[kind]
        has_table = worker.kind and worker.kind[0] == kind[0]
        table = None if has_table else (self._tables[job.experiment], self._baselines_for(job))
        worker.job, worker.kind = job, kind
        worker.shapes.add(plan.shape)
        with suppress(ConnectionError):  # a dead worker shows when its answer is read
            worker.connection.send((job, plan, table))

    def _spawn(self, cores: int) -> _Worker:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=serve, args=(theirs, cores), daemon=True)
        process.start()
        theirs.close()
        self._workers.append(_Worker(process, ours))
        return self._workers[-1]

    def _collect(self, worker: _Worker) -> Outcome:
        assert worker.job
        try:
            outcome = worker.connection.recv()
        except (EOFError, OSError):
            worker.process.join()
            cause = (
                f"Its worker was killed or crashed (exit status {worker.process.exitcode}). The "
                "usual cause is too little memory."
            )
            self._retire(worker, cause)
            return Outcome(worker.job.folder, error=cause)
        worker.job = None
        return outcome

    def _retire(self, worker: _Worker, cause: str | None) -> None:
        """Stop a worker. Its job is marked failed with `cause`, or else interrupted."""
        self._workers.remove(worker)
        worker.process.kill()
        worker.process.join()
        worker.connection.close()
        if job := worker.job:
            with suppress(UserError):
                if read_record(job.folder).status != "running":
                    return
            abandon(job.folder, self._tables[job.experiment].record(job), cause)
