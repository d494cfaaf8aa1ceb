"""Ordinary rows that put all of a model's calculations to work. No mutant has a say in them."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from sqlglot import exp

from dyetest.common.column_names import IDENTIFIER
from dyetest.common.sql import NUMBERS, family, quote
from dyetest.harness.model.reading import parsed
from dyetest.harness.suggest.units.shrinking import fullest, other_value, shrunk, whole, with_rows
from dyetest.harness.suggest.units.stage import Example, Row, Stage

_MOST_COLUMNS, _MOST_ROWS = 10, 5


def worked_out(stage: Stage) -> list[str]:
    """The columns that the model calculates, and the figures that it renames or joins. None if it only renames."""
    query = parsed(stage.sql, "duckdb")
    aliases = list(query.find_all(exp.Alias)) if query else []
    calculated = {
        one.alias.lower()
        for one in aliases
        if one.this.find(exp.Column)
        and not isinstance(one.this.this if isinstance(one.this, exp.Cast) else one.this, exp.Column)
        and not one.this.find(exp.MD5)
    }
    if not (calculated or (query and query.find(exp.Join))):
        return []
    figures = {
        name.lower() for name, own in stage.columns.items() if family(own) in NUMBERS and not IDENTIFIER.search(name)
    }
    renamed = figures & {one.alias.lower() for one in aliases}
    wanted = [name for names in (calculated, renamed - calculated) for name in stage.columns if name.lower() in names]
    return list(dict.fromkeys([*wanted, *_one_of_each_input(stage)]))[:_MOST_COLUMNS]


def _one_of_each_input(stage: Stage) -> Iterator[str]:
    """It shows which row a join found."""
    example = fullest(stage)
    rows = stage.output(example, [*stage.columns]) if example and stage.givens[1:] else []
    for at in range(len(example) if rows else 0):
        without = stage.output(with_rows(example, at, []), [*stage.columns])
        lost = [
            name
            for name in stage.columns
            if any(row[name] is not None for row in rows) and without and all(row[name] is None for row in without)
        ]
        yield from sorted(lost, key=lambda name: bool(IDENTIFIER.search(name)))[:1]


def ordinary_rows(stage: Stage, columns: Sequence[str]) -> Example:
    best = variety(stage, whole(stage), columns)
    example = shrunk(stage, lambda selects: variety(stage, selects, columns) >= best) if best else []
    if not example or max(map(len, example)) > _MOST_ROWS:
        example = fullest(stage)
    return _with_no_match(stage, _with_repeats(stage, example, columns), columns) if example else []


def variety(stage: Stage, selects: Sequence[str], columns: Sequence[str]) -> int:
    """How much the model's rows tell: columns with a value, both truth values, and figures that differ."""
    figures = [quote(name) for name in columns if family(stage.columns[name]) in NUMBERS]
    truths = [quote(name) for name in columns if family(stage.columns[name]) == "boolean"]
    signs = [f"{quote(name)} is not null" for name in columns] + [f"{figure} <> 0" for figure in figures]
    signs += [*truths, *(f"not {truth}" for truth in truths)]
    signs += [f"{one} <> {other}" for alike in (figures, truths) for one, other in combinations(alike, 2)]
    return stage.figure(selects, " + ".join(f"coalesce(max(cast({sign} as integer)), 0)" for sign in signs))


def _with_repeats(stage: Stage, example: Example, columns: Sequence[str]) -> Example:
    """A second row with the same amounts and a later time tells a sum from a maximum, and the first from the last."""
    moved: set[str] = set()
    places = [(at, row) for at, rows in enumerate(example) for row in rows]
    for (at, row), is_later in product(places, (True, False)):
        given = stage.givens[at]
        times = [name for name, own in given.columns.items() if is_later and family(own) in ("date", "timestamp")]
        more = _with_another(stage, example, at, row, [*given.unique, *times])
        if more and variety(stage, stage.selects(more), columns) >= variety(stage, stage.selects(example), columns):
            before, after = ({name: stage.output(one, [name]) for name in columns} for one in (example, more))
            changed = {name for name in columns if before[name] != after[name]}
            if len(before[columns[0]]) == len(after[columns[0]]) and changed - moved:
                example, moved = more, moved | changed
    return example


def _with_no_match(stage: Stage, example: Example, columns: Sequence[str]) -> Example:
    """A row whose keys are in no other input, if the model keeps it."""
    for at, given in enumerate(stage.givens if stage.givens[1:] else []):
        keys = [name for name in given.columns if name in given.unique or IDENTIFIER.search(name)]
        more = _with_another(stage, example, at, example[at][0], keys) if example[at] else None
        if more and stage.figure(stage.selects(more), "count(*)") > stage.figure(stage.selects(example), "count(*)"):
            return more
    return example


def _with_another(stage: Stage, example: Example, at: int, row: Row, changed: Sequence[str]) -> Example | None:
    taken, new = {value for rows in example for one in rows for value in one.values()}, dict(row)
    for name in changed:
        while new[name] in taken and isinstance(new[name], str | int) and not isinstance(new[name], bool):
            new[name] = other_value(new[name], stage.givens[at].columns[name])
    return with_rows(example, at, [*example[at], new]) if len(example[at]) < _MOST_ROWS else None
