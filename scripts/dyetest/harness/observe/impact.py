"""Measuring what a fault did to the served models, in one query each. Only totals leave the database."""

from collections.abc import Iterator
from dataclasses import replace
from math import isfinite

import duckdb

from dyetest.common.sql import NUMBERS, Columns, family
from dyetest.databases.base import Database
from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.effects import Effect, Measure, Months, Role, Shape
from dyetest.harness.model.records import Trial
from dyetest.harness.observe.known import known
from dyetest.harness.observe.shapes import shape_of

_FIGURES = ("measure", "number")
_ROWS, _UNMATCHED = ("", "rows"), ("", "unmatched")
_FLOAT_NOISE = 1e-9
_ROWS_IN_A_MONTH = 20
"""With fewer, a month is no figure that anybody reads, unless the model is by date."""


def measure_impact(db: Database, baseline: Baseline, trial: Trial) -> None:
    months = known(baseline).months
    for node in baseline.project.in_order(trial.columns.keys() & baseline.scope.served):
        before, after = baseline.contents[node.id].rows, trial.row_counts.get(node.id)
        if after is None:
            trial.effects.append(Effect(node.id, None, "rows", "rows", before, None, -1, 1))  # Reading it fails.
            continue
        try:
            shape = trial.shapes[node.id] = shape_of(db, baseline, node)
            if node.id not in months:
                months[node.id] = _clean_months(db, baseline, node, shape)
            faulty = _faulty_months(db, baseline, node, shape, trial.columns[node.id])
        except (duckdb.OutOfMemoryException, duckdb.FatalException):
            raise
        except (duckdb.Error, KeyError):
            trial.unmeasured.add(node.id)
            continue
        if all(isfinite(figure) for month in months[node.id].values() for figure in month.values()):
            retyped = _retyped(baseline.contents[node.id].columns, trial.columns[node.id])
            trial.effects += _Comparison(node.id, shape, months[node.id], faulty).effects(retyped)
        else:
            trial.unmeasured.add(node.id)  # PostgreSQL's decimals can be NaN too.
    sizes = sorted(abs(effect.before or 0) for effect in trial.effects)
    trial.effects = [replace(one, rank=sizes.index(abs(one.before or 0))) for one in trial.effects]


def comparable_sides(db: Database, name: str, clean: Columns, faulty: Columns) -> tuple[str, str]:
    """A column of the tables `clean` and `faulty`, in one type. A side that lacks it has NULL."""
    old, new = (
        f"{side}.{db.quote(name)}" if name in own else "null" for side, own in [("clean", clean), ("faulty", faulty)]
    )
    types = clean.get(name, ""), faulty.get(name, "")
    if types[0] == types[1] and family(types[0]) == "decimal":
        # On PostgreSQL, one column can hold both 1.5 and 1.50.
        return db.of_any_width(old, *types), db.of_any_width(new, *types)
    if types[0] == types[1] and family(types[0]) != "other" and not types[0].startswith("ENUM"):
        return old, new
    if {*map(family, types)} == {"date", "timestamp"}:
        return db.as_text(f"cast({old} as timestamp)"), db.as_text(f"cast({new} as timestamp)")
    convert = db.as_double if all(family(own) in NUMBERS for own in types) else db.as_text
    return convert(old), convert(new)


def _retyped(clean: Columns, faulty: Columns) -> set[str]:
    def sort(own: str) -> str:
        return "number" if family(own) in NUMBERS else family(own).replace("timestamp", "date")

    return {name for name in clean.keys() & faulty.keys() if sort(clean[name]) != sort(faulty[name])}


def _clean_months(db: Database, baseline: Baseline, node: Node, shape: Shape) -> Months:
    figures, columns = {_ROWS: "count(*)"}, baseline.contents[node.id].columns
    for name, role in shape.roles.items():
        value = f"clean.{db.quote(name)}"
        figures[name, "filled"] = f"count({value})"
        if role in _FIGURES:
            number = _finite(db, value, columns[name])
            figures[name, "sum"], figures[name, "size"] = f"sum({number})", f"sum(abs({number}))"
            if family(columns[name]) == "float":
                figures[name, "odd"] = f"count({value}) - count({number})"
    return _by_month(db, figures, month_in(db, "clean", shape.time, columns), f"{baseline.copies[node.id]} as clean")


