"""DuckDB, in this process."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb

from dyetest.common.errors import ConfigError, gist
from dyetest.common.sql import NUMBERS, Columns, Connection, as_text, columns_of, family, literal, parsed, quote
from dyetest.databases.base import Database, Row, with_sources

OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}


class DuckDB(Database):
    def __init__(self, db: Connection, preamble: str = "") -> None:
        super().__init__("duckdb", db)
        self.preamble = preamble

    def fetch(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        if self.preamble:
            self.local.execute(self.preamble)
        result = self.local.execute(sql, list(parameters)) if parameters else self.local.execute(parsed(sql))
        return result.fetchall() if result.description else []

    def columns(self, source: str) -> Columns:
        return columns_of(self.local, source)

    def append(self, table: str, columns: Sequence[str], select: str) -> None:
        self.fetch(f"insert into {table} ({', '.join(map(quote, columns))}) {select}")

    def stored(self, select: str, name: str = "stored") -> str:
        self.fetch(f"create or replace temp table dyetest_{name} as (\n{select})")
        return f"temp.dyetest_{name}"

    def at_hand(self, source: str, name: str) -> str:
        return source

    def only_reads(self, sql: str) -> bool:
        try:
            return all(statement.type.name == "SELECT" for statement in self.local.extract_statements(sql))
        except duckdb.Error:
            return True

    def translated(self, select: str, sources: Mapping[str, str]) -> str:
        if len(self.local.extract_statements(select)) != 1:
            raise duckdb.ParserException("It is more than one statement.")
        return with_sources(select, sources)

    def answer(self, query: str) -> str:
        result = self.local.execute(parsed(query))
        return repr((result.description, result.fetchall()))

    def weighted(self, before: str, after: str) -> str:
        # Most rows stay in their place, and passing over those is far cheaper than grouping them.
        return f"""
            with dyetest_moved (old_key, old_hash, new_key, new_hash) as materialized (
                select * from ({before}) as clean positional join ({after}) as faulty
                where clean.hashed is distinct from faulty.hashed or clean.row_key is distinct from faulty.row_key
            )
            select old_key as row_key, old_hash as hashed, -1 as weight from dyetest_moved where old_hash is not null
            union all
            select new_key, new_hash, 1 from dyetest_moved where new_hash is not null
        """

    def month_of(self, time: str) -> str:
        return f"date_trunc('month', cast({time} as date))"

    def row_hash(self, columns: Columns, names: Collection[str], clean: Columns) -> str:
        # A number that its clean type can't hold is a change, even where it rounds to the clean value.
        misfits = [
            f"try_cast(try_cast({quote(name)} as {clean[name]}) as {columns[name]}) is distinct from {quote(name)}"
            for name in names
            if _is_widened(columns[name], clean.get(name, ""))
        ]
        mark = f" + cast({' or '.join(misfits)} as hugeint)" if misfits else ""
        return super().row_hash(columns, names, clean) + mark

    def _hash(self, values: list[str]) -> str:
        # Hashed twice, because DuckDB combines columns too simply for a sum to notice values that changed rows.
        return f"hash(hash({', '.join(values) or '0'}))"

    def of_any_width(self, number: str, own: str, clean: str) -> str:
        return f"try_cast({number} as {clean})" if _is_widened(own, clean) else number

    def _exact(self, name: str, own: str) -> str:
        return as_text(quote(name)) if family(own) == "other" or own.startswith("ENUM") else quote(name)


def _is_widened(own: str, clean: str) -> bool:
    return own != clean and family(own) in NUMBERS and family(clean) in ("integer", "decimal")


def open_file(file: Path, read_only: bool) -> Connection:
    try:
        return duckdb.connect(file, read_only, OFFLINE)
    except duckdb.Error as error:
        raise _not_opened(file, error) from None


def attach_read_only(db: Connection, file: Path, alias: str) -> None:
    try:
        db.execute(f"attach {literal(file)} as {quote(alias)} (read_only, type duckdb)")
    except duckdb.Error as error:
        raise _not_opened(file, error) from None


def _not_opened(file: Path, error: duckdb.Error) -> ConfigError:
    if any(sign in str(error) for sign in ("lock on file", "another process", "different configuration")):
        return ConfigError(
            f"The database {file} is locked. Another program has it open, and nothing was changed. "
            "Close that program (dbt, a notebook, a SQL editor), or wait for its build to end, and try again."
        )
    return ConfigError(f"Can't open the database {file}: {gist(error)}")
