"""From cells to typed rows. A column that is already in its plain form costs only one look."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from math import isclose

from dyetest.common.sql import count, literal, quote
from dyetest.common.text import counted
from dyetest.files.cells import CellReader, Cells
from dyetest.files.forms import CHOICES, NO_VALUE, READERS, SQL_TYPES, both_ways, time_of_day, utc_offset

_EDGE_SPACE = r"^[\s\x{a0}\x{200b}\x{feff}]+|[\s\x{a0}\x{200b}]+$"
_TOTAL = "(?i)(grand )?(totals?|sum):?"
_FIGURE = r"\W*\d[\d.,'\s]*(e-\d+)?\W*"
_CLOSING_LINES = 50
_EXPONENT = r"[-+]?\d+(?:[.,](\d*))?[eE]\+?(\d{1,3})"


@dataclass
class TypedRows:
    relation: str
    """Has `source_line`, `unreadable` and the columns."""
    columns: list[str]
    choices: dict[str, str]
    """How the ambiguous values were read."""
    doubts: list[str]
    """Why the rows can't be trusted."""


class ValueReader:
    def __init__(self, reader: CellReader, cells: Cells) -> None:
        self.db, self.table, self.layout, self.options = reader.db, reader.table, reader.layout, reader.options
        self.cells, self.notes = cells, reader.notes
        self.choices: dict[str, str] = {}
        self.doubts: list[str] = []
        self.forms: dict[str, tuple[str, str]] = {}
        """For a column, its kind and the table in which each distinct text is read both ways."""
        self.constants = {name: value for name, value in self.layout.constants.items() if name not in cells.names}
        self.unusual = self._unusual() + list(self.constants)
        self.tidy = self._without_total(self._tidy())

    def read(self) -> TypedRows:
        """With the layout's types."""
        kinds = {name: self.layout.kind(name) or "text" for name in [*self.cells.names, *self.constants]}
        values = {name: f"cast(tidy.{quote(name)} as {SQL_TYPES[kind]})" for name, kind in kinds.items()}
        for name in self.unusual:
            if kinds[name] != "text":
                self.read_forms(name, kinds[name])
            elif name in self.layout.identifiers:
                self.note_lost_digits(name)
        for name in self.forms:
            values[name] = self.choose(name) or f"{self.forms[name][1]}.one"
            if name in self.layout.past:
                self.doubt_short_years(name, values[name])
        months, times = self.layout.month_of.items(), self.layout.time_of.items()
        derived = {month: f"strftime({values[day]}, '%Y-%m')" for month, day in months if day in values}
        # A column of plain dates has no forms, and no times.
        derived |= {time: self._times_in(day, values[day]) for time, day in times if day in self.forms}
        for offset, time in self.layout.offset_of.items():
            if written := [name for name in (time, self.layout.time_of[time]) if name in self.forms]:
                is_timed = " or ".join(f"{of[time]} is not null" for of in (values, derived) if time in of)
                derived[offset] = f"case when {is_timed} then coalesce({', '.join(map(self._offsets_in, written))}) end"
        for name, value in derived.items():
            given = f"case when tidy.{quote(name)} is null then {value} else {values.get(name)} end"
            values[name] = given if name in values else value
        self.db.execute(f"""
            create temp {"table" if self.forms else "view"} {self.table}_typed as
            select
                tidy.source_line,
                {self._unreadable({name: values[name] for name in sorted(self.forms)})} as unreadable,
                {", ".join(f"{value} as {quote(name)}" for name, value in values.items())}
            from {self.joined()}
        """)
        return TypedRows(f"{self.table}_typed", list(values), self.choices, self.doubts)

    def joined(self) -> str:
        """The rows as `tidy`, beside their forms. Each form was read once, however many rows have it."""
        joins = [f"left join {of} on {of}.written = tidy.{quote(name)}" for name, (_, of) in self.forms.items()]
        return f"{self.tidy} as tidy {' '.join(joins)} {'order by tidy.source_line' if joins else ''}"

    def first(self, name: str, texts: str) -> tuple[int, str] | None:
        """The first line on which a column has one of the texts that a query gives, and that text."""
        if not count(self.db, f"({texts})"):
            return None
        found = f"select source_line, {quote(name)} from {self.tidy} where {quote(name)} in ({texts})"
        return self.db.execute(f"{found} order by 1 limit 1").fetchall()[0]

    def read_forms(self, name: str, kind: str) -> None:
        table = f"{self.table}_forms_{len(self.forms)}"
        values = f"select {quote(name)} as written from {self.tidy}"
        if kind in ("number", "integer") and not self.cells.has_exact_numbers:
            values += f" where not {_is_cut(quote(name))}"
        self.db.execute(f"create or replace temp table {table} as {both_ways(kind, f'({values})')}")
        self.forms[name] = kind, table

    def choose(self, name: str) -> str | None:
        """SQL for the reading of a column's forms that holds. None, with a doubt, if nothing settles which."""
        kind, table = self.forms[name]
        option, mark = READERS[kind][0], self.cells.usual_mark
        first, second = CHOICES[option]
        doubtful = f"select written from {table} where one <> other"
        if not (chosen := getattr(self.options, option)):
            if not (found := self.first(name, doubtful)):
                return f"coalesce({table}.one, {table}.other)"
            # A value that can be read only one way shows how the file writes the others.
            one_way = "select distinct other is null from {} where (one is null) <> (other is null)"
            alike = [one_way.format(of) for other, of in self.forms.values() if READERS[other][0] == option]
            shown = {first if is_first else second for sql in alike for (is_first,) in self.db.execute(sql).fetchall()}
            # Points in a date mean day first. In a number they mean decimals, where commas separate the values.
            usual = "not contains(written, ',')" if option == "decimal" else "contains(written, '.')"
            is_usual = not count(self.db, f"({doubtful})", f"not ({usual})")
            shown |= {first} if is_usual and (mark == "point" or option == "dates") else set()
            # Semicolons speak for decimal commas: enough to doubt a stray point, and not enough to settle 1,234.
            shown |= {second} if shown and option == "decimal" and mark == "comma" else set()
            if len(shown) != 1:
                self.doubts.append(
                    f"Line {found[0]}: the value '{found[1]}' in column {name} can mean two things, and the rest of "
                    f"the file doesn't settle which. Choose with --{option} {first} or --{option} {second}."
                )
                return None
            chosen = shown.pop()
        self.choices[name] = chosen
        return f"{table}.one" if chosen == first else f"{table}.other"

    def doubt_short_years(self, name: str, value: str) -> None:
        """26/07/31 may have its year first, and then the file's other dates are misread too."""
        far = rf"not regexp_matches(written, '\d{{4}}') and cast({value} as text) > '{month_in(days=366)}-99'"
        if found := self.first(name, f"select written from {self.forms[name][1]} where {far}"):
            self.doubts.append(
                f"Line {found[0]}: the value '{found[1]}' in column {name} reads as more than a year ahead. "
                "Write years with four digits: YYYY-MM-DD."
            )

    def note_lost_digits(self, name: str) -> None:
        cut = f"select {quote(name)} from {self.tidy} where contains({quote(name)}, 'E+') and {_is_cut(quote(name))}"
        if found := self.first(name, cut):
            self.notes.append(
                f"Line {found[0]}: the value '{found[1]}' in column {name} may have lost digits, as when Excel "
                "shortens a long number. If so, export the file again with the column as text."
            )

    def untouched(self, name: str) -> str:
        """SQL for a column of `joined` with the spaces around its values. Only for an inferred layout."""
        return f"tidy.{quote(' ' * (name in self.unusual) + name)}"

    def _times_in(self, name: str, day: str) -> str:
        """SQL for the time of day in a date column.

        Where all are midnight, that is only how dates were stored. On the first of a month it is kept all the same,
        since it decides which month a row belongs to.
        """
        table = self.forms[name][1]
        clock = f"case when coalesce(one, other) is not null then {time_of_day('written')} end"
        self.db.execute(f"""
            create or replace temp table {table} as
            select
                * exclude (clock),
                case when max(clock) over () > '00:00:00' or day({day}) = 1 then clock end as clock
            from (select *, {clock} as clock from {table}) as {table}
        """)
        return f"{table}.clock"

    def _offsets_in(self, name: str) -> str:
        """SQL for the offset from UTC in a date or time column."""
        table = self.forms[name][1]
        offset = utc_offset("written")
        self.db.execute(f"create or replace temp table {table} as select *, {offset} as utc from {table}")
        return f"{table}.utc"

    def _unusual(self) -> list[str]:
        """The columns with a value that a plain cast would not read rightly."""
        has_point = (self.options.decimal or self.cells.usual_mark) == "point"
        month = r"(19|20|21)\d\d-(0[1-9]|1[0-2])"
        patterns = {
            "number": r"-?\d{1,13}(\.\d+)?" if has_point else r"-?\d{1,13}",
            "integer": r"-?\d{1,9}",
            "month": month,
            "date": rf"{month}-\d\d",
            "time": r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d",
        }

        def is_unusual(name: str) -> bool:
            kind, values = (
                self.layout.kind(name) or "text",
                f"from (select {quote(name)} as v from {self.cells.relation})",
            )
            if kind == "text":
                # Most values are ruled out without a pattern, which would take four times as long.
                ends = " or ".join(f"suffix(v, chr({code}))" for code in (9, 10, 13, 32))
                values += f" where v < '!' or prefix(v, '=') or strlen(v) <> length(v) or {ends}"
                is_odd = f"{trimmed('v')} is distinct from v"
                if name in self.layout.identifiers:
                    values += " or contains(v, '+')"
                    is_odd += " or contains(v, 'E+')"
            else:
                is_odd = f"not regexp_full_match(v, '{patterns[kind]}')"
                is_odd += " or (v is not null and try_cast(v as date) is null)" if kind == "date" else ""
            forms = values if kind == "number" else f"select distinct v from ({values})"
            return bool(self.db.execute(f"select bool_or({is_odd}) from ({forms})").fetchall()[0][0])

        return list(filter(is_unusual, self.cells.names))

    def _tidy(self) -> str:
        """Trimmed cells, without empty rows."""
        texts = {name: trimmed(quote(name)) if name in self.unusual else quote(name) for name in self.cells.names}
        texts |= {name: trimmed(literal(value)) for name, value in self.constants.items()}
        is_empty = " and ".join(f"{quote(name)} is null" for name in self.cells.names)
        if self.layout.is_inferred:
            # No heading begins with a space.
            texts |= {f" {name}": _as_text(quote(name)) for name in self.unusual}
            is_empty = "false" if self.cells.has_records else is_empty
        selected = ", ".join(f"{text} as {quote(name)}" for name, text in texts.items())
        tidy, empty = self.cells.relation, list(self.cells.empty_lines)
        if self.unusual or count(self.db, tidy, is_empty):
            tidy, rows = f"{self.table}_tidy", f"(select source_line, {selected} from {tidy})"
            self.db.execute(f"create temp table {tidy} as from {rows} where not ({is_empty})")
            if self.layout.is_inferred:
                dropped = f"select source_line from {self.cells.relation} anti join {tidy} using (source_line)"
                empty += [line for (line,) in self.db.execute(dropped).fetchall()]
        if empty and self.layout.is_inferred:
            self.notes.append(f"Skipped {counted(len(empty), 'line')} without values (first: line {min(empty)}).")
        return tidy

    def _without_total(self, rows: str) -> str:
        """A spreadsheet's closing total would double every sum. The footer under it goes too."""
        names = self.cells.names
        columns, key = ", ".join(map(quote, names)), [*self.layout.identifiers, *names][0]
        last = self.db.execute(f"select coalesce(max(source_line), 0) from {rows}").fetchall()[0][0]
        end = f"select source_line, {columns} from {rows} where source_line > {last - _CLOSING_LINES} order by 1 desc"
        total, kept, is_whole = None, None, False
        for line, *values in self.db.execute(end).fetchall():
            filled = {name: value for name, value in zip(names, values, strict=True) if value is not None}
            has_gap = any(name in names and name not in filled for name in self.layout.required or names)
            label = next(iter(filled.values()), "")
            if any(re.fullmatch(_TOTAL, one) for one in (filled.get(key, ""), label * has_gap)):
                # In a file of unknown columns, a label that other rows have too is data.
                if not self.layout.types and count(self.db, rows, f"coalesce({columns}) = {literal(label)}") > 1:
                    break
                texts = [value for value in filled.values() if not re.fullmatch(_FIGURE, value)]
                if self.layout.types or (has_gap and len(texts) == 1) or self._adds_up(rows, line, filled):
                    total, is_whole = line, not has_gap
                else:
                    kept = f"Line {line} says '{label}' but doesn't add up, so it is kept. If it is a total, delete it."
            elif total or not has_gap or len(filled) > 2:
                break
        if total is None:
            self.notes += [kept] if kept else []
            return rows
        note = f"Line {total} is a total, and is left out"
        note += f" with {counted(last - total, 'line')} under it." if total < last else "."
        self.notes.append(note + " If it is data, move it above another row." * is_whole)
        return f"(from {rows} where source_line < {total})"

    def _adds_up(self, rows: str, line: int, filled: dict[str, str]) -> bool:
        """Whether a cell is the sum of those above it, give or take rounding, with either decimal mark."""
        for name in (name for name, value in filled.items() if re.fullmatch(_FIGURE, value)):
            cells = f"(select source_line, {quote(name)} as written from {rows} where source_line <= {line})"
            sums = self.db.execute(f"""
                select sum(try_cast(one as double)), sum(try_cast(other as double))
                from {cells} join ({both_ways("digits", cells)}) using (written)
                group by source_line = {line}
            """).fetchall()
            if sums[1:] and any(a and b and isclose(a, b, rel_tol=1e-4) for a, b in zip(*sums, strict=True)):
                return True
        return False

    def _unreadable(self, values: dict[str, str]) -> str:
        """A JSON object of what could not be read. In an optional column, N/A and the like are just blank."""
        members = []
        for name, value in values.items():
            written = f"tidy.{quote(name)}"
            is_given = (
                f"{written} is not null" if name in self.layout.required else f"lower({written}) not in {NO_VALUE}"
            )
            if self.forms[name][0] == "time":
                # This is how a workbook's midnight comes.
                is_given += rf" and not regexp_full_match({written}, '\d{{4}}-\d\d-\d\d')"
            members.append(f"""case when {value} is null and {is_given} then '"{name}": ' || to_json({written}) end""")
        return f"'{{' || nullif(concat_ws(', ', {', '.join(members)}), '') || '}}'" if members else "null::text"


def month_in(days: int) -> str:
    return f"{date.today() + timedelta(days):%Y-%m}"


def trimmed(cell: str) -> str:
    bare = f"regexp_replace({cell}, '{_EDGE_SPACE}', '', 'g')"
    return f"nullif({_as_text(bare)}, '')"


def _as_text(cell: str) -> str:
    # Exports write ="00417" so that Excel keeps the zeros.
    return rf"""nfc_normalize(regexp_replace({cell}, '^="([^"]*)"$', '\1'))"""


def _is_cut(cell: str) -> str:
    """The digits of 1.23E+05 stop short of the units."""
    decimals, exponent = (f"regexp_extract({cell}, '^{_EXPONENT}$', {part})" for part in (1, 2))
    return f"coalesce(length({decimals}) < try_cast({exponent} as integer), false)"