def _finite(db: Database, value: str, own: str) -> str:
    """One NaN or infinity would hide all else in a total. Every database sorts NaN above all numbers."""
    return (
        f"case when abs({value}) < 1e300 then {db.as_double(value)} end"
        if family(own) == "float"
        else db.as_double(value)
    )


def _faulty_months(db: Database, baseline: Baseline, node: Node, shape: Shape, columns: Columns) -> Months:
    clean, copy = baseline.contents[node.id].columns, baseline.copies[node.id]
    sides = {name: comparable_sides(db, name, clean, columns) for name in clean}
    is_matched = "clean.dyetest_key is not null"
    figures = {_ROWS: "count(*)", _UNMATCHED: "count(*) - count(clean.dyetest_key)"}
    for name, role in shape.roles.items():
        old, new = sides[name]
        if name in columns:
            figures[name, "filled"] = f"count({new})"
        is_figure = role in _FIGURES and family(columns.get(name, "")) in NUMBERS
        was, now = _finite(db, old, clean[name]), _finite(db, new, columns.get(name, ""))
        if is_figure:
            figures[name, "sum"] = f"sum({now})"
            if family(columns[name]) == "float":
                figures[name, "odd"] = f"count({new}) - count({now})"
        if shape.is_unique and name not in shape.key and role != "surrogate":
            differs, gap = f"{old} is distinct from {new}", f"abs(coalesce({now}, 0) - coalesce({was}, 0))"
            if is_figure and "float" in (family(clean[name]), family(columns[name])):
                # The order of a float sum moves its last digits.
                differs += f" and coalesce({gap} > {_FLOAT_NOISE} * abs({was}) or {now} is null, true)"
            figures[name, "changed"] = f"count(case when {is_matched} and {differs} then 1 end)"
            if is_figure:
                figures[name, "gap"] = f"sum(case when {is_matched} and {differs} then {gap} end)"
    old_key, new_key = (db.hash_of([sides[name][side] for name in shape.key]) if shape.key else "0" for side in (0, 1))
    rows = "select clean.*," if shape.is_unique else "select distinct"
    joined = f"{node.relation} as faulty left join ({rows} {old_key} as dyetest_key from {copy} as clean) as clean"
    return _by_month(
        db, figures, month_in(db, "faulty", shape.time, columns), f"{joined} on clean.dyetest_key = {new_key}"
    )


def month_in(db: Database, table: str, time: str | None, columns: Columns) -> str | None:
    if time is None or time not in columns:
        return None
    value = f"{table}.{db.quote(time)}"
    is_text = family(columns[time]) not in ("date", "timestamp")
    return f"substring({db.as_text(value)}, 1, 7)" if is_text else db.month_of(value)


def _by_month(db: Database, figures: dict[tuple[str, str], str], month: str | None, source: str) -> Months:
    found = db.fetch(f"select {month or 0}, {', '.join(figures.values())} from {source}" + " group by 1" * bool(month))
    return {
        str(row[0])[:7]: {name: float(value or 0) for name, value in zip(figures, row[1:], strict=True)}
        for row in found
    }


