"""What dbt makes of the text in a seed's column, asked of dbt's own reader."""

from functools import cache, lru_cache
from typing import Any

from dyetest.common.sql import Family

_FAMILIES: dict[str, Family] = {"Text": "text", "Boolean": "boolean", "DateTime": "timestamp", "Date": "date"}
"""By the name of agate's type."""


@cache
def _tester() -> Any:
    from dbt_common.clients.agate_helper import build_type_tester

    return build_type_tester(text_columns=())


@lru_cache(maxsize=256)
def read_column(texts: tuple[str, ...]) -> tuple[Family, dict[str, str | None]]:
    """The type that dbt guesses for a column with these values, and the value that it takes each for."""
    # Imported here, as only workers need dbt, and they start after the parent's imports.
    import agate  # type: ignore[import-untyped]

    table = agate.Table([(text,) for text in texts], ["value"], _tester())
    values = {text: None if row[0] is None else str(row[0]) for text, row in zip(texts, table.rows, strict=True)}
    for own, family in _FAMILIES.items():
        if isinstance(table.column_types[0], getattr(agate, own)):
            return family, values
    has_decimals = bool(texts) and table.aggregate(agate.MaxPrecision("value"))
    return "float" if has_decimals else "integer", values
