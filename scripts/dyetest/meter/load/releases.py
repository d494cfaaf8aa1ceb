"""`dyetest release`: a person's lasting decision that a held file or read is right."""

import getpass
from dataclasses import astuple

from dyetest.common.errors import ConfigError
from dyetest.common.options import DbtOptions
from dyetest.databases.base import Database
from dyetest.meter.contract import read_contract
from dyetest.meter.database import open_database
from dyetest.meter.load.landing import FORMAT, Delivery, Release, choose, now, prepare, read_deliveries
from dyetest.meter.load.screening import rule
from dyetest.meter.project import MeterProject

_RELEASES = """
    create table if not exists landing.releases (
        delivery integer not null,
        source_line bigint,
        reason text not null,
        released_by text,
        released_at timestamp not null,
        format integer not null
    )
"""


def release(options: DbtOptions, which: int | str, line: int | None, reason: str, by: str | None = None) -> Delivery:
    """Returns the delivery, whose last release is the new one."""
    project = MeterProject(options)
    if not reason.strip():
        raise ConfigError("Say why it is right: --reason 'the district confirmed a burst main'.")
    with open_database(project) as db, db.transaction():
        chosen = choose(read_deliveries(db), which)
        if line is not None:
            _check_line(db, project, chosen, line)
        for earlier in chosen.releases:
            if earlier.source_line == line:
                raise ConfigError(f"It was already released on {earlier.released_at:%Y-%m-%d}: {earlier.reason}")
        chosen.releases.append(Release(chosen.delivery, line, reason.strip(), (by or "").strip() or _user(), now()))
        db.fetch(_RELEASES)
        db.fetch("insert into landing.releases values (?, ?, ?, ?, ?, ?)", [*astuple(chosen.releases[-1]), FORMAT])
        return chosen


def _check_line(db: Database, project: MeterProject, chosen: Delivery, line: int) -> None:
    # The rule reads columns that the table lacks until the first load after an upgrade.
    prepare(db, read_contract(project))
    _, reason = rule(db, project)
    where = f"delivery = {chosen.delivery} and source_line = {line:d}"
    found = db.fetch(f"select {reason} from landing.meter_readings where {where}")
    if not found:
        raise ConfigError(
            f"Delivery {chosen.delivery}, {chosen.source_file}, has no reading on line {line}. "
            "`dyetest export --what attention` lists the held reads with their lines."
        )
    if why := found[0][0]:
        raise ConfigError(
            f"Line {line} of {chosen.source_file} can't be released, because it is rejected: {why}. "
            "Load a corrected file."
        )


def _user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return None
