"""A few rows that show what a fault did, and what the tests said."""

from contextlib import suppress

import duckdb

from dyetest.engines.baseline import Baseline
from dyetest.engines.records import Trial
from dyetest.results import Difference, Rows
from dyetest.sql import NUMBERS, Connection, as_text, columns_of, count, family, quote

SAMPLE_ROWS = 10
_MAX_COMPARED_ROWS = 200_000


def take_samples(db: Connection, baseline: Baseline, roots: set[str], trial: Trial) -> None:
    for node in baseline.project.in_order(({min(roots)} | trial.changed) & baseline.copies.keys()):
        sizes = baseline.contents[node.id].rows, trial.row_counts.get(node.id)
        if max(size or 0 for size in sizes) <= _MAX_COMPARED_ROWS:
            with suppress(duckdb.Error):
                unstable = baseline.unstable.get(node.id, frozenset())
                trial.differences[node.id] = _difference(db, baseline.copies[node.id], str(node.relation), unstable)
    for node_id, run in trial.runs.items():
        if run.status in ("warn", "fail") and run.sql:
            with suppress(duckdb.Error):
                trial.failing_rows[node_id] = _rows(db, f"(\n{run.sql}\n)")


def _difference(db: Connection, clean: str, faulty: str, unstable: frozenset[str]) -> Difference:
    old, new = columns_of(db, clean), columns_of(db, faulty)

    def values(own: dict[str, str], source: str) -> str:
        listed = []
        for name in (name for name in old | new if name not in unstable):
            types = {family(side[name]) in NUMBERS or side[name] for side in (old, new) if name in side}
            value = quote(name) if name in own else "null"
            listed.append(f"{value if len(types) == 1 else as_text(value)} as {quote(name)}")
        return f"select {', '.join(listed)} from {source}"

    lost = f"({values(old, clean)} except all {values(new, faulty)})"
    added = f"({values(new, faulty)} except all {values(old, clean)})"
    return Difference(
        rows_lost=count(db, lost), rows_added=count(db, added), before=_rows(db, lost), after=_rows(db, added)
    )


def _rows(db: Connection, source: str) -> Rows:
    first = f"(select * from {source} order by all limit {SAMPLE_ROWS})"
    result = db.execute(f"select left(cast(columns(*) as varchar), 200) from {first}")
    rows = [list(row) for row in result.fetchall()]
    return Rows(columns=list(columns_of(db, source)), rows=rows)
