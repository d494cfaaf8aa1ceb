"""The rows that a fault chooses, and the few things that can be done to them."""

from collections.abc import Mapping
from dataclasses import dataclass

import duckdb

from dyetest.common.errors import ConfigError, unknown
from dyetest.common.sql import NUMBERS, Connection, as_text, columns_of, count, family, find_column, quote
from dyetest.harness.changes.fields import closed
from dyetest.harness.model.baseline import Table

HIT = "dyetest_chosen"
POSITION = "dyetest_position"


@dataclass(frozen=True)
class Corruption:
    select: str
    """The whole input after the fault."""
    rows: int
    """How many rows the fault really touched."""


def by_name(table: Table, inputs: Mapping[str, Table], sql: str) -> str:
    """A WITH clause that lets the SQL read clean rows: the table's own, and those of any input that it names."""
    sources = {name.lower(): (name, other.source) for name, other in inputs.items() if name.lower() in sql.lower()}
    sources[table.name.lower()] = table.name, table.source
    return "with " + ", ".join(
        f"{quote(name)} as not materialized (select * from {source})" for name, source in sources.values()
    )


class ChosenRows:
    def __init__(self, db: Connection, table: Table, where: str | None, inputs: Mapping[str, Table]) -> None:
        self.db = db
        self.table = table
        self.inputs = inputs
        self.columns = table.columns
        self.marked = (
            f"({by_name(table, inputs, where or '')}\n"
            # In a CASE, DuckDB evaluates a costly condition only on the rows that passed the others.
            f" select *, case when cast(({where or 'true'}\n ) as boolean) then true else false end as {HIT}"
            f" from {quote(table.name)})"
        )
        if len(db.extract_statements(f"select * from {self.marked}")) != 1:
            raise ConfigError("`where` must be one condition, with no semicolon.")

    def column(self, name: str | None, *families: str) -> str:
        found = find_column(self.columns, name or "")
        if found is None:
            raise ConfigError(unknown("column", name or "", self.columns))
        if families and family(self.columns[found]) not in families:
            raise ConfigError(f"{found} is {self.columns[found]}, and this kind needs {' or '.join(families)}.")
        return found

    def tally(self) -> tuple[int, int]:
        """How many rows are chosen, and how many there are."""
        chosen, total = self.db.execute(f"select count(*) filter ({HIT}), count(*) from {self.marked}").fetchall()[0]
        return chosen, total

    def select(self, values: dict[str, str] | None = None, source: str | None = None, where: str = "") -> str:
        """Every column, with some replaced or added. An empty value leaves its column out."""
        chosen = {name: quote(name) for name in self.columns} | (values or {})
        listed = ", ".join(v if v == quote(name) else f"{v} as {quote(name)}" for name, v in chosen.items() if v)
        return f"select {listed}\nfrom {source or self.marked}" + (f"\nwhere {where}" if where else "")

    def drop(self) -> Corruption:
        return Corruption(self.select(where=f"not {HIT}"), self.tally()[0])

    def repeat(self) -> Corruption:
        return Corruption(f"{self.select()}\nunion all\n{self.select(where=HIT)}", self.tally()[0])

    def replace_with(self, source: str) -> Corruption:
        """Puts other rows, with the same columns, in place of the chosen ones."""
        chosen, others = self.select(where=HIT), self.select(source=source)
        before, after = (f"({closed(self.db, self.table, select)})" for select in (chosen, others))
        touched = max(
            count(self.db, f"({before} except all {after})"), count(self.db, f"({after} except all {before})")
        )
        return Corruption(f"{self.select(where=f'not {HIT}')}\nunion all\n({others})", touched)

    def rewrite(self, values: dict[str, str], resend: bool = False, windowed: bool = False) -> Corruption:
        """Gives the chosen rows new values, or with `resend` adds copies that have them.

        A column keeps its type if every new value fits, and is widened if not.
        """
        fresh = {name: f"dyetest_new_{number}" for number, name in enumerate(values)}
        computed = ", ".join(f"case when {HIT} then {values[name]} end as {fresh[name]}" for name in values)
        numbered = f"(select *, row_number() over () as {POSITION} from {self.marked})" if windowed else self.marked
        source = f"(select *, {computed}\n from {numbered})"
        old, new = {}, {}
        for name in values:
            fitting = self._fitting_type(source, fresh[name], self.columns[name])
            old[name], new[name] = f"cast({quote(name)} as {fitting})", f"cast({fresh[name]} as {fitting})"
        differs = f"{HIT} and (" + " or ".join(f"{new[name]} is distinct from {old[name]}" for name in values) + ")"
        rows = self.db.execute(f"select count(*) from {source} where {differs}").fetchall()[0][0]
        if resend:
            return Corruption(f"{self.select(old)}\nunion all\n{self.select(new, source, differs)}", rows)
        mixed = {name: f"case when {HIT} then {new[name]} else {old[name]} end" for name in values}
        return Corruption(self.select(mixed, source) + (f"\norder by {POSITION}" if windowed else ""), rows)

    def _fitting_type(self, source: str, value: str, own: str) -> str:
        brought = columns_of(self.db, source)[value]
        if brought in (own, '"NULL"', "NULL"):
            return own
        numeric = family(own) in NUMBERS and family(brought) in NUMBERS
        if numeric and family(own) == "float":
            return "DOUBLE" if self._any(source, f"isfinite({value}) and abs({value}) > 3e38") else own
        for candidate in [own, *_wider(own, brought)]:
            fitted = f"try_cast({value} as {candidate})"
            same_family = numeric or {family(own), family(brought)} <= {"date", "timestamp"}
            back = f"try_cast({fitted} as {brought})" if same_family else as_text(fitted)
            if not self._any(source, f"{back} is distinct from {value if same_family else as_text(value)}"):
                return candidate
        return "DOUBLE" if numeric else "VARCHAR"

    def _any(self, source: str, condition: str) -> bool:
        try:
            return bool(self.db.execute(f"select 1 from {source} where {HIT} and {condition} limit 1").fetchall())
        except duckdb.ConversionException:
            return True


def _wider(own: str, brought: str) -> list[str]:
    if family(own) == "integer" and family(brought) in NUMBERS:
        return {"BIGINT": ["HUGEINT"], "UBIGINT": ["HUGEINT"], "HUGEINT": [], "UHUGEINT": []}.get(
            own, ["BIGINT", "HUGEINT"]
        )
    if family(own) == "decimal" and family(brought) in NUMBERS:
        return [f"DECIMAL(38,{own.split(',')[1]}"]
    return ["TIMESTAMP"] if family(own) == "date" and family(brought) == "timestamp" else []
