"""A few rows that show what a fault did, and what the tests said."""

from contextlib import suppress

import duckdb

from dyetest.common.sql import Columns, columns_of
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.records import Trial
from dyetest.harness.model.verdicts import Difference, Rows
from dyetest.harness.model.weights import headline_first
from dyetest.harness.observe.impact import comparable_sides
from dyetest.harness.observe.shapes import shape_of

_SAMPLE_ROWS = 10
_ROWS_OF_A_MISS = 5
_LONGEST_VALUE = 200


def take_samples(db: Database, baseline: Baseline, roots: set[str], trial: Trial) -> None:
    """Of the input, of every changed model, and of every test that fired."""
    inputs = {node.id for node in _inputs_among(baseline, roots)}
    for node in baseline.project.in_order((inputs | trial.changed) & baseline.copies.keys()):
        sample_difference(db, baseline, node, trial)
    take_failing_rows(db, trial)


def take_failing_rows(db: Database, trial: Trial, most_fetched: int | None = None) -> None:
    for node_id, run in trial.runs.items():
        if run.status in ("warn", "fail") and run.sql:
            with suppress(duckdb.Error):
                failing = f"(\n{run.sql}\n) as dyetest_test"
                if most_fetched:
                    failing = f"(select * from {failing} limit {most_fetched}) as dyetest_some"
                failing = db.at_hand(failing, "failing")
                first = f"(select * from {failing} order by all limit {_SAMPLE_ROWS})"
                rows = db.local.execute(
                    f"select left(cast(columns(*) as varchar), {_LONGEST_VALUE}) from {first}"
                ).fetchall()
                trial.failing_rows[node_id] = Rows(
                    columns=list(columns_of(db.local, failing)), rows=list(map(list, rows))
                )


def sample_a_miss(db: Database, baseline: Baseline, roots: set[str], trial: Trial) -> None:
    """If some suite noticed nothing: of the headline's model, and of the input unless that takes a server's time."""
    if trial.failed_unit_tests or all(tests & trial.runs.keys() for tests in baseline.scope.suites.values()):
        return
    shown = {effect.model for effect in headline_first(baseline, trial.effects)[:1]}
    inputs = _inputs_among(baseline, roots)[:1] if shown and db.dialect == "duckdb" else []
    for node in [*inputs, *baseline.project.in_order((shown or trial.changed) & baseline.copies.keys())[-1:]]:
        sample_difference(db, baseline, node, trial, _ROWS_OF_A_MISS)


def _inputs_among(baseline: Baseline, roots: set[str]) -> list[Node]:
    inputs = {min(found.ids) for found in baseline.scope.inputs.values() if found.ids <= roots}
    return baseline.project.in_order(inputs & baseline.copies.keys())


def sample_difference(db: Database, baseline: Baseline, node: Node, trial: Trial, most: int = _SAMPLE_ROWS) -> None:
    with suppress(duckdb.Error):
        columns = trial.columns.get(node.id) or {
            name: db.seen_as(own) for name, own in db.columns(str(node.relation)).items()
        }
        trial.shapes[node.id] = shape_of(db, baseline, node)
        trial.differences[node.id] = _difference(db, baseline, node, columns, most)


def _difference(db: Database, baseline: Baseline, node: Node, new: Columns, most: int) -> Difference:
    """Rows with the same key stand side by side."""
    old, variation = baseline.contents[node.id].columns, baseline.variations.get(node.id)
    shape = shape_of(db, baseline, node)
    names = [name for name in old | new if not (variation and name in variation.stamps)]
    compared = [name for name in names if shape.roles.get(name) != "surrogate"] or names
    sides = {name: comparable_sides(db, name, old, new) for name in names}
    tables = f"{baseline.copies[node.id]} as clean", f"{node.relation} as faulty"
    keys, hashes = (
        [db.hash_of([sides[name][side] for name in chosen] or ["0"]) for side in (0, 1)]
        for chosen in (shape.key, compared)
    )
    both = db.weighted(*(f"select {keys[at]} as row_key, {hashes[at]} as hashed from {tables[at]}" for at in (0, 1)))
    totals = ", ".join(f"sum(case when sum(weight) {sign} 0 then abs(sum(weight)) else 0 end) over ()" for sign in "<>")
    differing = f"select row_key, hashed, sum(weight), {totals} from ({both}) as dyetest_rows group by row_key, hashed"
    first = db.fetch(f"{differing} having sum(weight) <> 0 order by row_key, hashed limit {2 * most + 1}")
    # The limit may have cut the last key's pair in two.
    is_cut = len(first) > 2 * most and first[0][0] != first[-1][0]
    wanted = [row for row in first if not (is_cut and row[0] == first[-1][0])]
    for sign, total in zip("<>", first[0][3:] if first else (), strict=False):
        if total and not any((row[2] > 0) == (sign == ">") for row in wanted):
            wanted += db.fetch(f"{differing} having sum(weight) {sign} 0 order by row_key, hashed limit {most}")
    found: list[dict[object, list[list[str | None]]]] = [{}, {}]
    for side, (own, table) in enumerate([(old, "clean"), (new, "faulty")]):
        if chosen := [row for row in wanted if (row[2] > 0) == side]:
            texts = ", ".join(db.as_text(f"{table}.{db.quote(name)}" if name in own else "null") for name in names)
            is_chosen = " and ".join(
                f"{value} in ({', '.join(repr(row[at]) for row in chosen)})"
                for at, value in enumerate([keys[side], hashes[side]])
            )
            for key, *row in db.fetch(f"select distinct {keys[side]}, {texts} from {tables[side]} where {is_chosen}"):
                found[side].setdefault(key, []).append([value and value[:_LONGEST_VALUE] for value in row])
    paired = [key for key in found[0] if key in found[1] and len(found[0][key]) == len(found[1][key]) == 1]
    paired.sort(key=lambda key: repr(found[0][key]))
    before, after = (
        [rows[key][0] for key in paired] + sorted((row for key in rows.keys() - paired for row in rows[key]), key=repr)
        for rows in found
    )
    return Difference(
        rows_lost=int(first[0][3]) if first else 0,
        rows_added=int(first[0][4]) if first else 0,
        before=Rows(columns=names, rows=before[:most]),
        after=Rows(columns=names, rows=after[:most]),
        paired=min(len(paired), most),
        retyped={name: f"{old[name]} to {new[name]}" for name in old if old[name] != new.get(name, old[name])},
    )
