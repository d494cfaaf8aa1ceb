"""`dyetest export`: the served figures as the team publishes them, how they changed, and the meters to visit."""

import csv
import io
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

from dyetest.common.answer import Answer
from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions
from dyetest.common.output_files import check_replaceable, replace_file
from dyetest.common.sql import quote
from dyetest.common.text import for_spreadsheet, printable
from dyetest.databases.base import Database
from dyetest.meter.database import open_database
from dyetest.meter.project import MeterProject
from dyetest.meter.publishable import Publisher, check_built

Cell = str | Decimal | datetime | None


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[Cell]]
    notes: list[str]
    """What was left out, and why."""

    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.headings, row, strict=True)) for row in self.rows]


@dataclass(frozen=True)
class _Source:
    title: str
    relation: str
    columns: str
    order: list[str]
    figure: str | None = None
    """What served_history calls its rows."""

    @property
    def headings(self) -> list[str]:
        return [column.split()[-1] for column in self.columns.split(",")]


_SOURCES = {
    "totals": _Source(
        "consumption",
        "rpt_region_month",
        "region, period as month, unit, consumption as total, share_covered, share_estimated",
        ["region", "month", "unit"],
        "total",
    ),
    "means": _Source("means", "rpt_region_mean", "region, unit, mean_consumption as mean", ["region", "unit"], "mean"),
    "restatements": _Source(
        "restatements",
        "restatements",
        "figure, region, period as month, unit, earlier_value, value, earlier_share_covered, share_covered, "
        "changed_at, changed_by",
        ["changed_at", "figure", "region", "month", "unit"],
    ),
    "attention": _Source(
        "attention",
        "attention",
        "region, subscriber, meter_id, unit, period as month, problem, reason, delivery, source_file, source_line",
        ["region", "problem", "subscriber", "meter_id", "unit"],
    ),
}

_COUNTS = {"served_history": "subscribers", "restatements": "fewest_subscribers"}
"""The tables of earlier figures, each with its column that says how many subscribers a figure rested on."""


def exported(options: DbtOptions, what: str, as_of: str | None, status: Callable[[], Answer] | None) -> Table:
    """Without `status`, a draft of everything. The work list is for the team itself, and is always whole."""
    project, source = MeterProject(options), _SOURCES[what]
    if as_of is not None and not source.figure:
        raise ConfigError(f"--as-of gives the totals or the means as they stood, and can't be used with --what {what}.")
    moment = None if as_of is None else _moment(as_of)
    answer = status() if status and what != "attention" else None
    if answer:
        check_built(answer)
    headings = source.headings
    with open_database(project, read_only=True) as db:
        name = "served_history" if moment else source.relation
        relation = _existing(db, project, name)
        counts = f", {_COUNTS[name]}" if name in _COUNTS else ""
        rows = db.fetch(
            f"select {source.columns}{counts} from {_as_it_stood(db, relation, source, moment) if moment else relation}"
        )
        publisher = answer and Publisher.of(
            db, project, answer, _existing(db, project, "fct_region_summary"), _existing(db, project, "spread_totals")
        )
    if publisher:
        rows = [row for row in rows if publisher.allows(dict(zip(headings, row, strict=False)), *row[len(headings) :])]
    # Sorted here, since databases differ in how they order text.
    rows.sort(key=lambda row: [str(row[headings.index(name)]) for name in source.order])
    cells = [list(map(_cell, row[: len(headings)])) for row in rows]
    return Table(source.title, headings, cells, list(publisher.notes()) if publisher else [])


def _moment(text: str) -> datetime:
    try:
        # A day stands for its end.
        moment = (
            datetime.combine(date.fromisoformat(text), time.max) if len(text) <= 10 else datetime.fromisoformat(text)
        )
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        raise ConfigError(
            f"--as-of is '{text}'. Write a day or a time in UTC: 2026-11-30 or '2026-11-30 14:05'."
        ) from None


def _existing(db: Database, project: MeterProject, name: str) -> str:
    if name in _COUNTS and project.var("meter_source", "sample") != "landing":
        raise ConfigError("Earlier figures are kept only for your own readings, and this project reads the sample.")
    if columns := db.table_columns(db.schema, name):
        if name in _COUNTS and _COUNTS[name] not in columns:
            raise ConfigError(f"The target '{project.target['name']}' was built before the upgrade. Run `dbt build`.")
        return f"{quote(db.schema)}.{name}"
    lacking = "totals" if name.startswith("rpt_") else name
    raise ConfigError(f"The target '{project.target['name']}' has no {lacking} yet. Run `dbt build` on it first.")


def _as_it_stood(db: Database, history: str, source: _Source, moment: datetime) -> str:
    """A relation with the columns of either served table."""
    first = db.fetch(f"select min(recorded_at) from {history}")[0][0]
    if first is None or moment < first:
        start = f" The first are from {first:%Y-%m-%d %H:%M:%S} UTC." if first else ""
        raise ConfigError(f"No figures are on record for {moment:%Y-%m-%d %H:%M:%S} UTC.{start}")
    return f"""(
        select *, value as consumption, value as mean_consumption
        from (
            select *, row_number() over (partition by region, period, unit order by recorded_at desc) as recency
            from {history}
            where figure = '{source.figure}' and recorded_at <= timestamp '{moment.isoformat(" ")}'
        ) as ranked
        where recency = 1 and value is not null
    ) as figures"""


def _cell(value: object) -> Cell:
    if value is None or isinstance(value, str | datetime):
        return value
    return Decimal(f"{Decimal(str(value)).normalize():f}")


def as_csv(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(table.headings)
    for row in table.rows:
        writer.writerow(for_spreadsheet(printable(cell)) if isinstance(cell, str) else cell for cell in row)
    return text.getvalue()


def _as_xlsx(table: Table) -> bytes:
    import openpyxl
    from openpyxl.styles import Font

    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = table.title, "A2"
    sheet.append(table.headings)
    for row in table.rows:
        sheet.append([printable(cell) if isinstance(cell, str) else cell for cell in row])
    for heading, (top, *cells) in zip(table.headings, sheet.iter_cols(), strict=True):
        sheet.column_dimensions[top.coordinate[:-1]].width = 50 if heading in ("reason", "changed_by") else 20
        top.font = Font(bold=True)
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # Or a text that starts with = would be a formula.
            elif "share" in heading:
                cell.number_format = "0.0%"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def check_target(file: Path) -> None:
    if file.suffix.lower() not in (".csv", ".xlsx"):
        raise ConfigError(f"Can't tell the format of {file}. End its name with .csv or .xlsx.")
    ours = [source.headings for source in _SOURCES.values()]
    check_replaceable(file, "an earlier export", lambda start: _headings_in(file, start) in ours)


def _headings_in(file: Path, start: bytes) -> list[object]:
    if file.suffix.lower() == ".csv":
        return [*start.decode("utf-8-sig", errors="replace").splitlines()[0].split(",")]
    import openpyxl

    try:
        with closing(openpyxl.load_workbook(file, read_only=True)) as book:
            (sheet,) = book.worksheets
            return [*next(sheet.values)]
    except Exception:  # Whatever keeps it from being read, or gives it more sheets, it is not ours.
        return []


def write(table: Table, file: Path) -> None:
    if file.suffix.lower() == ".xlsx":
        replace_file(file, _as_xlsx(table))
    else:
        text = as_csv(table)
        # Excel needs the mark to read UTF-8.
        replace_file(file, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
