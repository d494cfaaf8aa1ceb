"""What an input's columns hold, from one scan."""

import re
from dataclasses import dataclass

from dyetest.common.column_names import IDENTIFIER, NamePattern
from dyetest.common.sql import NUMBERS, Connection, Family, as_text, count, family, literal, plain, quote
from dyetest.harness.changes.text_forms import NumberForm, number_form, time_format
from dyetest.harness.model.baseline import Table

EXACT_UP_TO = 200_000
_TIME_NAME = NamePattern(r"period|month|date|day|year|(^|_)(dt|ds)$", re.I)
_EPOCH_NAME = NamePattern(r"time|date|epoch|creat|updat|(^|_)(at|ts)$", re.I)


@dataclass
class Column:
    name: str
    type: str
    filled: int
    distinct: int
    low: str | None
    high: str | None
    longest: int
    is_unique: bool = False
    time_format: str | None = None
    """For a time that is stored as text or as a number."""
    number_form: NumberForm | None = None
    """For text that could be a number. Only a measure is taken for one."""

    @property
    def family(self) -> Family:
        return family(self.type)

    @property
    def is_time(self) -> bool:
        return self.family in ("date", "timestamp") or self.time_format is not None

    @property
    def is_number(self) -> bool:
        return self.family in NUMBERS and not self.is_time

    @property
    def is_epoch(self) -> bool:
        """Whether it is a time in seconds or milliseconds since 1970."""
        ends = (self.low, self.high) if self.family == "integer" and _EPOCH_NAME.search(self.name) else [None]
        return all(re.fullmatch(r"[1-3]\d{9}(\d{3})?", end or "") for end in ends)

    @property
    def is_named_like_a_key(self) -> bool:
        return bool(IDENTIFIER.search(self.name))

    @property
    def as_number(self) -> str:
        return self.number_form.read(plain(self.name)) if self.number_form else plain(self.name)

    @property
    def is_figure(self) -> bool:
        return self.is_number or self.number_form is not None

    @property
    def is_whole(self) -> bool:
        return not self.number_form.decimals if self.number_form else self.family == "integer"

    @property
    def sorts_by_time(self) -> bool:
        return (self.time_format or "%Y").startswith("%Y")

    @property
    def as_time(self) -> str:
        value = quote(self.name)
        return f"try_strptime({as_text(value)}, {literal(self.time_format)})" if self.time_format else value

    def from_time(self, time: str) -> str:
        return f"cast({f'strftime({time}, {literal(self.time_format)})' if self.time_format else time} as {self.type})"


def profile_columns(db: Connection, table: Table) -> tuple[int, dict[str, Column]]:
    rows = count(db, table.source)
    distinct = "count(distinct {})" if rows <= EXACT_UP_TO else "approx_count_distinct({})"
    figures = []
    for name, own in table.columns.items():
        value = as_text(quote(name)) if family(own) in ("other", "text") else quote(name)
        longest = f"max(length({value}))" if family(own) == "text" else "0"
        figures += [
            f"count({value})",
            distinct.format(value),
            as_text(f"min({value})"),
            as_text(f"max({value})"),
            longest,
        ]
    found = db.execute(f"select {', '.join(figures)} from {table.source}").fetchall()[0]
    columns = {}
    for position, (name, own) in enumerate(table.columns.items()):
        filled, different, low, high, length = found[5 * position : 5 * position + 5]
        column = columns[name] = Column(name, own, filled, different, low, high, length or 0)
        if rows <= EXACT_UP_TO or different < 0.6 * filled:
            column.is_unique = filled > 0 and different == filled
        else:
            column.is_unique = is_key(db, f"(select * from {table.source} where {quote(name)} is not null)", [name])
        if own == "VARCHAR" or (column.family == "integer" and _TIME_NAME.search(name)):
            column.time_format = time_format(db, table, name, bool(_TIME_NAME.search(name))) if filled else None
        if own == "VARCHAR" and not column.time_format and re.search(r"\d", f"{low}{high}") and column.longest < 32:
            column.number_form = number_form(db, table, name)
        if column.number_form:
            ends = f"select min({column.as_number}), max({column.as_number}) from {table.source}"
            column.low, column.high = map(str, db.execute(ends).fetchall()[0])
    return rows, columns


def is_key(db: Connection, source: str, names: list[str]) -> bool:
    listed = ", ".join(map(quote, names))
    return not db.execute(f"select 1 from {source} group by {listed} having count(*) > 1 limit 1").fetchall()
