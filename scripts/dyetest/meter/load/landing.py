"""The landing tables: every row that ever arrived, and the deliveries that brought them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

from dyetest.common.errors import ConfigError, listed, unknown
from dyetest.common.options import DbtOptions
from dyetest.common.sql import quote
from dyetest.databases.base import Database
from dyetest.files.forms import SQL_TYPES
from dyetest.meter.contract import SINCE_VERSION_2, STAMPS, Contract
from dyetest.meter.database import open_database
from dyetest.meter.project import MeterProject

FORMAT = 1
_DELIVERIES = """
    create table if not exists landing.deliveries (
        delivery integer not null,
        source_file text not null,
        run_id text not null,
        loaded_at timestamp not null,
        row_count bigint not null,
        missing_columns text,
        contract_version text,
        withdrawn_at timestamp,
        withdrawn_reason text,
        format integer not null,
        file_digest text,
        rows_digest text
    )
"""
_SAME_TYPE = {"varchar": "text", "character varying": "text", "numeric": "decimal"}


@dataclass(frozen=True)
class Release:
    delivery: int
    source_line: int | None
    """None for the whole file."""
    reason: str
    released_by: str | None
    released_at: datetime


@dataclass(frozen=True)
class Delivery:
    delivery: int
    source_file: str
    run_id: str
    loaded_at: datetime
    row_count: int
    missing_columns: str | None
    withdrawn_at: datetime | None
    withdrawn_reason: str | None
    releases: list[Release] = field(default_factory=list)


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def prepare(db: Database, contract: Contract, new_columns: Iterable[str] = ()) -> None:
    """Makes the tables, or adds the columns that they lack."""
    wanted = {name: SQL_TYPES[kind] for name, kind in contract.types.items()} | STAMPS
    wanted |= dict.fromkeys(new_columns, "text")
    present = db.table_columns("landing", "meter_readings")
    if present and not present.keys() >= STAMPS.keys():
        raise ConfigError(
            "The table landing.meter_readings was not made by dyetest, and `load` leaves it alone. "
            "Rename it, and load its rows from a file."
        )
    if not present:
        # PostgreSQL asks for the right to create a schema even if it exists.
        if not db.fetch("select 1 from information_schema.schemata where schema_name = 'landing'"):
            db.fetch("create schema landing")
        declared = ", ".join(f"{quote(name)} {kind}" for name, kind in wanted.items())
        db.fetch(f"create table landing.meter_readings ({declared})")
        db.fetch(_DELIVERIES)
        return
    for name, kind in wanted.items():
        if name not in present:
            db.fetch(f"alter table landing.meter_readings add column {quote(name)} {kind}")
        elif name in SINCE_VERSION_2 and _family(present[name]) == "text":
            continue  # The models cast it, and a change of type could lose what earlier files held.
        elif name not in STAMPS and _family(present[name]) != _family(kind):
            raise ConfigError(
                f"The column {name} of landing.meter_readings is {present[name]}, and the contract makes it {kind}. "
                f"Change the contract back, or run: alter table landing.meter_readings alter {quote(name)} "
                f"type {kind} using cast({quote(name)} as {kind})"
            )


def _family(kind: str) -> str:
    name = kind.partition("(")[0]
    return _SAME_TYPE.get(name, name)


def read_deliveries(db: Database, where: str = "true", parameters: Iterable[object] = ()) -> list[Delivery]:
    if not db.table_columns("landing", "deliveries"):
        return []
    if (newest := db.fetch("select max(format) from landing.deliveries")[0][0] or FORMAT) > FORMAT:
        raise ConfigError(f"The landing tables have format {newest}, and this dyetest knows {FORMAT}. Upgrade dyetest.")
    names = ", ".join(one.name for one in fields(Delivery) if one.name != "releases")
    select = f"select {names} from landing.deliveries where {where} order by delivery"
    found = {row[0]: Delivery(*row) for row in db.fetch(select, list(parameters))}
    if db.table_columns("landing", "releases"):
        names = ", ".join(one.name for one in fields(Release))
        for row in db.fetch(f"select {names} from landing.releases order by released_at"):
            if row[0] in found:
                found[row[0]].releases.append(Release(*row))
    return list(found.values())


def deliveries(options: DbtOptions) -> list[Delivery]:
    with open_database(MeterProject(options), read_only=True) as db:
        return read_deliveries(db)


def withdraw(options: DbtOptions, which: int | str, reason: str) -> Delivery:
    """Takes back a delivery, by its number or its file's name. Its rows stay in the landing table."""
    if not reason.strip():
        raise ConfigError("Say why the delivery is withdrawn: --reason 'sent in litres'.")
    with open_database(MeterProject(options)) as db, db.transaction():
        number = choose(read_deliveries(db), which).delivery
        db.fetch(
            "update landing.deliveries set withdrawn_at = ?, withdrawn_reason = ? where delivery = ?",
            [now(), reason.strip(), number],
        )
        return read_deliveries(db, "delivery = ?", [number])[0]


def choose(known: list[Delivery], which: int | str) -> Delivery:
    """The delivery with this number or file name, which must not be withdrawn."""
    which = str(which).strip()
    named = [one for one in known if str(one.delivery) == which]
    named = named or [one for one in known if one.source_file == Path(which).name]
    if not named:
        names = {one.source_file for one in known}
        problem = f"There is no delivery {which}." if which.isdecimal() else unknown("delivery", which, names)
        raise ConfigError(f"{problem} `dyetest deliveries` lists them.")
    standing = [one for one in named if not one.withdrawn_at]
    if not standing:
        raise ConfigError(f"Delivery {named[-1].delivery} is already withdrawn: {named[-1].withdrawn_reason}")
    if len(standing) > 1:
        numbers = listed(str(one.delivery) for one in standing)
        raise ConfigError(f"The deliveries {numbers} all came as {which}. Name one by its number.")
    return standing[0]
