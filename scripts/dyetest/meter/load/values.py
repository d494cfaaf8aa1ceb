"""From cells to typed rows. A column that is already in its plain form costs only one look."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from dyetest.common.errors import ConfigError
from dyetest.common.sql import Connection, literal, quote
from dyetest.files.cells import Cells
from dyetest.files.closing import without_total
from dyetest.files.csv_types import NO_VALUE, READINGS
from dyetest.files.dataset_files import EDGE_SPACE
from dyetest.meter.contract import SQL_TYPES, Contract
from dyetest.meter.settings import LoadSettings

_YEARS = "between 1900 and 2199"
_MORE_MONTHS = ["%m.%Y", "%m-%Y", "%b-%y", "%B-%Y", "%b. %Y", "%Y %b", "%Y-%b", "%YM%m"]
_SHORT_YEARS = [f"%d{mark}{month}{mark}%y" for mark in "- /" for month in ("%b", "%B")]
_IDENTIFIERS = ("subscriber", "meter_id")
_EXPONENT = r"[-+]?\d+(?:[.,](\d*))?[eE]\+?(\d{1,3})"


def _number(mark: str) -> str:
    return f"try_cast({READINGS[mark]} as {SQL_TYPES['number']})"


def _integer(mark: str) -> str:
    return f"case when {_number(mark)} % 1 = 0 then try_cast({_number(mark)} as integer) end"


def _date(order: str) -> str:
    # The day as written: a time zone must not move a reading into another month.
    iso = r"try_cast(regexp_extract(v, '^(\d{4}-\d\d?-\d\d?)([T ]\d.*)?$', 1) as date)"
    compact = r"case when regexp_full_match(v, '\d{8}') then try_strptime(v, '%Y%m%d') end"
    excel = r"case when regexp_full_match(v, '[2-6]\d{4}([.,]\d+)?') then date '1899-12-30' + left(v, 5)::integer end"
    short = rf"try_strptime(regexp_replace(v, ' \d\d?:\d\d.*', ''), {_SHORT_YEARS})"
    day = f"coalesce({iso}, {compact}, {excel}, {short}, {READINGS['named']}, {READINGS[order.replace('-', ' ')]})"
    return f"case when year({day}) {_YEARS} then cast({day} as date) end"


def _month(order: str) -> str:
    compact = r"case when regexp_full_match(v, '\d{6}') then try_strptime(v, '%Y%m') end"
    other = f"coalesce({compact}, try_strptime({READINGS['month']}, '%Y-%m'), try_strptime(v, {_MORE_MONTHS}))"
    return f"strftime(coalesce({_date(order)}, case when year({other}) {_YEARS} then {other} end), '%Y-%m')"


_READERS = {"number": _number, "integer": _integer, "date": _date, "month": _month}
_SETTING = {"number": "decimal", "integer": "decimal", "date": "dates", "month": "dates"}
_CHOICES = {"decimal": ("point", "comma"), "dates": ("day-first", "month-first")}


@dataclass
class TypedRows:
    relation: str
    """Has `source_line`, `unreadable` and the columns."""
    columns: list[str]
    choices: dict[str, str] = field(default_factory=dict)
    """How the values that can mean two things were read."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ValueReader:
    db: Connection
    table: str
    contract: Contract
    settings: LoadSettings

    def read(self, cells: Cells) -> TypedRows:
        constants = {name: value for name, value in self.settings.constants.items() if name not in cells.names}
        result = TypedRows(f"{self.table}_typed", [*cells.names, *constants])
        unusual = self._unusual(cells) + list(constants)
        tidy = self._tidy(cells, unusual, constants, result)
        forms = {name: f"{self.table}_forms_{at}" for at, name in enumerate(unusual) if self._kind(name) != "text"}
        for name, table in forms.items():
            self._read_both_ways(tidy, name, table, cells.has_exact_numbers)

        values = {name: f"cast(tidy.{quote(name)} as {SQL_TYPES[self._kind(name)]})" for name in result.columns}
        for name, table in forms.items():
            values[name] = self._choose(name, forms, tidy, cells.usual_mark, result).replace("@", f"{table}.")
            if name in ("period", "read_date"):
                self._refuse_far_short_years(tidy, name, table, values[name])
        self._note_lost_digits(tidy, [name for name in unusual if name in _IDENTIFIERS], result)
        if "period" in self.contract.types and self._kind("read_date") == "date" and "read_date" in values:
            derived = f"strftime({values['read_date']}, '%Y-%m')"
            given = f"case when tidy.period is null then {derived} else {values.get('period')} end"
            values["period"] = given if "period" in values else derived
        result.columns = list(values)

        # Each form was read once, however many rows have it.
        joins = [f"left join {table} on {table}.written = tidy.{quote(name)}" for name, table in forms.items()]
        self.db.execute(f"""
            create temp {"table" if forms else "view"} {result.relation} as
            select
                tidy.source_line,
                {self._unreadable({name: values[name] for name in sorted(forms)})} as unreadable,
                {", ".join(f"{value} as {quote(name)}" for name, value in values.items())}
            from {tidy} as tidy {" ".join(joins)}
            {"order by tidy.source_line" if forms else ""}
        """)
        if "period" in values:
            self._note_future(result)
        return result

    def _refuse_far_short_years(self, tidy: str, name: str, forms: str, value: str) -> None:
        """26/07/31 may have its year first, and then the file's other dates are misread too."""
        far = rf"""
            select source_line, written, left(cast({value} as text), 4)
            from {tidy} as tidy inner join {forms} on written = tidy.{name}
            where not regexp_matches(written, '\d{{4}}') and cast({value} as text) > '{_month_in(days=366)}-99'
        """
        for line, written, year in self.db.execute(f"{far} order by source_line limit 1").fetchall():
            raise ConfigError(
                f"Line {line}: the {name} '{written}' would be in {year}. Write years with four digits: YYYY-MM-DD."
            )

    def _note_future(self, result: TypedRows) -> None:
        ahead = f"from {result.relation} where period > '{_month_in(days=92)}' order by source_line limit 1"
        for line, period in self.db.execute(f"select source_line, period {ahead}").fetchall():
            result.notes.append(f"It has readings more than three months ahead (first on line {line}: {period}).")

    def _note_lost_digits(self, tidy: str, names: list[str], result: TypedRows) -> None:
        for name in names:
            cut = f"from {tidy} where contains({name}, 'E+') and regexp_full_match({name}, '{_EXPONENT}')"
            for line, value in self.db.execute(f"select source_line, {name} {cut} order by 1 limit 1").fetchall():
                result.notes.append(
                    f"Line {line}: the {name} '{value}' has lost digits, as when Excel shortens a long number. "
                    "Withdraw this delivery, and export it again with the column as text."
                )

    def _kind(self, name: str) -> str:
        return self.contract.types.get(name, "text")

    def _unusual(self, cells: Cells) -> list[str]:
        """The columns with a value that a plain cast would not read rightly."""
        has_point = self.settings.decimal == "point" or (cells.usual_mark == "point" and not self.settings.decimal)
        month = r"(19|20|21)\d\d-(0[1-9]|1[0-2])"
        patterns = {
            "number": r"-?\d{1,13}(\.\d+)?" if has_point else r"-?\d{1,13}",
            "integer": r"-?\d{1,9}",
            "month": month,
            "date": rf"{month}-\d\d",
        }

        def is_unusual(name: str) -> bool:
            kind, values = self._kind(name), f"from (select {quote(name)} as v from {cells.relation})"
            if kind == "text":
                # Most values are ruled out without a pattern, which would take four times as long.
                ends = " or ".join(f"suffix(v, chr({code}))" for code in (9, 10, 13, 32))
                values += f" where v < '!' or prefix(v, '=') or strlen(v) <> length(v) or {ends}"
                is_odd = f"{_trimmed('v')} is distinct from v"
                if name in _IDENTIFIERS:
                    values += " or contains(v, '+')"
                    is_odd += " or contains(v, 'E+')"
            else:
                is_odd = f"not regexp_full_match(v, '{patterns[kind]}')"
                is_odd += " or (v is not null and try_cast(v as date) is null)" if kind == "date" else ""
            forms = values if kind == "number" else f"select distinct v from ({values})"
            return bool(self.db.execute(f"select bool_or({is_odd}) from ({forms})").fetchall()[0][0])

        return list(filter(is_unusual, cells.names))

    def _tidy(self, cells: Cells, unusual: list[str], constants: dict[str, str], result: TypedRows) -> str:
        """Trimmed cells, without empty rows and a closing total."""
        texts = {name: _trimmed(quote(name)) if name in unusual else quote(name) for name in cells.names}
        texts |= {name: _trimmed(literal(value)) for name, value in constants.items()}
        selected = ", ".join(f"{text} as {quote(name)}" for name, text in texts.items())
        is_empty = " and ".join(f"{quote(name)} is null" for name in cells.names)
        tidy = cells.relation
        if unusual or self.db.execute(f"select 1 from {tidy} where {is_empty} limit 1").fetchall():
            tidy = f"{self.table}_tidy"
            self.db.execute(f"""
                create temp table {tidy} as
                from (select source_line, {selected} from {cells.relation}) where not ({is_empty})
            """)
        return without_total(self.db, tidy, cells.names, self.contract.required, result.notes)

    def _read_both_ways(self, tidy: str, name: str, table: str, is_exact: bool) -> None:
        kind = self._kind(name)
        one, other = map(_READERS[kind], _CHOICES[_SETTING[kind]])
        if _SETTING[kind] == "dates":
            text = r"regexp_replace(written, '(?i)\bsept\b', 'Sep')"
        else:
            # A register shows 00123.
            text = r"regexp_replace(written, '^0+(\d)', '\1')"
            # The digits of 1.23E+05 stop short of the units.
            decimals, exponent = (f"regexp_extract(written, '^{_EXPONENT}$', {part})" for part in (1, 2))
            is_cut = f"length({decimals}) < try_cast({exponent} as integer)"
            text = text if is_exact else f"case when {is_cut} then null else {text} end"
        self.db.execute(f"""
            create temp table {table} as
            select written, {one} as one, {other} as other
            from (select written, {text} as v from (select distinct {quote(name)} as written from {tidy}))
        """)

    def _choose(self, name: str, forms: dict[str, str], tidy: str, usual_mark: str | None, result: TypedRows) -> str:
        """Which of a form's two readings holds, with @ for its table."""
        setting = _SETTING[self._kind(name)]
        first, second = _CHOICES[setting]
        doubtful = f"select written from {forms[name]} where one <> other"
        if not (chosen := getattr(self.settings, setting)):
            if not self.db.execute(f"{doubtful} limit 1").fetchall():
                return "coalesce(@one, @other)"
            # A value that can be read only one way shows how the file writes the others.
            alike = [table for other, table in forms.items() if _SETTING[self._kind(other)] == setting]
            shown = {first if is_first else second for table in alike for (is_first,) in self._one_way_only(table)}
            # Points in a date mean day first. In a number they mean decimals, where commas separate the values.
            usual = "not contains(written, ',')" if setting == "decimal" else "contains(written, '.')"
            is_usual = not self.db.execute(f"{doubtful} and not ({usual}) limit 1").fetchall()
            shown |= {first} if is_usual and (usual_mark == "point" or setting == "dates") else set()
            # Semicolons speak for decimal commas: enough to doubt a stray point, and not enough to settle 1,234.
            shown |= {second} if shown and setting == "decimal" and usual_mark == "comma" else set()
            if len(shown) != 1:
                where = f"select source_line, {quote(name)} from {tidy} where {quote(name)} in ({doubtful})"
                line, value = self.db.execute(f"{where} order by source_line limit 1").fetchall()[0]
                raise ConfigError(
                    f"Line {line}: the {name} '{value}' can mean two things, and the rest of the file doesn't settle "
                    f"which. Say so with --{setting} {first} or --{setting} {second}."
                )
            chosen = shown.pop()
        result.choices[name] = chosen
        return "@one" if chosen == first else "@other"

    def _one_way_only(self, table: str) -> list[tuple[bool]]:
        return self.db.execute(
            f"select distinct other is null from {table} where (one is null) <> (other is null)"
        ).fetchall()

    def _unreadable(self, values: dict[str, str]) -> str:
        """A JSON object of what could not be read. In an optional column, N/A and the like are just blank."""
        members = []
        for name, value in values.items():
            written = f"tidy.{quote(name)}"
            is_given = (
                f"{written} is not null" if name in self.contract.required else f"lower({written}) not in {NO_VALUE}"
            )
            members.append(f"""case when {value} is null and {is_given} then '"{name}": ' || to_json({written}) end""")
        return f"'{{' || nullif(concat_ws(', ', {', '.join(members)}), '') || '}}'" if members else "null::text"


def _month_in(days: int) -> str:
    return f"{date.today() + timedelta(days):%Y-%m}"


def _trimmed(cell: str) -> str:
    bare = f"regexp_replace({cell}, '{EDGE_SPACE}', '', 'g')"
    # Exports write ="00417" so that Excel keeps the zeros.
    return rf"""nullif(nfc_normalize(regexp_replace({bare}, '^="([^"]*)"$', '\1')), '')"""
