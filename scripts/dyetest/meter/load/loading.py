"""`dyetest load`: read every file, then land them all in one transaction, then ask what the build will reject."""

import hashlib
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

import duckdb

from dyetest.common.errors import ConfigError, DyetestError
from dyetest.common.options import DbtOptions, StrPath
from dyetest.common.sql import Connection, literal, quote
from dyetest.databases.base import Database
from dyetest.files.cells import CellReader
from dyetest.files.values import TypedRows, ValueReader, month_in
from dyetest.meter.contract import Contract, read_contract
from dyetest.meter.database import open_database
from dyetest.meter.load import landing
from dyetest.meter.load.headings import ContractLayout, likely_names, near_names
from dyetest.meter.load.overlaps import MAX_ROWS_FOR_REPEATS, Overlaps, Repeats, Replaced
from dyetest.meter.load.screening import Rejection, rejections, rule
from dyetest.meter.project import MeterProject
from dyetest.meter.settings import read_settings


@dataclass
class LoadedFile:
    file: str
    read: int
    status: Literal["loaded", "repeated", "withdrawn"] = "loaded"
    """The last two mean that nothing was loaded, because `delivery` had the same content."""
    delivery: int = 0
    accepted: int | None = None
    rejected: int | None = None
    rejections: list[Rejection] = field(default_factory=list)
    quarantined_whole: bool = False
    replaces: Replaced | None = None
    repeats: Repeats | None = None
    missing_columns: dict[str, str | None] = field(default_factory=dict)
    """Each with the new column that may be it."""
    new_columns: list[str] = field(default_factory=list)
    near_columns: dict[str, str] = field(default_factory=dict)
    """Optional columns of the contract, each with the new column that may be it."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Load:
    run_id: str
    files: list[LoadedFile]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Staged:
    report: LoadedFile
    rows: TypedRows
    digests: tuple[str, str]


def load(options: DbtOptions, files: Sequence[StrPath], *, again: bool = False, **flags: str | None) -> Load:
    """Lands each file as a delivery, or none of them. The flags are those of `ReadOptions`."""
    project = MeterProject(options)
    contract = read_contract(project)
    settings = read_settings(project).load.overridden(flags)
    layout = ContractLayout(contract, settings)
    locks = [file for file in map(Path, files) if file.name.startswith("~$")]
    with open_database(project) as db, tempfile.TemporaryDirectory(prefix="dyetest-") as scratch:
        db.local.execute(f"set temp_directory = {literal(Path(scratch) / 'spill')}; set enable_progress_bar = false")
        staged = []
        for number, file in enumerate(file for file in map(Path, files) if file not in locks):
            try:
                staged.append(_stage(file, CellReader(db.local, f"file_{number}", Path(scratch), layout, settings)))
            except ConfigError as error:
                raise ConfigError(f"{file}: {error} Nothing was loaded.") from None
        result, loaded_at = Load(secrets.token_hex(6), [one.report for one in staged]), landing.now()
        with db.transaction():
            for one in staged:
                _land(db, contract, one, result.run_id, loaded_at, again)
        _evaluate(db, project, result)
    result.notes += [f"{file.name}: skipped. It is the lock file of a workbook that Excel has open." for file in locks]
    if project.var("meter_source", "sample") != "landing":
        result.notes.append(
            "The build reads the sample, and will not read what you load. "
            "To switch, set `meter_source: landing` in dbt_project.yml and run `dbt build --full-refresh`."
        )
    return result


def _stage(file: Path, reader: CellReader) -> _Staged:
    layout, settings, cells = reader.layout, reader.options, reader.read(file)
    rows = ValueReader(reader, cells).read()
    if rows.doubts:
        raise ConfigError(rows.doubts[0])
    missing = [name for name in layout.required if name not in rows.columns]
    count, filled, rows_digest = _sum_up(reader.db, rows)
    if not count:
        raise ConfigError("It has no rows of data under its header.")
    rows.columns = filled
    new = [name for name in filled if name not in layout.types]
    # DuckDB's hash may change with its version. The file's digest then still knows a file that was loaded before.
    constants = {name: value for name, value in layout.constants.items() if name not in cells.names}
    with file.open("rb") as raw:
        file_digest = hashlib.file_digest(raw, "sha256")
    file_digest.update(repr((cells.names, sorted(constants.items()), rows.choices, settings.sheet)).encode())
    file_digest.update((settings.encoding or "").encode())
    name = file.name.encode(errors="replace").decode()
    report = LoadedFile(name, count, missing_columns=likely_names(missing, new), new_columns=new)
    if reader.notes:
        report.notes = [*reader.notes, "If the file was misread, withdraw this delivery before you load it again."]
    if "period" in filled:
        ahead = f"from {rows.relation} where period > '{month_in(days=92)}' order by source_line limit 1"
        for line, period in reader.db.execute(f"select source_line, period {ahead}").fetchall():
            report.notes.append(f"It has readings more than three months ahead (first on line {line}: {period}).")
    absent = [name for name in layout.types if name not in (*cells.names, *filled, *missing)]
    report.near_columns = near_names(absent, [name for name in new if name not in report.missing_columns.values()])
    return _Staged(report, rows, (file_digest.hexdigest(), rows_digest))


def _sum_up(db: Connection, rows: TypedRows) -> tuple[int, list[str], str]:
    """The number of rows, the columns that hold anything, and a digest that ignores the order of both."""
    filled = [
        name
        for name in rows.columns
        if db.execute(f"select 1 from {rows.relation} where {quote(name)} is not null limit 1").fetchall()
    ]
    values = ", ".join(map(quote, ["unreadable", *sorted(filled)]))
    count, total = db.execute(f"select count(*), sum(hash(hash({values}))) from {rows.relation}").fetchall()[0]
    return count, filled, hashlib.sha256(repr((sorted(filled), count, total)).encode()).hexdigest()


def _land(db: Database, contract: Contract, staged: _Staged, run_id: str, loaded_at: datetime, again: bool) -> None:
    report = staged.report
    same = landing.read_deliveries(db, "file_digest = ? or rows_digest = ?", staged.digests)
    if same and not again:
        earlier = max(same, key=lambda one: (not one.withdrawn_at, one.delivery))
        report.status, report.delivery = "withdrawn" if earlier.withdrawn_at else "repeated", earlier.delivery
        return
    landing.prepare(db, contract, report.new_columns)
    report.delivery = db.fetch("select coalesce(max(delivery), 0) + 1 from landing.deliveries")[0][0]
    stamps = {"delivery": report.delivery, "source_file": report.file, "run_id": run_id, "loaded_at": loaded_at}
    columns = [*staged.rows.columns, "source_line", "unreadable"]
    selected = ", ".join([*map(quote, columns), *map(literal, stamps.values())])
    db.append("landing.meter_readings", [*columns, *stamps], f"select {selected} from {staged.rows.relation}")
    record = stamps | {
        "row_count": report.read,
        "missing_columns": ",".join(report.missing_columns) or None,
        "contract_version": contract.version,
        "format": landing.FORMAT,
        "file_digest": staged.digests[0],
        "rows_digest": staged.digests[1],
    }
    marks = ", ".join("?" * len(record))
    db.fetch(f"insert into landing.deliveries ({', '.join(record)}) values ({marks})", list(record.values()))


def _evaluate(db: Database, project: MeterProject, result: Load) -> None:
    loaded = [one for one in result.files if one.status == "loaded"]
    if not loaded:
        return
    share = float(project.var("quarantine_share", 0.5))
    try:
        check, reason = rule(db, project)
        found = rejections(db, check, reason, [one.delivery for one in loaded])
        overlaps = Overlaps(db, reason, share)
        for one in loaded:
            one.rejections = found[one.delivery]
            one.rejected = sum(rejection.rows for rejection in one.rejections)
            one.accepted = one.read - one.rejected
            one.quarantined_whole = one.rejected > share * one.read
            if not one.quarantined_whole:
                one.replaces = overlaps.replaced(one.delivery)
                one.repeats = overlaps.repeats(one.delivery) if one.read < MAX_ROWS_FOR_REPEATS else None
    except (DyetestError, duckdb.Error) as error:
        result.notes.append(f"The rows are loaded, but only `dbt build` can tell which are rejected. {error}")
