"""Measure whole processes. Commands run in an empty folder unless told otherwise."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

SCRIPTS = Path(sys.executable).parent
TRAIN, TABTRAIN = SCRIPTS / "train", SCRIPTS / "tabtrain"
IMPORT_KERAS = (sys.executable, "-c", "import keras")
HERE = Path(__file__).resolve().parent
if "TABTRAIN_DATA_DIR" in os.environ:
    os.environ["TABTRAIN_DATA_DIR"] = str(Path(os.environ["TABTRAIN_DATA_DIR"]).resolve())


class Cost(NamedTuple):
    seconds: float
    cpu: float  # of the process and the children that it waited for
    megabytes: float  # peak resident size of the largest process
    output: str


@contextlib.contextmanager
def _running(command, cwd, status):
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as log:
        arguments = list(map(str, command))
        process = subprocess.Popen(arguments, cwd=cwd or empty, stdout=log, stderr=log)
        yield process, log
        if process.returncode != status:
            log.seek(0)
            raise SystemExit(f"Failed: {' '.join(arguments)}\n{log.read()[-2000:]}")


def measure(*command, repeats=1, cwd=None, status=0):
    """The quickest of several runs."""
    costs = []
    for _ in range(repeats):
        with _running(command, cwd, status) as (process, log):
            start = time.perf_counter()
            _, ending, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ending)
            peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
            log.seek(0)
            costs.append(Cost(seconds, usage.ru_utime + usage.ru_stime, peak, log.read()))
    return min(costs)


def alternating(commands, repeats):
    """Each named command's median seconds, taking turns so that drift hits all alike."""
    rounds = [{name: measure(*c).seconds for name, c in commands.items()} for _ in range(repeats)]
    return {name: statistics.median(times[name] for times in rounds) for name in commands}


def family_megabytes(*command):
    """Peak memory of a process and all its children, with shared pages counted once (Linux).

    Sampling slows the command, so this is never the run that is timed.
    """
    peak = 0
    with _running(command, None, 0) as (process, _):
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                sizes = [p.memory_full_info() for p in (parent, *parent.children(recursive=True))]
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))
            time.sleep(0.05)
    return peak / 1e6
