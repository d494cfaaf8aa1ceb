"""Writing DuckDB SQL safely: names, literals and families of types."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Literal

import duckdb

from dyetest.common.errors import gist

Connection = duckdb.DuckDBPyConnection
Columns = dict[str, str]
"""Column name to DuckDB type, in the relation's order."""

Family = Literal["integer", "decimal", "float", "text", "date", "timestamp", "boolean", "other"]
NUMBERS = ("integer", "decimal", "float")

_FAMILIES: list[tuple[str, Family]] = [
    (r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?", "integer"),
    (r"DECIMAL\(\d+, ?\d+\)", "decimal"),
    (r"FLOAT|DOUBLE", "float"),
    (r"VARCHAR( COLLATE \S+)?|ENUM\(.*\)", "text"),
    (r"DATE", "date"),
    (r"TIMESTAMP(_S|_MS|_NS| WITH TIME ZONE)?", "timestamp"),
    (r"BOOLEAN", "boolean"),
]


class QueryError(duckdb.Error):
    """A server refused a query. It is one of DuckDB's errors, so that the engines catch both alike."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"Server Error: {cause}")


@cache
def family(column_type: str) -> Family:
    return next((name for pattern, name in _FAMILIES if re.fullmatch(pattern, column_type, re.S)), "other")


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@cache
def _reserved_words() -> frozenset[str]:
    query = "select keyword_name from duckdb_keywords() where keyword_category <> 'unreserved'"
    with duckdb.connect() as db:
        return frozenset(word for (word,) in db.execute(query).fetchall())


@cache
def has_setting(name: str) -> bool:
    """Whether this version of DuckDB knows it."""
    with duckdb.connect() as db:
        return bool(db.execute("select 1 from duckdb_settings() where name = ?", [name]).fetchall())


def plain(name: str) -> str:
    """A name as a person would type it: quoted only where it must be."""
    return name if re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in _reserved_words() else quote(name)


def literal(value: object) -> str:
    return "null" if value is None else "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def as_text(value: str) -> str:
    return f"cast({value} as varchar)"


@lru_cache(maxsize=4096)
def parsed(sql: str) -> Any:
    """For SQL that runs again and again. On small tables, parsing is a fifth of a query's cost."""
    statements = duckdb.extract_statements(sql)
    return statements[0] if len(statements) == 1 and statements[0].type.name != "MULTI" else sql


def columns_of(db: Connection, source: str) -> Columns:
    bound = db.sql(parsed(f"select * from {source}"))
    return dict(zip(bound.columns, map(str, bound.types), strict=True))


def count(db: Connection, source: str, where: str = "true") -> int:
    return int(db.execute(f"select count(*) from {source} where {where}").fetchall()[0][0])


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower()


def find_column(columns: Columns, name: str) -> str | None:
    """The column's real spelling. DuckDB ignores case, so we do."""
    alike = (real for real in columns if _folded(real) == _folded(name))
    return name if name in columns else next(alike, None)


@dataclass(frozen=True)
class Relation:
    database: str
    schema: str
    name: str
    spelt: str = field(default="", compare=False)
    """On a server, the name as dbt writes it."""

    def __str__(self) -> str:
        return self.spelt or f"{quote(self.database)}.{quote(self.schema)}.{quote(self.name)}"

    @property
    def key(self) -> tuple[str, str, str]:
        return self.database.lower(), self.schema.lower(), self.name.lower()


def cause_of(error: Exception) -> str:
    """A database's complaint as a sentence, without dbt's headings and without what Spark and DuckDB append."""
    cause = re.split(" SQLSTATE| Candidate functions", gist(error))[0]
    return re.sub("Server Error: |Database Error |Runtime Error ", "", cause).rstrip(".") + "."
