"""The rows of an xlsx workbook's sheet, as text."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from decimal import Decimal
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.utils.escape import unescape

from dyetest.common.errors import ConfigError, listed, unknown
from dyetest.files.layout import SAMPLE_LINES, Header, Layout

MAX_UNPACKED_BYTES = 500_000_000
_DAYS_1900_TO_1904 = 1462
_LAST_EXACT_FLOAT = 2**53
_ERROR = "Cells that hold an error were read as empty (first: {}). Fix them in the workbook."
_UNSAVED = "Formulas with no saved value were read as empty (first: {}). Open the workbook in Excel and save it."
_LONG = "Numbers of more than 15 digits may have lost their last digits (first: {}). Export the column as text."

Rows = Iterator[tuple[int, list[str]]]


@contextmanager
def sheet_rows(file: Path, layout: Layout, name: str | None, notes: list[str]) -> Iterator[tuple[Header, Rows]]:
    """The header, and the rows under it with their numbers."""
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ConfigError(f"It unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:g} MB. Save as CSV.")
            sheets = (archive.read(part) for part in archive.namelist() if "worksheets/" in part)
            has_formulas = any(re.search(rb"[<:]f[ >/]", xml) for xml in sheets)
        # openpyxl warns of styles and extensions, which hold no data.
        with file.open("rb") as raw, warnings.catch_warnings(action="ignore"):
            sheet = _choose(openpyxl.load_workbook(raw, read_only=True, data_only=True).worksheets, layout, name, notes)
            top = _top(sheet)
            width = max(map(len, top), default=0)
            position = layout.header_among([row + [""] * (width - len(row)) for row in top])
            header = top[position] + [""] * (max(map(len, top[position:])) - len(top[position]))
            # openpyxl gives a cell's formula or its value, so it takes a second pass to see a formula without one.
            formulas = _cells(openpyxl.load_workbook(raw, read_only=True)[sheet.title]) if has_formulas else repeat(())
            pairs = islice(enumerate(zip(_cells(sheet), formulas, strict=False), 1), position + 1, None)
            rows = _rows(pairs, layout, layout.columns(header), notes)
            yield Header(header, top[:position], position + 1, position + 1), rows
    except (zipfile.BadZipFile, LookupError, SyntaxError, TypeError, ValueError):
        raise ConfigError(
            "It is not an xlsx workbook, or is damaged or has a password. Save it as xlsx or as CSV."
        ) from None


def _cells(sheet: Any) -> Any:
    # Some programs write a wrong size, and openpyxl would stop there.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _top(sheet: Any) -> list[list[str]]:
    rows = [[_text(cell, "text") for cell in row] for row in islice(_cells(sheet), SAMPLE_LINES)]
    for row in rows:
        while row and not row[-1]:
            row.pop()
    return rows


def _choose(sheets: list[Any], layout: Layout, name: str | None, notes: list[str]) -> Any:
    if name:
        for sheet in sheets:
            if sheet.title.strip().lower() == name.strip().lower():
                return sheet
        raise ConfigError(unknown("sheet", name, [sheet.title for sheet in sheets]))
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    known = {sheet: max(map(layout.recognised, _top(sheet)), default=0) for sheet in visible}
    best = max(visible, key=known.__getitem__)
    rivals = [sheet.title for sheet in visible if known[sheet] >= max(2, min(known[best], 4))]
    if len(rivals) > 1:
        raise ConfigError(f"The sheets {listed(rivals)} each hold a table. Choose one with --sheet NAME.")
    if sum(map(bool, known.values())) > 1:
        notes.append(f"Only the sheet '{best.title}' was read. Choose another with --sheet NAME.")
    return best


def _rows(pairs: Iterator[Any], layout: Layout, names: list[str], notes: list[str]) -> Rows:
    kinds = dict(enumerate(map(layout.kind, names)))
    identifiers = {place for place, name in enumerate(names) if name in layout.identifiers}
    first: dict[str, str] = {}
    for line, (row, formulas) in pairs:
        texts = [_text(cell, kinds.get(place)) for place, cell in enumerate(row)]
        for place, cell in enumerate(row):
            # Where a number or a date is expected, an error is reported like any other unreadable value.
            if cell.data_type == "e" and kinds.get(place) in ("text", None):
                first.setdefault(_ERROR, f"{cell.value} in {cell.coordinate}")
                texts[place] = ""
            elif cell.data_type == "n" and cell.value is None and formulas and formulas[place].data_type == "f":
                first.setdefault(_UNSAVED, cell.coordinate)
            elif cell.data_type == "n" and abs(cell.value or 0) >= 1e15:
                if place in identifiers and isinstance(cell.value, float) and abs(cell.value) > _LAST_EXACT_FLOAT:
                    raise ConfigError(
                        f"Cell {cell.coordinate} holds the {names[place]} as the number '{cell.value}', without its "
                        "last digits. Export the file again from its source, with that column as text."
                    )
                first.setdefault(_LONG, cell.coordinate)
        yield line, texts if any(texts) else []
    notes += [note.format(where) for note, where in first.items()]


def _text(cell: Any, kind: str | None) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else re.sub(r"\r\n?", "\n", unescape(str(value)))
    if kind in ("date", "month") and value < 100_000 and cell.parent.parent.epoch == CALENDAR_MAC_1904:
        value += _DAYS_1900_TO_1904
    if value == int(value):
        # The format 00000 is how a sheet keeps an identifier's leading zeros.
        return str(int(value)).zfill(len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0)
    if kind in ("number", None):
        # 1234e-0003 has no separator, so it is never ambiguous, and says nothing about the cells that are text.
        places = 4 if kind else -int(Decimal(str(value)).as_tuple().exponent)
        return f"{Decimal(str(value)).scaleb(places):.0f}e-{places:04}"
    return str(value)
