"""A few rows that show what a fault did, and what the tests said."""

from contextlib import suppress

import duckdb

from dyetest.common.sql import NUMBERS, Connection, as_text, columns_of, count, family, quote
from dyetest.databases.base import Database
from dyetest.databases.types import carried_position
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import Trial
from dyetest.harness.model.results import Difference, Rows

SAMPLE_ROWS = 10
_MAX_COMPARED_ROWS = 200_000


def take_samples(db: Database, baseline: Baseline, roots: set[str], trial: Trial) -> None:
    for node in baseline.project.in_order(
        ({min(found.ids) for found in baseline.scope.inputs.values() if found.ids <= roots} | trial.changed)
        & baseline.copies.keys()
    ):
        sizes = baseline.contents[node.id].rows, trial.row_counts.get(node.id)
        if max(size or 0 for size in sizes) <= min(_MAX_COMPARED_ROWS, db.most_rows):
            with suppress(duckdb.Error):
                variation = baseline.variations.get(node.id)
                unstable = variation.noisy_columns if variation else frozenset()
                clean, faulty = db.at_hand(baseline.copies[node.id], "clean"), db.at_hand(str(node.relation), "faulty")
                trial.differences[node.id] = _difference(db.local, clean, faulty, unstable)
    for node_id, run in trial.runs.items():
        if run.status in ("warn", "fail") and run.sql:
            with suppress(duckdb.Error):
                trial.failing_rows[node_id] = _rows(db.local, db.at_hand(f"(\n{run.sql}\n) as dyetest_test", "failing"))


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
    changed = (name for name in old if old[name] != new.get(name, old[name]))
    retyped = {name: " to ".join(_type_in_words(side[name]) for side in (old, new)) for name in changed}
    sides = []
    for difference in (lost, added):
        db.execute(f"create or replace temp table dyetest_sample as {difference}")
        sides.append((count(db, "temp.dyetest_sample"), _rows(db, "temp.dyetest_sample")))
    return Difference(
        rows_lost=sides[0][0], rows_added=sides[1][0], before=sides[0][1], after=sides[1][1], retyped=retyped
    )


def _type_in_words(local: str) -> str:
    return local if carried_position(local) is None else "a type of the server's own"


def _rows(db: Connection, source: str) -> Rows:
    first = f"(select * from {source} order by all limit {SAMPLE_ROWS})"
    result = db.execute(f"select left(cast(columns(*) as varchar), 200) from {first}")
    rows = [list(row) for row in result.fetchall()]
    return Rows(columns=list(columns_of(db, source)), rows=rows)
