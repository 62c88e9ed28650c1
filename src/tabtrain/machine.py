"""What this process may use of the machine."""

import contextlib
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from tabtrain.errors import UserError

CGROUP = Path("/sys/fs/cgroup")
# Set by users to spare cores, and by a sweep to give each worker its share.
CORES_VARIABLE = "TABTRAIN_CORES"

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """Cores left by the affinity mask (taskset, Slurm) and by a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, (CGROUP / "cpu.max").read_text().split())
        cores = min(cores, max(1, quota // period))
    with contextlib.suppress(KeyError, ValueError):
        cores = min(cores, max(1, int(os.environ[CORES_VARIABLE])))
    return cores


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, over the usable cores. For work that releases the interpreter lock."""
    threads = min(len(items), usable_cores()) if len(items) > 1 else 1
    if threads == 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        # Not waiting lets Ctrl-C through at once.
        pool.shutdown(wait=False, cancel_futures=True)


def in_second_process(work: Callable[[], Result]) -> Callable[[], Result]:
    """Start `work` beside this process, clear of its interpreter lock. Call the result to wait.

    Without a spare core, or where forking is unsafe, the work is done here when it is asked for.
    """
    if sys.platform != "linux" or usable_cores() == 1:
        return work
    import multiprocessing

    def work_and_send() -> None:
        exit_with_parent()
        # Whatever goes wrong here happens again in the parent, which can report it.
        with contextlib.suppress(BaseException):
            sender.send(work())

    def receive() -> Result:
        try:
            return receiver.recv()
        except EOFError:
            return work()
        finally:
            process.join()

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=work_and_send, daemon=True)
    process.start()
    sender.close()
    # Received as soon as it is ready, so that the process ends and frees its memory.
    return ThreadPoolExecutor(1).submit(receive).result


@contextlib.contextmanager
def importing_meanwhile(modules: Sequence[str]) -> Iterator[None]:
    """Import in another thread while the block runs."""
    pool = ThreadPoolExecutor(1)
    try:
        imports = pool.map(importlib.import_module, modules)
        yield
        list(imports)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def exit_with_parent() -> None:
    """End this child process as soon as its parent is gone, however that ended."""
    import multiprocessing

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def usable_memory(mapped: int = 0) -> int:
    """Bytes left by the machine, a container's limit and `ulimit -v`.

    Only the last also counts `mapped`: addresses that will be reserved, but not filled.
    """
    import psutil

    limits = [psutil.virtual_memory().available]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int((CGROUP / "memory.max").read_text()))
    if sys.platform == "linux":
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(max(0, address_space - process.memory_info().vms - mapped))
    return min(limits)


def require_memory(needed: float, purpose: str, fix: str, mapped: int = 0) -> None:
    """Refuse work that cannot fit, before the system kills it without a word."""
    usable = usable_memory(mapped)
    if needed > usable:
        raise UserError(
            f"{purpose} needs about {needed / 1e9:.1f} GB of memory and {usable / 1e9:.1f} GB "
            f"is free. {fix}"
        )
