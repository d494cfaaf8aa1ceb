"""Which values inside an input's JSON, structs, lists and maps the project reads."""

import json
from collections.abc import Iterable, Iterator

from dyetest.common.sql import Connection, quote
from dyetest.harness.changes.fields import Path, as_json, container_of, fields_of, name_of, opened
from dyetest.harness.model.baseline import Table
from dyetest.harness.planning.uses import Use, words_of

_DOCUMENTS = 2000
_MOST_FIELDS = 60
_DEEPEST = 8


def with_read_fields(db: Connection, table: Table, use: Use, hinted: Iterable[str]) -> tuple[Table, dict[str, str]]:
    """Also, for each column with values inside that get no faults, why."""
    found = {column: paths for column in table.columns if use.names(column) and (paths := _paths(db, table, column))}
    read = [name_of(column, path) for column, paths in found.items() for path in paths if _is_read(use, path)]
    table = opened(db, table, [*hinted, *read[:_MOST_FIELDS]])
    reached, untried = fields_of(table), {}
    for column in found:
        own = [name for name in read if container_of(table, name) == column]
        if not own:
            untried[column] = "the project's SQL names none of them, as far as dyetest can see"
        elif missing := [name for name in own if name not in reached]:
            untried[column] = (
                f"{len(missing)} of the {len(own)} that are read vary in shape, or are beyond the first {_MOST_FIELDS}"
            )
    return table, untried


def _is_read(use: Use, path: Path) -> bool:
    return all(words_of(step) and use.names(step) for step in path if isinstance(step, str))


def _paths(db: Connection, table: Table, column: str) -> list[Path]:
    document = as_json(table, column)
    if document is None:
        return []
    is_nested = f"regexp_matches(cast({quote(column)} as varchar), '^\\s*[\\[{{]')"
    if not db.execute(f"select 1 from (from {table.source} limit {_DOCUMENTS}) where {is_nested} limit 1").fetchall():
        return []
    query = f"select {document} as d from {table.source} where {is_nested} order by hash(d) limit {_DOCUMENTS}"
    documents = (json.loads(text) for (text,) in db.execute(query).fetchall() if text)
    return list(dict.fromkeys(path for one in documents for path in _scalars(one, ())))


def _scalars(value: object, path: Path) -> Iterator[Path]:
    """A list's first item stands for the others."""
    if isinstance(value, dict | list) and len(path) < _DEEPEST:
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _scalars(inner, (*path, step))
    elif value is not None and path:
        yield path
