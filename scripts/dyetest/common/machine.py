"""How much memory and how many cores this machine can spare."""

import os
from contextlib import suppress
from pathlib import Path

_GIGABYTE = 1_000_000_000


def memory_for(jobs: int) -> int:
    return int(min(0.6 * _physical_memory() / jobs, max(5 * _GIGABYTE / jobs, _GIGABYTE)))


def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, _physical_memory() // _GIGABYTE))


def _physical_memory() -> int:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 8 * _GIGABYTE
    with suppress(OSError, ValueError):
        memory = min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory
