"""Telling a full disk or a lack of memory from an error of the project. dbt reports them all alike."""

import re
from pathlib import Path
from typing import Any

from dyetest.common.errors import OutOfMemory, ResourceError
from dyetest.common.scratch import scratch_is_full
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import Trial

_FULL_DISK = re.compile(
    r"(?:IO Error|Could not \w+ file|\[Errno \d+\]).*?(No space left on device|File too large|Disk quota exceeded)"
)
_NO_MEMORY = re.compile(r"Out of Memory Error|Failed to commit: (?:failed to pin|could not allocate)|\bMemoryError\b")
MORE_MEMORY = "Use fewer --jobs, or change `memory_limit` in the profile's settings."


def shortage_in(answer: Any, scratch: Path) -> ResourceError | None:
    """`answer` is what a worker is about to send back."""
    for text in _errors_in(answer[0] if isinstance(answer, tuple) and answer else answer):
        if full := _FULL_DISK.search(text):
            return scratch_is_full(scratch.parent, full[1])
        if _NO_MEMORY.search(text):
            return OutOfMemory(f"A worker ran out of memory. {MORE_MEMORY}")
    return None


def _errors_in(answer: Any) -> list[str]:
    if isinstance(answer, Trial):
        return [answer.note or "", *(run.message for run in answer.runs.values())]
    if isinstance(answer, Baseline):
        unreadable = [content.error or "" for content in answer.contents.values()]
        return [*unreadable, *(entry.reason for entry in answer.scope.left_out)]
    return [str(answer)] if isinstance(answer, Exception) else []
