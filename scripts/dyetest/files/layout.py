"""What the reader is told about a file before it opens it."""

import io
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from pydantic import ValidationError

from dyetest.common.errors import ConfigError
from dyetest.common.settings import Name, Section
from dyetest.common.text import counted
from dyetest.files.tables import Table as Table
from dyetest.files.tables import filled_cells, is_data, is_filled, main_header

SAMPLE_LINES = 200


class ReadOptions(Section):
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    sheet: Name | None = None
    encoding: Name | None = None

    def overridden(self, flags: Mapping[str, str | None]) -> Self:
        try:
            merged = self.model_validate(self.model_dump() | {name: value for name, value in flags.items() if value})
        except ValidationError as error:
            raise ConfigError(
                " ".join([*map(str, error.errors()[0]["loc"]), f"({error.errors()[0]['msg']})."])
            ) from None
        try:
            io.TextIOWrapper(io.BytesIO(), merged.encoding)
        except (LookupError, ValueError):
            raise ConfigError(f"There is no encoding '{merged.encoding}'. Name one such as windows-1254.") from None
        return merged


@dataclass(frozen=True)
class Header:
    headings: Sequence[str]
    above: Table = ()
    line: int = 0
    last_line: int = 0
    """A heading may hold a line break."""


class Layout:
    """The columns that a caller expects. This one expects none, so the header and the types are inferred."""

    types: Mapping[str, str] = {}
    required: Sequence[str] = ()
    constants: Mapping[str, str] = {}
    """Values for columns that a file lacks."""
    month_of: Mapping[str, str] = {}
    """Month columns, each with the date column that fills it where it is blank."""
    time_of: Mapping[str, str] = {}
    """Time columns, each with the date column whose time of day fills it where it is blank."""
    offset_of: Mapping[str, str] = {}
    """Text columns, each with the column of `time_of` whose offset from UTC fills it where it is blank."""
    identifiers: Sequence[str] = ()
    """Text that a spreadsheet may take for a number. The first names a row, so a total has its label there."""
    past: Sequence[str] = ()
    """Dates that can't be far ahead."""
    max_bytes = math.inf

    @property
    def is_inferred(self) -> bool:
        """Then the file is to be judged and not loaded, so its text stays as it is."""
        return not self.types

    def kind(self, name: str) -> str | None:
        return self.types.get(name, "text") if self.types else None

    def recognised(self, row: Sequence[str]) -> int:
        """How many of the cells could be headings."""
        return filled_cells(row)

    def fit(self, rows: Table) -> tuple[int, ...]:
        """How well a delimiter has split the lines into a table."""
        # A title that an empty line sets apart must not outvote a short table.
        title = next((at for at, row in enumerate(rows[:3]) if len(row) != 1), 0)
        is_titled = 0 < title < len(rows) - 1 and not rows[title] and is_filled(rows[title + 1])
        widths = [len(row) for row in rows[title * is_titled :] if is_filled(row)]
        width, agreeing = _commonest(widths)
        is_table = width > 1 and 2 * agreeing > len(widths)
        return is_table, min(widths, default=0) > 1, agreeing, -_first_full_row(rows)

    def header_among(self, rows: Table, lines: Sequence[int] = range(1, SAMPLE_LINES + 1)) -> int:
        """Its place among the rows, which stand on these lines."""
        if not any(map(is_filled, rows)):
            raise ConfigError("It is empty.")
        return main_header(rows, self._header(rows), lines) if self.is_inferred else self._header(rows)

    def _header(self, rows: Table) -> int:
        at = _first_full_row(rows)
        while is_data(rows, at):
            at = _first_full_row(rows[:at])
        return at

    def skipped(self, header: Header) -> list[str]:
        """A note on the lines above the header. Known columns show where it is, so then titles need none."""
        if not any(self.is_inferred or filled_cells(row) >= max(len(self.required), 2) for row in header.above):
            return []
        note = f"Skipped {counted(header.line - 1, 'line')} above the header, which is on line {header.line}."
        is_table = sum(filled_cells(row) > 1 for row in header.above) > 1
        return [note + " They look like another table. To read that, save it on its own." * is_table]

    def columns(self, header: Sequence[str]) -> list[str]:
        names = [heading.strip() or f"column_{number}" for number, heading in enumerate(header, 1)]
        if repeated := [name for name, uses in Counter(map(str.lower, names)).items() if uses > 1]:
            raise ConfigError(f"It has more than one column named '{repeated[0]}'. Rename one.")
        # Until the file is read, a space keeps these apart from the reader's own columns.
        return [name + " " * (name.lower() in ("source_line", "rowid")) for name in names]


def _first_full_row(rows: Table) -> int:
    filled = {at: row for at, row in enumerate(rows) if is_filled(row)}
    sizes = {at: filled_cells(row) for at, row in filled.items()}
    width, _ = _commonest([len(row) for row in filled.values()])
    fullest = max((sizes[at] for at, row in filled.items() if len(row) == width), default=0)
    # A title fills a cell or two, even where a spreadsheet has padded its line to the table's width.
    return next((at for at in filled if sizes[at] > fullest / 2 and len(rows[at]) >= fullest - (fullest > 4)), 0)


def _commonest(widths: list[int]) -> tuple[int, int]:
    return max(Counter(widths).items(), key=lambda item: item[::-1], default=(0, 0))
