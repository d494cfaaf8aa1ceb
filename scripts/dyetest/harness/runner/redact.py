"""Keeping a profile's secrets, and on request the data's values, out of everything that is shown."""

import re
from typing import Any

from dyetest.common.secrets import masked
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import Trial
from dyetest.harness.model.results import Rows

_DATABASE_ERROR = re.compile(
    r"\b((?!Runtime|Database)[A-Z][A-Za-z]+(?: [A-Za-z]+){0,2} Error|exit status -?\d+\)(?=:))(?!\w).*", re.S
)
_SERVER_ERROR = re.compile(r"\b([A-Z][A-Za-z]+ Error)(?!\w).*", re.S)


def redact(answer: Any, secrets: list[str], hide_values: bool = False, on_server: bool = False) -> Any:
    """Covers the texts that can be shown: errors, reasons and sample values."""
    if not (secrets or hide_values):
        return answer

    def hide(text: str) -> str:
        if hide_values:
            # A database error quotes the value that it choked on.
            text = (_SERVER_ERROR if on_server else _DATABASE_ERROR).sub(r"\1 (details hidden)", text)
        return masked(text, secrets)

    def hide_in(sample: Rows) -> None:
        sample.rows = [[value and hide(value) for value in row] for row in sample.rows]

    if isinstance(answer, Exception):
        return type(answer)(hide(str(answer)))
    for part in answer if isinstance(answer, tuple) else [answer]:
        if isinstance(part, Trial):
            part.note = part.note and hide(part.note)
            part.open_because = part.open_because and hide(part.open_because)
            part.slow_because = part.slow_because and hide(part.slow_because)
            for run in part.runs.values():
                run.message = hide(run.message)
                if hide_values and run.message and not run.message.endswith("(details hidden)"):
                    run.message = "an error (details hidden)"
            differences = [side for pair in part.differences.values() for side in (pair.before, pair.after)]
            for sample in [*part.failing_rows.values(), *differences]:
                hide_in(sample)
        elif isinstance(part, Baseline):
            for entry in part.scope.left_out:
                entry.reason = hide(entry.reason)
    return answer
