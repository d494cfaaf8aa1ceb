"""Rows that are already there, and change."""

from dyetest.common.sql import as_text, quote
from dyetest.harness.planning.arrivals import Arrival, is_update
from dyetest.harness.planning.roles import Roles


def labels_of(roles: Roles) -> list[str]:
    """Free text that no rule is likely to be about, such as a name or a city."""
    taken = {*roles.identifiers, *roles.categories, *roles.measures, *roles.tested_unique, *roles.skip_columns}
    return [
        name
        for name, column in roles.columns.items()
        if name not in taken and column.family == "text" and not column.is_time and column.distinct > 1
    ]


def updated(roles: Roles, arrival: Arrival | None, chosen: str, columns: list[str]) -> str:
    """The input, in which the chosen rows have another row's value in these columns, and the latest update time."""
    source, values = roles.table.source, {}
    for name in columns:
        low, high = (f"(select {end}({quote(name)}) from {source})" for end in ("min", "max"))
        values[name] = f"case when {as_text(quote(name))} = {as_text(high)} then {low} else {high} end"
    loaded = arrival.column if arrival and arrival.kind == "load" else None
    for column in (column for column in roles.columns.values() if is_update(column) or column is loaded):
        step = "1 second" if column.family == "timestamp" or "%S" in (column.time_format or "") else "1 day"
        values[column.name] = column.from_time(f"(select max({column.as_time}) + interval {step} from {source})")
    changed = (
        f"case when ({chosen}) and {quote(name)} is not null then {value} else {quote(name)} end as {quote(name)}"
        for name, value in values.items()
    )
    return f"select * replace ({', '.join(changed)}) from {source}"
