"""`dyetest load`: read every file, then land them all in one transaction, then ask what the build will reject."""

import hashlib
import secrets
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

import duckdb

from dyetest.common.errors import ConfigError, DyetestError
from dyetest.common.options import DbtOptions, StrPath
from dyetest.common.sql import Connection, literal, quote
from dyetest.databases.base import Database
from dyetest.files.cells import CellReader
from dyetest.files.values import TypedRows, ValueReader
from dyetest.meter.contract import SINCE_VERSION_2, Contract, read_contract
from dyetest.meter.database import open_database
from dyetest.meter.load import landing, read_types
from dyetest.meter.load.headings import ContractLayout, likely_names, near_names
from dyetest.meter.load.overlaps import MAX_ROWS_FOR_REPEATS, Overlaps, Repeats, Replaced
from dyetest.meter.load.screening import Rejection, rejections, rule
from dyetest.meter.project import MeterProject
from dyetest.meter.settings import LoadSettings, read_settings

_SAME = "file_digest = ? or rows_digest = ?"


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
    unknown_read_types: list[str] = field(default_factory=list)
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
    known = read_types.known_words(project)
    meanings = {word: kind for word, kind in settings.read_types.meanings().items() if known.get(word) != kind}
    locks = [file for file in map(Path, files) if file.name.startswith("~$")]
    with open_database(project) as db, tempfile.TemporaryDirectory(prefix="dyetest-") as scratch:
        db.local.execute(f"set temp_directory = {literal(Path(scratch) / 'spill')}; set enable_progress_bar = false")
        staged = []
        for number, file in enumerate(file for file in map(Path, files) if file not in locks):
            try:
                reader = CellReader(db.local, f"file_{number}", Path(scratch), layout, settings)
                one = _stage(file, reader, meanings)
                if not again and _may_have_come_under_version_1(db, contract, one):
                    older = replace(reader, table=f"older_{number}", layout=_version_1(contract, settings), notes=[])
                    as_before = _stage(file, older, meanings)
                    if landing.read_deliveries(
                        db, f"({_SAME}) and contract_version <> ?", [*as_before.digests, contract.version]
                    ):
                        one = as_before
                if one.rows.doubts:
                    raise ConfigError(one.rows.doubts[0])
                staged.append(one)
            except ConfigError as error:
                raise ConfigError(f"{file}: {error} Nothing was loaded.") from None
        result, loaded_at = Load(secrets.token_hex(6), [one.report for one in staged]), landing.now()
        with db.transaction():
            for one in staged:
                _land(db, contract, one, result.run_id, loaded_at, again)
        _evaluate(db, project, contract, result)
    result.notes += [f"{file.name}: skipped. It is the lock file of a workbook that Excel has open." for file in locks]
    if project.var("meter_source", "sample") != "landing":
        result.notes.append(
            "The build reads the sample, and will not read what you load. "
            "To switch, set `meter_source: landing` in dbt_project.yml and run `dbt build --full-refresh`."
        )
    return result


def _may_have_come_under_version_1(db: Database, contract: Contract, staged: _Staged) -> bool:
    """That contract read some columns otherwise, and so gave the same file other digests."""
    if not any(name in contract.types and name in staged.rows.columns for name in SINCE_VERSION_2):
        return False
    where = "row_count = ? and contract_version <> ?"
    return bool(landing.read_deliveries(db, where, [staged.report.read, contract.version]))


def _version_1(contract: Contract, settings: LoadSettings) -> ContractLayout:
    types = {name: kind for name, kind in contract.types.items() if name not in SINCE_VERSION_2}
    # A setting for one of them still counts, since it changes what the file says.
    types |= {name: "text" for name in [*settings.columns, *settings.constants] if name not in types}
    return ContractLayout(replace(contract, types=types), settings)


def _stage(file: Path, reader: CellReader, meanings: dict[str, str]) -> _Staged:
    layout, settings, cells = reader.layout, reader.options, reader.read(file)
    rows = ValueReader(reader, cells).read()
    read_types.translate(reader.db, rows, meanings)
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
    same = landing.read_deliveries(db, _SAME, staged.digests)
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


def _evaluate(db: Database, project: MeterProject, contract: Contract, result: Load) -> None:
    loaded = [one for one in result.files if one.status == "loaded"]
    if not loaded:
        return
    share = float(project.var("quarantine_share", 0.5))
    try:
        check, reason = rule(db, project)
        found = rejections(db, check, reason, [one.delivery for one in loaded])
        overlaps = Overlaps(db, project, contract, reason)
        for one in loaded:
            one.rejections = found[one.delivery]
            one.rejected = sum(rejection.rows for rejection in one.rejections)
            if any(rejection.reason == read_types.NOT_KNOWN for rejection in one.rejections):
                one.unknown_read_types = read_types.unknown_words(db, reason, one.delivery)
            one.accepted = one.read - one.rejected
            one.quarantined_whole = one.rejected > share * one.read
            if not one.quarantined_whole:
                one.replaces = overlaps.replaced(one.delivery)
                one.repeats = overlaps.repeats(one.delivery) if one.read < MAX_ROWS_FOR_REPEATS else None
    except (DyetestError, duckdb.Error) as error:
        result.notes.append(f"The rows are loaded, but only `dbt build` can tell which are rejected. {error}")
