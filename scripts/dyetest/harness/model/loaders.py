"""How the user's dbt turns an input's CSV file into a table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SeedLoader:
    column_types: dict[str, str]
    dialect: str
    copy_options: str
    """Of the COPY with which dbt-duckdb loads the file. Empty where dbt inserts the values that it has read."""
    keeps_types: bool = False
    """Whether a plain `dbt build` fills the table that is there, and does not make it anew."""


@dataclass(frozen=True)
class CsvReader:
    """A source's own call of read_csv."""

    options: str
    """All that follows the path in that call."""
    layout: str
    """The options of a COPY that writes a file like the user's."""
    skipped_lines: int
    decimal_mark: str


class ReadOnDemand(str):
    """The SELECT of a file with a value that its reader refuses. As a view, it fails only those who read that value."""


def stored_as(select: str) -> str:
    return "view" if isinstance(select, ReadOnDemand) else "table"
