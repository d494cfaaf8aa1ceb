"""`dyetest export`: the served figures, as the team publishes them."""

import csv
import io
from decimal import Decimal
from pathlib import Path

from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions
from dyetest.common.sql import quote
from dyetest.common.text import for_spreadsheet, printable
from dyetest.meter.database import open_database
from dyetest.meter.project import MeterProject

HEADINGS = ("region", "month", "unit", "total", "share_covered", "share_estimated")
Row = dict[str, str | Decimal | None]


def published(options: DbtOptions) -> list[Row]:
    project = MeterProject(options)
    with open_database(project, read_only=True) as db:
        if not db.table_columns(db.schema, "rpt_region_month"):
            raise ConfigError(f"The target '{project.target['name']}' has no totals yet. Run `dbt build` on it first.")
        rows = db.fetch(
            "select region, period, unit, consumption, share_covered, share_estimated "
            f"from {quote(db.schema)}.rpt_region_month"
        )
    # Sorted here, since databases differ in how they order text.
    rows.sort(key=lambda row: [str(part) for part in row[:3]])
    return [dict(zip(HEADINGS, [*row[:3], *map(_figure, row[3:])], strict=True)) for row in rows]


def _figure(value: object) -> Decimal | None:
    return None if value is None else Decimal(f"{Decimal(str(value)).normalize():f}")


def as_csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(HEADINGS)
    for row in rows:
        writer.writerow(for_spreadsheet(printable(cell)) if isinstance(cell, str) else cell for cell in row.values())
    return text.getvalue()


def _as_xlsx(rows: list[Row]) -> bytes:
    import openpyxl
    from openpyxl.styles import Font

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "consumption", "A2"
    sheet.append(HEADINGS)
    for row in rows:
        sheet.append([printable(cell) if isinstance(cell, str) else cell for cell in row.values()])
    for letter, heading in zip("ABCDEF", HEADINGS, strict=True):
        sheet.column_dimensions[letter].width = 18
        top, *cells = sheet[letter]
        top.font = Font(bold=True)
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # Or a text that starts with = would be a formula.
            elif heading.startswith("share"):
                cell.number_format = "0.0%"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def write(rows: list[Row], file: Path) -> None:
    """Replaces the file in one step, so that its readers never see half of it."""
    if file.suffix.lower() == ".xlsx":
        content = _as_xlsx(rows)
    elif file.suffix.lower() == ".csv":
        text = as_csv(rows)
        # Excel needs the mark to read UTF-8.
        content = text.encode("utf-8" if text.isascii() else "utf-8-sig")
    else:
        raise ConfigError(f"Can't tell the format of {file}. End its name with .csv or .xlsx.")
    draft = file.with_name(f".{file.name}.part")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Can't write {file}: {error.strerror}.") from None
