"""Keeping a profile's secrets out of everything that a worker hands back."""

from typing import Any

from dyetest.engines.baseline import Baseline
from dyetest.engines.records import Trial
from dyetest.results import Rows


def redact(answer: Any, secrets: list[str]) -> Any:
    """Covers the texts that can be shown: errors, reasons and sample values."""
    if not secrets:
        return answer

    def hide(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, "*****")
        return text

    def hide_in(sample: Rows) -> None:
        sample.rows = [[value and hide(value) for value in row] for row in sample.rows]

    if isinstance(answer, Exception):
        return type(answer)(hide(str(answer)))
    for part in answer if isinstance(answer, tuple) else [answer]:
        if isinstance(part, Trial):
            part.slow_because = part.slow_because and hide(part.slow_because)
            for run in part.runs.values():
                run.message = hide(run.message)
            differences = [side for pair in part.differences.values() for side in (pair.before, pair.after)]
            for sample in [*part.failing_rows.values(), *differences]:
                hide_in(sample)
        elif isinstance(part, Baseline):
            for entry in part.scope.left_out:
                entry.reason = hide(entry.reason)
    return answer