class _Comparison:
    def __init__(self, model: str, shape: Shape, clean: Months, faulty: Months) -> None:
        self._model, self._shape, self._clean, self._faulty = model, shape, clean, faulty
        self._rows = self._total(clean, _ROWS)
        months = len(clean) if shape.time in shape.key else min(len(clean), self._rows / _ROWS_IN_A_MONTH)
        self._months = max(months, 1)

    def effects(self, retyped: set[str]) -> Iterator[Effect]:
        rows, rows_after = self._rows, self._total(self._faulty, _ROWS)
        moved = self._error(self._shift(_ROWS), rows)
        if rows != rows_after:
            yield Effect(self._model, None, "rows", "rows", rows, rows_after, _relative(rows, rows_after), moved)
        # Rows with new keys in the place of others are the same rows under other keys.
        rekeyed = min(self._total(self._faulty, _UNMATCHED), self._total(self._faulty, _UNMATCHED) - rows_after + rows)
        if rekeyed > 0 and self._shape.key:
            roles = [self._shape.roles[name] for name in self._shape.key]
            role: Role = next((role for role in roles if role in ("category", "date")), roles[0])
            error = min(self._error(self._each(_UNMATCHED), rows), rekeyed * self._months / max(rows, 1))
            yield self._count(", ".join(self._shape.key), role, "changed_values", 0, rekeyed, error)
        for name, role in self._shape.roles.items():
            if name in retyped and role != "surrogate":
                yield self._count(name, "key" if role == "reference" else role, "changed_values", 0, rows_after, 1)
            else:
                yield from self._of_column(name, role, rows_after)

    def _of_column(self, name: str, role: Role, rows_after: float) -> Iterator[Effect]:
        rows, changed = self._rows, self._total(self._faulty, (name, "changed"))
        error = self._error(self._each((name, "changed")), rows)
        if role in _FIGURES:
            size, shifts, gaps = (
                self._total(self._clean, (name, "size")),
                self._shift((name, "sum")),
                self._each((name, "gap")),
            )
            error = self._error({month: max(shift, gaps.get(month, 0)) for month, shift in shifts.items()}, size)
            before, after = self._total(self._clean, (name, "sum")), self._total(self._faulty, (name, "sum"))
            if not isfinite(after) or self._total(self._faulty, (name, "odd")) > self._total(
                self._clean, (name, "odd")
            ):
                yield Effect(self._model, name, role, "sum", before, None, None, 1)
            elif name in self._shape.averaged:
                before /= self._total(self._clean, (name, "filled")) or 1
                after /= self._total(self._faulty, (name, "filled")) or 1
                # Rows that came or went move a total, and need not move an average.
                error = error if changed else min(error, abs(_relative(before, after) or 1) * self._months)
                if abs(after - before) > _FLOAT_NOISE * abs(before):
                    yield Effect(self._model, name, role, "mean", before, after, _relative(before, after), error)
            elif abs(after - before) > _FLOAT_NOISE * size:
                yield Effect(self._model, name, role, "sum", before, after, _relative(before, after), error)
        if changed:
            yield self._count(name, role, "changed_values", 0, changed, error)
        nulls, nulls_after = (
            rows - self._total(self._clean, (name, "filled")),
            rows_after - self._total(self._faulty, (name, "filled")),
        )
        if nulls != nulls_after:
            # NULLs that came or went with whole rows are no damage of their own.
            blanked = max(nulls_after - nulls - max(rows_after - rows, 0) * bool(nulls), 0)
            spread = (
                self._error(self._each((name, "changed")), rows) * blanked / changed
                if changed
                else blanked / max(rows, 1)
            )
            yield self._count(name, role, "nulls", nulls, nulls_after, spread)

    def _count(self, column: str, role: Role, measure: Measure, before: float, after: float, error: float) -> Effect:
        return Effect(self._model, column, role, measure, before, after, (after - before) / max(self._rows, 1), error)

    def _each(self, figure: tuple[str, str]) -> dict[str | None, float]:
        return {month: figures.get(figure, 0) for month, figures in self._faulty.items()}

    def _shift(self, figure: tuple[str, str]) -> dict[str | None, float]:
        return {
            month: abs(self._faulty.get(month, {}).get(figure, 0) - self._clean.get(month, {}).get(figure, 0))
            for month in self._clean.keys() | self._faulty.keys()
        }

    def _error(self, by_month: dict[str | None, float], whole: float) -> float:
        worst = max(by_month.values(), default=0)
        return worst * self._months / whole if whole and isfinite(worst) else float(bool(worst))

    @staticmethod
    def _total(months: Months, figure: tuple[str, str]) -> float:
        return sum(figures.get(figure, 0) for figures in months.values())


def _relative(before: float, after: float) -> float | None:
    return (after - before) / abs(before) if before else None
