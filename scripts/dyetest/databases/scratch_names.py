"""Scratch schemas on a server: their names, which say what run they belong to and whether it lives."""

import hashlib
import os
import pickle
import re
import socket
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

IN_USE = "has-schemas"
"""A file in a run's scratch space, written before its first schema is created."""

_SCHEMA = re.compile(r"dyetest_([0-9a-f]{12})_(?:\d{5}_\d+|lease_([0-9a-f]{8})_(\d+)_(\d+))", re.I)
_LEASE_HOURS = 24

T = TypeVar("T")


@dataclass(frozen=True)
class WorkerId:
    """A worker's place in a run."""

    run: str
    pid: int
    """Of the process that leads the run."""
    slot: int
    number: int
    """From 1. A worker that replaces another has its slot, and a new number."""

    @property
    def prefix(self) -> str:
        return f"dyetest_{self.run}_{self.number:05d}_"

    @property
    def clean_prefix(self) -> str:
        return f"dyetest_{self.run}_{0:05d}_"

    @property
    def application(self) -> str:
        """What its sessions are called, so that those of a worker that was killed can be found."""
        return f"dyetest_{self.run}_{self.slot}"

    @property
    def lease(self) -> str:
        """An empty schema that says who runs, and when it was last heard of. Listing schemas is enough to read it."""
        return f"dyetest_{self.run}_lease_{_machine()}_{self.pid}_{_hour()}"


def new_run() -> str:
    return uuid.uuid4().hex[:12]


def by_run(schemas: list[str]) -> dict[str, list[str]]:
    """The scratch schemas among these. A run's leases come last, which is the order to drop them in."""
    runs: dict[str, list[str]] = {}
    for match in filter(None, map(_SCHEMA.fullmatch, sorted(schemas))):
        runs.setdefault(match[1].lower(), []).append(match[0])
    return runs


def is_leased(schemas: list[str]) -> bool:
    """Whether the run with these schemas may live. Of one on another machine, only the time tells."""
    leases = [match for match in map(_SCHEMA.fullmatch, schemas) if match and match[2]]
    return any(
        _is_running(int(pid)) if machine.lower() == _machine() else _hour() - int(hour) <= _LEASE_HOURS
        for machine, pid, hour in (lease.group(2, 3, 4) for lease in leases)
    )


def moved(value: T, old: str, new: str) -> T:
    """A copy that names other schemas, in relations and SQL alike. A pickle stays valid, as no length changes."""
    assert len(old) == len(new)
    copy: T = pickle.loads(pickle.dumps(value).replace(old.encode(), new.encode()))
    return copy


def _hour() -> int:
    return int(time.time() // 3600)


def _machine() -> str:
    """The same wherever a process id means the same. Containers may share a host name."""
    marks = socket.gethostname()
    with suppress(OSError):
        marks += Path("/proc/sys/kernel/random/boot_id").read_text() + os.readlink("/proc/self/ns/pid")
        return _short(marks)
    return _short(f"{marks} {uuid.getnode()}")


def _short(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _is_running(pid: int) -> bool:
    if os.name != "posix":
        return True
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass  # It is another user's.
    return True
