"""What this process may use of the machine."""

import contextlib
import os
import sys
from pathlib import Path

from tabtrain.errors import UserError

CGROUP = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Cores left by the affinity mask (taskset, Slurm) and by a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, (CGROUP / "cpu.max").read_text().split())
        cores = min(cores, max(1, quota // period))
    return cores


def usable_memory() -> int:
    """Bytes left by the machine, a container's limit and `ulimit -v`."""
    import psutil

    limits = [psutil.virtual_memory().available]
    with contextlib.suppress(OSError, ValueError):
        limits.append(int((CGROUP / "memory.max").read_text()))
    if sys.platform == "linux":
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(max(0, address_space - process.memory_info().vms))
    return min(limits)


def require_memory(needed: float, purpose: str, fix: str) -> None:
    """Refuse work that cannot fit, before the system kills it without a word."""
    usable = usable_memory()
    if needed > usable:
        raise UserError(
            f"{purpose} needs about {needed / 1e9:.1f} GB of memory and {usable / 1e9:.1f} GB "
            f"is free. {fix}"
        )
