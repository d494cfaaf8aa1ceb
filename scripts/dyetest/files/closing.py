"""The end of a file: a total, and the footer under it, are no readings."""

import re
from collections.abc import Sequence

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Connection, quote
from dyetest.files.dataset_files import TOTAL

_LINES = 50


def without_total(db: Connection, rows: str, names: list[str], required: Sequence[str], notes: list[str]) -> str:
    """The rows above the closing totals."""
    last = db.execute(f"select max(source_line) from {rows}").fetchall()[0][0]
    if last is None:
        raise ConfigError("It has a header and no rows.")
    end = f"select source_line, {', '.join(map(quote, names))} from {rows} where source_line > {last - _LINES}"
    total, is_whole = None, False
    for line, *values in db.execute(f"{end} order by source_line desc").fetchall():
        filled = {name: value for name, value in zip(names, values, strict=True) if value is not None}
        has_gap = any(name in names and name not in filled for name in required)
        labels = [filled.get("subscriber", ""), next(iter(filled.values())) if has_gap else ""]
        if any(re.fullmatch(TOTAL, label) for label in labels):
            total, is_whole = line, not has_gap
        elif total or not has_gap or len(filled) > 2:
            break
    if total is None:
        return rows
    note = f"Line {total} is a total, and is left out{' with the lines under it' * (total < last)}."
    notes.append(note + " If it is a subscriber, move it above another one and load again." * is_whole)
    above = f"(from {rows} where source_line < {total})"
    if not db.execute(f"select 1 from {above} limit 1").fetchall():
        raise ConfigError("It has a total and no rows.")
    return above
