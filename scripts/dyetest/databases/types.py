"""A server's types in DuckDB, and back."""

import re

from sqlglot import exp

from dyetest.common.errors import ConfigError
from dyetest.common.sql import family

UNBOUNDED = "DECIMAL(38,9)"
"""Stands for a decimal of no stated size, until its values tell."""

_LOCAL_TYPES = {
    r"tinyint|byte": "TINYINT",
    r"smallint|short|int2": "SMALLINT",
    r"int|integer|int4": "INTEGER",
    r"bigint|long|int8|int64": "BIGINT",
    r"(big)?(numeric|decimal)|number|fixed": UNBOUNDED,
    r"real|float\d*|double( precision)?": "DOUBLE",
    r"(text|string|n?(var)?char|character( varying)?)(\(\d+\))?": "VARCHAR",
    r"(.*\.)?citext": "VARCHAR",
    r"bool(ean)?": "BOOLEAN",
    r"date": "DATE",
    r"timestamp(_ntz)?(\(\d\))?( without time zone)?|datetime": "TIMESTAMP",
    r"timestamp(_l?tz|tz)(\(\d\))?|timestamp(\(\d\))? with time zone": "TIMESTAMP WITH TIME ZONE",
    r"uuid": "UUID",
}


def local_type(own: str) -> str | None:
    """None for a type that DuckDB has no twin of."""
    own = own.lower()
    if re.fullmatch(r"number\(\d+, ?0\)", own):
        return "HUGEINT"  # Snowflake has no other whole numbers.
    if sized := re.fullmatch(r"(?:numeric|decimal|number)\((\d+), ?(-?\d+)\)", own):
        digits, decimals = map(int, sized.groups())
        return f"DECIMAL({digits},{decimals})" if 0 <= decimals <= digits <= 38 else UNBOUNDED
    return next((local for pattern, local in _LOCAL_TYPES.items() if re.fullmatch(pattern, own)), None)


def carrier(position: int) -> str:
    """Holds the text of a value that DuckDB has no type for. It is not of the text family, so no fault edits it."""
    return f"UNION(column_{position} VARCHAR)"


def carried_position(local: str) -> int | None:
    match = re.fullmatch(r"UNION\(column_(\d+) VARCHAR\)", local)
    return int(match[1]) if match else None


def server_type(local: str, dialect: str) -> str:
    if family(local) == "other" and local not in ("UUID", "TIME", "JSON", '"NULL"'):
        raise ConfigError(f"a column of the type {local} can't be sent to the server.")
    if family(local) == "text" or local == '"NULL"':
        local = "TEXT"
    elif family(local) == "integer" and local.startswith(("U", "HUGE")):
        local = "DECIMAL(38,0)"
    elif local.startswith("TIMESTAMP_"):
        local = "TIMESTAMP"
    if local == "TIMESTAMP":
        # Spark's TIMESTAMP is what people use there, although DuckDB's is more like its TIMESTAMP_NTZ.
        return exp.DataType.build(local).sql(dialect)
    return exp.DataType.build(local, dialect="duckdb").sql(dialect)
