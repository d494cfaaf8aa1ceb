"""Four things about a run that vary independently."""

from dataclasses import dataclass
from typing import Literal

from dyetest.databases.statements import dialect_of


@dataclass(frozen=True)
class Placement:
    dialect: str = "duckdb"
    """sqlglot's name for the SQL that dbt compiles to."""
    inputs_in: Literal["files", "server"] = "files"
    """Where the user's inputs live. Each query to a server may cost money."""
    runs_in: Literal["duckdb", "server"] = "duckdb"
    """Where a fault's SQL runs."""
    guard: Literal["files", "schemas"] = "files"
    """What dbt may write to: the sandbox's folder, with every hook, or scratch schemas, with most hooks skipped."""


def placement_for(adapter: str) -> Placement:
    return Placement() if adapter == "duckdb" else Placement(dialect_of(adapter), "server", "server", "schemas")
