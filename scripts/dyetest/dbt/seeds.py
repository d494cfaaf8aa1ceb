"""What dbt makes of the text in a seed's column, asked of dbt's own reader."""

from functools import cache, lru_cache
from typing import Any

import agate  # type: ignore[import-untyped]
from dbt_common.clients.agate_helper import build_type_tester

from dyetest.common.sql import Family

_FAMILIES: list[tuple[type, Family]] = [
    (agate.Text, "text"),
    (agate.Boolean, "boolean"),
    (agate.DateTime, "timestamp"),
    (agate.Date, "date"),
]


@cache
def _tester() -> Any:
    return build_type_tester(text_columns=())


@lru_cache(maxsize=256)
def read_column(texts: tuple[str, ...]) -> tuple[Family, dict[str, str | None]]:
    """The type that dbt guesses for a column with these values, and the value that it takes each for."""
    table = agate.Table([(text,) for text in texts], ["value"], _tester())
    values = {text: None if row[0] is None else str(row[0]) for text, row in zip(texts, table.rows, strict=True)}
    for own, family in _FAMILIES:
        if isinstance(table.column_types[0], own):
            return family, values
    has_decimals = bool(texts) and table.aggregate(agate.MaxPrecision("value"))
    return "float" if has_decimals else "integer", values
