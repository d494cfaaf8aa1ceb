"""Numbers and times that an input holds as text: how they are written, and the same as a typed field."""

import re
from dataclasses import dataclass

from dyetest.common.sql import Connection, as_text, count, literal, quote
from dyetest.harness.changes.fields import Field
from dyetest.harness.model.baseline import Table

_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y")
_HOURS = [f"%H:%M:%S{part}{zone}" for part in ("", ".%g", ".%f") for zone in ("", "Z", "+00", "+00:00", " UTC")]
_TIME_FORMATS = [*_DAYS, "%Y-%m", *(f"%Y-%m-%d{gap}{hours}" for gap in " T" for hours in _HOURS)]
_TIME_FORMATS += [f"{day} {hours}" for day in _DAYS for hours in ("%H:%M", "%H:%M:%S")]
_AS_DIGITS = ("%Y", "%Y%m", "%Y%m%d")
_MARKS = [("", "."), (",", "."), ("", ","), (".", ","), (" ", ",")]
"""Between thousands, and before decimals."""
_AROUND = re.compile(r"-?([$€£¥₺₹] ?|[A-Z]{3} )?-?[\d., ]*\d( ?[$€£¥₺₹%]| [A-Z]{3})?")
_VALUES_TO_LEARN_FROM = 500
_READABLE_SHARE = 0.9


@dataclass(frozen=True)
class NumberForm:
    prefix: str
    suffix: str
    thousands: str
    mark: str
    decimals: int

    @property
    def type(self) -> str:
        return f"DECIMAL(28,{self.decimals})" if self.decimals else "BIGINT"

    def read(self, text: str) -> str:
        for part, plain in ((self.prefix, ""), (self.suffix, ""), (self.thousands, ""), (self.mark, ".")):
            text = f"replace({text}, {literal(part)}, '{plain}')" if part not in ("", plain) else text
        return f"try_cast({text} as {self.type})"

    def written(self, number: str) -> str:
        """With more decimals only where the number has them."""
        size = f"abs(cast({number} as double))"
        usual = f"format('{{:{',' * bool(self.thousands)}.{self.decimals}f}}', {size})"
        digits = f"if(round({size}, {self.decimals}) = round({size}, 9), {usual}, printf('%.15g', {size}))"
        digits = (
            f"replace(replace(replace({digits}, ',', '_'), '.', {literal(self.mark)}), '_', {literal(self.thousands)})"
        )
        return f"if({number} < 0, '-', '') || {literal(self.prefix)} || {digits} || {literal(self.suffix)}"


def number_form(db: Connection, table: Table, column: str) -> NumberForm | None:
    values = f"select distinct {quote(column)} as v from {table.source} where trim({quote(column)}) <> ''"
    texts = [text for (text,) in db.execute(f"{values} order by hash(v) limit {_VALUES_TO_LEARN_FROM}").fetchall()]
    first = next(filter(None, map(_AROUND.fullmatch, texts)), None)
    if first is None:
        return None
    prefix, suffix = first[1] or "", first[2] or ""
    best: tuple[int, NumberForm | None] = 0, None
    for thousands, mark in _MARKS:
        # A number with a leading zero is somebody's code.
        whole = rf"(?:0|[1-9]\d{{0,2}}(?:{re.escape(thousands)}\d{{3}}){{0,4}})"
        form = re.compile(rf"-?{re.escape(prefix)}-?{whole}(?:{re.escape(mark)}(\d{{1,9}}))?{re.escape(suffix)}")
        decimals = [len(found[1] or "") for found in map(form.fullmatch, texts) if found]
        if len(decimals) > best[0]:
            best = len(decimals), NumberForm(prefix, suffix, thousands, mark, max(decimals))
    return best[1] if best[0] >= _READABLE_SHARE * len(texts) else None


def time_format(db: Connection, table: Table, column: str, may_be_digits: bool = False) -> str | None:
    """The one in which all of its values are written."""
    values = f"(select distinct {as_text(quote(column))} as v from {table.source} where {quote(column)} is not null)"
    ((first,),) = db.execute(f"select min(v) from {values}").fetchall()
    if not re.match(r"(19|20)\d\d(\d\d){0,2}$" if (first or "").isdigit() else r"\d{1,4}[-/.]\d", first or ""):
        return None

    def misfit(value: str, form: str) -> str:
        return f"strftime(try_strptime({value}, {literal(form)}), {literal(form)}) is distinct from {value}"

    forms = [*_AS_DIGITS] * may_be_digits if first.isdigit() else _TIME_FORMATS
    misfits = db.execute(f"select {', '.join(['0', *(misfit(literal(first), form) for form in forms)])}").fetchall()[0]
    fitting = (form for form, is_off in zip(forms, misfits[1:], strict=True) if not is_off)
    return next((form for form in fitting if not count(db, values, misfit("v", form))), None)


def typed(db: Connection, table: Table, column: str, as_number: bool, as_time: bool) -> Field | None:
    """A text column as the number or time that it holds."""
    name, text = f"{column} typed", quote(column)
    if as_time and (form := time_format(db, table, column)):
        own = "TIMESTAMP" if "%H" in form else "DATE"
        read = f"cast(try_strptime({text}, {literal(form)}) as {own})"
        return Field(name, own, column, read, f"strftime({quote(name)}, {literal(form)})")
    number = number_form(db, table, column) if as_number else None
    return Field(name, number.type, column, number.read(text), number.written(quote(name))) if number else None
