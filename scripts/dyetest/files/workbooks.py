"""The rows of an xlsx workbook's sheet of readings, as text."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from dyetest.common.errors import ConfigError, listed, unknown
from dyetest.files.csv_layout import SAMPLE_LINES
from dyetest.meter.load.headings import Headings

MAX_UNPACKED_BYTES = 500_000_000


@contextmanager
def sheet_rows(
    file: Path, headings: Headings, name: str | None
) -> Iterator[tuple[list[str], Iterator[tuple[int, list[str]]]]]:
    """The header, and the rows under it with their numbers."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ConfigError(f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB. Save as CSV.")
        # openpyxl warns of styles and extensions, which hold no readings.
        with (
            file.open("rb") as raw,
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(raw, read_only=True, data_only=True)) as book,
        ):
            sheet = _choose(book.worksheets, headings, name)
            top = _top(sheet)
            position = headings.header_among(top)
            header = top[position] + [""] * (max(map(len, top[position:])) - len(top[position]))
            numbers = {
                place
                for place, column in enumerate(headings.columns(header))
                if headings.contract.types.get(column) == "number"
            }
            rows = (
                (line, [_text(cell, place in numbers) for place, cell in enumerate(row)])
                for line, row in islice(enumerate(sheet.iter_rows(), 1), position + 1, None)
            )
            yield header, rows
    except (zipfile.BadZipFile, LookupError, SyntaxError, TypeError, ValueError):
        raise ConfigError(
            "It is not an xlsx workbook, or is damaged or has a password. Save it as xlsx or as CSV."
        ) from None


def _top(sheet: Any) -> list[list[str]]:
    # Some programs write a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    rows = [[_text(cell) for cell in row] for row in islice(sheet.iter_rows(), SAMPLE_LINES)]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    return rows


def _choose(sheets: list[Any], headings: Headings, name: str | None) -> Any:
    if name:
        for sheet in sheets:
            if sheet.title.strip().lower() == name.strip().lower():
                return sheet
        raise ConfigError(unknown("sheet", name, [sheet.title for sheet in sheets]))
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    known = {sheet: max(map(headings.recognised, _top(sheet)), default=0) for sheet in visible}
    best = max(visible, key=known.__getitem__)
    rivals = [sheet.title for sheet in visible if known[sheet] >= max(2, min(known[best], 4))]
    if len(rivals) > 1:
        raise ConfigError(f"The sheets {listed(rivals)} all hold readings. Load each with --sheet NAME.")
    return best


def _text(cell: Any, is_number_column: bool = False) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if value == int(value):
        # The format 00000 is how a sheet keeps an identifier's leading zeros.
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0)
    if is_number_column:
        # 1234e-3 has no separator, so it is never in doubt, and says nothing about the cells that are text.
        return f"{Decimal(str(value)).scaleb(4):.0f}e-4"
    return str(value)
