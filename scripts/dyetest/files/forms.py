"""The ways in which people write numbers and dates, as SQL that reads the text `v` or gives NULL."""

from collections.abc import Callable

from dyetest.common.sql import literal

SQL_TYPES = {
    "text": "text",
    "month": "text",
    "number": "decimal(18, 4)",
    "integer": "integer",
    "date": "date",
    "time": "text",
}
"""The types that a caller can ask for."""
BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "\\n")
NO_VALUE = f"({', '.join(map(literal, BLANKS))})"
CHOICES = {"decimal": ("point", "comma"), "dates": ("day-first", "month-first")}
ZONED_TIME = r"(:\d\d(\.\d+)?) ?(Z|[-+][\d:]+|[A-Z][A-Za-z_/]{2,})$"
_OFFSET = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:(?:UTC|GMT)?([-+])(\d\d?)(?::?(\d\d))?|[Zz]|UTC|GMT)$"
_YEARS = "between 1900 and 2199"
_TIMES = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
_NAMED_DAYS = ["%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]
_SHORT_YEARS = [f"%d{mark}{month}{mark}%y" for mark in "- /" for month in ("%b", "%B")]
_MONTHS = ["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%Y"]
_MORE_MONTHS = ["%m.%Y", "%m-%Y", "%b-%y", "%B-%Y", "%b. %Y", "%Y %b", "%Y-%b", "%YM%m"]


def _digits(mark: str) -> str:
    """The number as plain text. More than 18 digits are an identifier."""
    point, thousands = (".", ",") if mark == "point" else (",", ".")
    grouping = rf"[{thousands} '’\x{{a0}}\x{{202f}}]"  # noqa: RUF001
    digits = rf"(0|[1-9]\d{{0,17}}|[1-9]\d{{0,2}}({grouping}\d{{2,3}})*{grouping}\d{{3}})"
    size = rf"({digits}([{point}]\d*)?|[{point}]\d+)([eE][-+]?\d+)?"
    # Accounts write a negative as (3.75) or 3.75-.
    pattern = rf"[-+−]?{size}|\({size}\)|{size}-"
    signed = r"regexp_replace(replace(v, '−', '-'), '^\((.*)\)$|^(.*)-$', '-\1\2')"
    plain = f"replace(regexp_replace({signed}, {literal(grouping)}, '', 'g'), '{point}', '.')"
    return f"case when regexp_full_match(v, {literal(pattern)}) then {plain} end"


def _number(mark: str) -> str:
    return f"try_cast({_digits(mark)} as {SQL_TYPES['number']})"


def _integer(mark: str) -> str:
    return f"case when {_number(mark)} % 1 = 0 then try_cast({_number(mark)} as integer) end"


def _parsed(days: list[str]) -> str:
    moment = f"try_strptime(v, {[day + time for day in days for time in _TIMES]})"
    return f"case when year({moment}) > 999 then {moment} end"


def _timestamp(order: str) -> str:
    # The time as written: a time zone must not move a row into another month.
    local = rf"regexp_replace(v, '{ZONED_TIME}', '\1')"
    named = f"coalesce({_parsed(_SHORT_YEARS)}, {_parsed(_NAMED_DAYS)})"
    first, second = ("%d", "%m") if order == "day-first" else ("%m", "%d")
    ordered = [f"{first}{mark}{second}{mark}{year}" for mark in "/.-" for year in ("%y", "%Y")]
    return rf"""case
        when regexp_matches(v, '^\d{{4}}-\d\d?-\d') then try_cast({local} as timestamp)
        when regexp_matches(v, '^\d{{4}}|[A-Za-z]{{3}}') then {named}
        else {_parsed(ordered)}
    end"""


def _date(order: str) -> str:
    """Where a date is expected, a bare number is one too, and any time of day is dropped."""
    iso = r"try_cast(regexp_extract(v, '^(\d{4}-\d\d?-\d\d?)([T ]\d.*)?$', 1) as date)"
    compact = r"case when regexp_full_match(v, '\d{8}') then try_strptime(v, '%Y%m%d') end"
    excel = r"case when regexp_full_match(v, '[2-6]\d{4}([.,]\d+)?') then date '1899-12-30' + left(v, 5)::integer end"
    short = rf"try_strptime(regexp_replace(v, ' \d\d?:\d\d.*', ''), {_SHORT_YEARS})"
    day = f"coalesce({iso}, {compact}, {excel}, {short}, {_timestamp(order)})"
    return f"case when year({day}) {_YEARS} then cast({day} as date) end"


def time_of_day(text: str) -> str:
    """As HH:MM:SS, from a time that stands alone or after a date. A spreadsheet writes it as a fraction of a day."""
    clock = r"(?i)(?:^|[T ])(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?(?: ?([ap])\.?m\.?)?"
    pattern = literal(clock + r"(?: ?(?:Z|[-+][\d:]+|[A-Z][A-Za-z_/]{2,}))?$")
    hour, minute, second, half = (f"regexp_extract({text}, {pattern}, {part})" for part in range(1, 5))
    hour = f"try_cast({hour} as integer)"
    afternoon = f"case when lower({half}) = 'p' then 12 else 0 end"
    hour = f"case when {half} = '' then {hour} when {hour} <= 12 then {hour} % 12 + {afternoon} end"
    written = f"lpad(({hour})::text, 2, '0') || ':' || {minute} || ':' || lpad({second}, 2, '0')"
    fraction = rf"try_cast('0.' || nullif(regexp_extract({text}, '^(?:0|[2-6]\d{{4}})[.,](\d+)$', 1), '') as double)"
    in_day = f"strftime(date '2000-01-01' + to_seconds(least(round({fraction} * 86400), 86399)), '%H:%M:%S')"
    return f"case when {written} <= '24:00:00' then {written} when {fraction} is not null then {in_day} end"


def utc_offset(text: str) -> str:
    """As +HH:MM, from the end of a time. A zone's name says too little: CST is used on three continents."""
    plain = rf"regexp_replace({text}, '(Z|UTC|GMT)$', '+00')"
    pattern = literal(r":\d\d(?:[.,]\d+)?(?: ?[AaPp][Mm])? ?([-+])(\d\d?):?(\d\d)?$")
    sign, hours, minutes = (f"regexp_extract({plain}, {pattern}, {part})" for part in range(1, 4))
    return f"nullif({sign}, '') || lpad({hours}, 2, '0') || ':' || lpad({minutes}, 2, '0')"


def minutes_from_utc(text: str) -> str:
    """By the offset that ends a timestamp. NULL if it has none."""
    sign, hours, minutes = (f"regexp_extract({text}, '{_OFFSET}', {part})" for part in range(2, 5))
    size = f"('0' || {hours})::integer * 60 + ('0' || {minutes})::integer"
    return f"case when regexp_matches({text}, '{_OFFSET}') then if({sign} = '-', -1, 1) * ({size}) end"


def _time(_: str) -> str:
    """Where a time is expected, 0830 and 083000 are times too."""
    return time_of_day(
        r"regexp_replace(regexp_replace(v, '^(\d\d?)(\d\d)(\d\d)$', '\1:\2:\3'), '^(\d\d?)(\d\d)$', '\1:\2')"
    )


def _bare_month(_: str) -> str:
    compact = r"case when regexp_full_match(v, '\d{6}') then try_strptime(v, '%Y%m') end"
    full_year = rf"case when regexp_matches(v, '\d{{4}}') then try_strptime(v, {_MONTHS}) end"
    month = f"coalesce({compact}, {full_year}, try_strptime(v, {_MORE_MONTHS}))"
    return f"case when year({month}) {_YEARS} then strftime({month}, '%Y-%m') end"


READERS: dict[str, tuple[str, Callable[[str], str]]] = {
    "number": ("decimal", _number),
    "integer": ("decimal", _integer),
    "date": ("dates", _date),
    "month": ("dates", lambda order: f"coalesce(strftime({_date(order)}, '%Y-%m'), {_bare_month(order)})"),
    "time": ("dates", _time),
    # An inferred column is one of these, which drop nothing from a value.
    "digits": ("decimal", _digits),
    "timestamp": ("dates", _timestamp),
    "bare month": ("dates", _bare_month),
    "boolean": ("dates", lambda _: "case lower(v) when 'true' then true when 'false' then false end"),
}
"""For each kind of value, the option that settles an ambiguous one, and its SQL for a choice of that option."""


def both_ways(kind: str, values: str) -> str:
    """A query with each distinct text of the column `written`, read as `one` and as `other` choice."""
    option, reader = READERS[kind]
    one, other = map(reader, CHOICES[option])
    # A counter shows 00123.
    pattern, plain = (r"^0+(\d)", r"\1") if option == "decimal" else (r"(?i)\bsept\b", "Sep")
    distinct = f"select distinct written from {values}"
    local = rf"regexp_replace(written, '{_OFFSET}', '\1')" if kind == "timestamp" else "written"
    texts = f"select written, regexp_replace({local}, '{pattern}', '{plain}') as v from ({distinct})"
    return f"select written, {one} as one, {other} as other from ({texts})"
