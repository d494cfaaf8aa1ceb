"""Values inside a column as columns of their own. A change is made to those, and then written back."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from dyetest.common.sql import Connection, columns_of, family, find_column, literal, quote
from dyetest.databases.types import carried_position
from dyetest.harness.model.baseline import Table

Path = tuple[str | int, ...]
_STEP = re.compile(r'\.([^."\[\]\\*]+)|\[(\d+)\]')
_NULL = '"dyetest_null"'
"""Stands for JSON's null, which a merge would take for a key to remove."""
_NESTED = re.compile(r"(STRUCT|MAP)\(.*|.*\]", re.S)


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    container: str
    read: str
    written: str
    """The container with the value that the field's own column has."""
    path: Path = ()


@dataclass(frozen=True)
class Opened(Table):
    """An input with further columns."""

    fields: tuple[Field, ...] = field(default=())


def fields_of(table: Table) -> dict[str, Field]:
    return {one.name: one for one in table.fields} if isinstance(table, Opened) else {}


def with_fields(table: Table, fields: Collection[Field]) -> Table:
    if not fields:
        return table
    source = f"(select *, {', '.join(f'{one.read} as {quote(one.name)}' for one in fields)} from {table.source})"
    columns = table.columns | {one.name: one.type for one in fields}
    return Opened(
        **vars(table) | {"source": source, "columns": columns, "fields": (*fields_of(table).values(), *fields)}
    )


def opened(db: Connection, table: Table, names: Iterable[str]) -> Table:
    """With each of these that names a value inside a column."""
    found = {}
    for name in (name for name in names if not find_column(table.columns, name)):
        container = container_of(table, name)
        if container and (path := _path(name[len(container) :])) and (one := _field(db, table, container, path)):
            found[one.name] = one
    return with_fields(table, found.values())


def closed(db: Connection, table: Table, select: str, changed: Collection[str] | None = None) -> str:
    """A SELECT from an opened input, with only the input's own columns. Fields that may have `changed` are written."""
    types = columns_of(db, f"(\n{select}\n)") if fields_of(table) else {}
    for one in (one for one in reversed(fields_of(table).values()) if one.name in types):
        name, container = quote(one.name), quote(one.container)
        value = f"if({name} is distinct from cast({one.read} as {types[one.name]}), {one.written}, {container})"
        is_written = changed is None or one.name in changed
        select = f"select * exclude ({name}){f' replace ({value} as {container})' * is_written} from (\n{select}\n)"
    return select


def container_of(table: Table, name: str) -> str | None:
    holding = [own for own in table.columns if name.lower().startswith((f"{own.lower()}.", f"{own.lower()}["))]
    return max((own for own in holding if as_json(table, own)), key=len, default=None)


def as_json(table: Table, column: str) -> str | None:
    """None for a type that can't hold fields."""
    own, value = table.columns[column], quote(column)
    if own in ("JSON", "VARCHAR") or carried_position(own) is not None:
        return f"try_cast(cast({value} as varchar) as json)"
    return f"to_json({value})" if is_typed(own) else None


def is_typed(own: str) -> bool:
    """Whether the column's type fixes the names and types of its fields."""
    return family(own) == "other" and bool(_NESTED.fullmatch(own))


def name_of(container: str, path: Path) -> str:
    return container + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def value_at(table: Table, one: Field) -> str:
    """As JSON."""
    return f"json_extract({as_json(table, one.container)}, {_literal(one.path)})"


def rewritten(table: Table, container: str, values: dict[Path, str | None]) -> str:
    """The container with these JSON values. None removes one."""
    document, own = str(as_json(table, container)), table.columns[container]
    for path, value in values.items():
        document = _with(document, path, value and f"coalesce({value}, json '{_NULL}')")
    text = f"replace(cast({document} as varchar), '{_NULL}', 'null')"
    return f"cast({f'cast({text} as json)' if is_typed(own) else text} as {own})"


def _path(text: str) -> Path | None:
    path = tuple(key or int(position) for key, position in _STEP.findall(text))
    return path if name_of("", path) == text else None


def _literal(path: Path) -> str:
    return literal("$" + "".join(f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in path))


def _field(db: Connection, table: Table, container: str, path: Path) -> Field | None:
    document, name = as_json(table, container), name_of(container, path)
    query = f"select distinct json_type({document}, {_literal(path)}) from {table.source}"
    kinds = {kind for (kind,) in db.execute(query).fetchall()} - {None, "NULL"}
    if not kinds or kinds & {"OBJECT", "ARRAY"}:
        return None
    own = "BIGINT" if kinds <= {"BIGINT", "UBIGINT"} else "DOUBLE" if kinds <= {"BIGINT", "UBIGINT", "DOUBLE"} else None
    own = own or ("BOOLEAN" if kinds == {"BOOLEAN"} else "VARCHAR")
    read = f"try_cast(json_extract_string({document}, {_literal(path)}) as {own})"
    return Field(name, own, container, read, rewritten(table, container, {path: f"to_json({quote(name)})"}), path)


def _with(document: str, path: Path, value: str | None) -> str:
    keys = next((at for at, step in enumerate(path) if isinstance(step, int)), len(path))
    if keys:
        patch = _with(f"json_extract({document}, {_literal(path[:keys])})", path[keys:], value)
        for key in reversed(path[:keys]):
            patch = f"json_object({literal(key)}, {patch})"
        return f"json_merge_patch({document}, {patch})"
    if not path:
        return value or "null"
    at, items = int(path[0]), f"json_extract({document}, '$[*]')"
    item = (
        f"[{_with(f'json_extract({document}, {_literal(path[:1])})', path[1:], value)}]" if value or path[1:] else "[]"
    )
    return f"if(len({items}) > {at}, to_json({items}[:{at}] || {item} || {items}[{at + 2}:]), {document})"
