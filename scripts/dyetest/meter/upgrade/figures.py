"""Which published figures an upgrade changes: the new models are built aside, and compared with the served tables."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from dyetest.common.errors import BuildError, ConfigError
from dyetest.common.sql import quote
from dyetest.databases.base import Database
from dyetest.dbt.aside import DbtAside
from dyetest.meter.database import open_database
from dyetest.meter.load.landing import read_deliveries
from dyetest.meter.project import MeterProject

ENGINES = ("duckdb", "postgres")
_MONTHS, _MEANS, _QUARANTINE = "rpt_region_month", "rpt_region_mean", "quarantine"
_SHARES = ("share_covered", "share_estimated")

Relations = dict[str, tuple[str, str]]


class NothingToCompare(ConfigError):
    """Trying again would not help."""


@dataclass(frozen=True)
class Change:
    region: str
    month: str | None
    """None for the region's mean."""
    unit: str | None
    figure: str
    """total, mean, share_covered or share_estimated."""
    before: Decimal | None
    after: Decimal | None


@dataclass
class Figures:
    totals: int
    """How many there are, before or after."""
    changes: list[Change] = field(default_factory=list)
    has_unbuilt_deliveries: bool = False
    newly_quarantined: dict[str, int] = field(default_factory=dict)
    """The rows that only the new rules keep out, by reason, most first."""


def compare_figures(project: MeterProject, dbt: DbtAside) -> Figures:
    """Raises BuildError if the new models fail."""
    if missing := [name for name in (_MONTHS, _MEANS) if name not in dbt.relations]:
        raise NothingToCompare(f"The project has no enabled model {missing[0]}.")
    target = project.target
    if target.get("type") not in ENGINES:
        raise NothingToCompare(f"That needs DuckDB or PostgreSQL, and the target '{target['name']}' is neither.")
    file = project.options.project_dir / Path(str(target.get("path") or ":memory:")).expanduser()
    if target["type"] == "duckdb" and not file.exists():
        raise NothingToCompare(f"The target '{target['name']}' has no database file here.")
    with open_database(project, read_only=True) as db:
        if not all(db.table_columns(*dbt.relations[name]) for name in (_MONTHS, _MEANS)):
            raise NothingToCompare(f"The target '{target['name']}' has not been built yet.")
        before, is_behind = _read(db, dbt.relations), _has_unbuilt_deliveries(db)
        # PostgreSQL cuts a longer name, which could leave that of the target's own schema.
        aside = f"{db.schema.encode()[:47].decode(errors='ignore')}_dyetest_upgrade"
    _drop(project, aside)
    try:
        results = dbt.build_in(aside, _MONTHS, f"+{_MONTHS}", f"+{_MEANS}", f"+{_QUARANTINE}")
        if errors := [f"{name}: {message}" for name, (status, message) in results.items() if status == "error"]:
            raise BuildError(f"A model would fail. {errors[0]}")
        with open_database(project, read_only=True) as db:
            moved = {name: (aside, table) for name, (_, table) in dbt.relations.items()}
            after, quarantined = _read(db, moved), _newly_quarantined(db, dbt.relations, moved)
    finally:
        _drop(project, aside)
    keys = sorted(before.keys() | after.keys(), key=lambda key: (str(key[0]), key[1] is None, str(key)))
    changes = [Change(*key, before.get(key), after.get(key)) for key in keys if before.get(key) != after.get(key)]
    return Figures(sum(key[3] == "total" for key in keys), changes, is_behind, quarantined)


def _read(db: Database, relations: Relations) -> dict[tuple[str, str | None, str | None, str], Decimal | None]:
    months, means = (".".join(map(quote, relations[name])) for name in (_MONTHS, _MEANS))
    mean_unit = "unit" if "unit" in db.table_columns(*relations[_MEANS]) else "null"
    figures = {}
    for region, unit, mean in db.fetch(f"select region, {mean_unit}, mean_consumption from {means}"):
        figures[region, None, unit, "mean"] = mean
    for region, month, unit, *values in db.fetch(
        f"select region, period, unit, consumption, {', '.join(_SHARES)} from {months}"
    ):
        figures |= {(region, month, unit, name): value for name, value in zip(("total", *_SHARES), values, strict=True)}
    return {
        key: None if value is None else Decimal(f"{Decimal(str(value)).normalize():f}")
        for key, value in figures.items()
    }


def _newly_quarantined(db: Database, served: Relations, aside: Relations) -> dict[str, int]:
    if _QUARANTINE not in served or not db.table_columns(*served[_QUARANTINE]):
        return {}
    before, after = (".".join(map(quote, relations[_QUARANTINE])) for relations in (served, aside))
    # By the row, since a release may word the same reason differently.
    row = "concat_ws('/', {0}.delivery, {0}.source_line, {0}.subscriber, {0}.period)".format
    return dict(
        db.fetch(
            f"select reason, count(*) from {after} as today "
            f"where not exists (select 1 from {before} as earlier where {row('earlier')} = {row('today')}) "
            "group by reason order by count(*) desc, reason"
        )
    )


def _has_unbuilt_deliveries(db: Database) -> bool:
    ledger = f"{db.schema}_dyetest"
    if not db.table_columns(ledger, "dataset_version"):
        return False
    served = db.fetch(
        f"select deliveries from {quote(ledger)}.dataset_version where dataset_id = ? "
        "order by version_number desc limit 1",
        [f"model.dyetest.{_MONTHS}"],
    )
    live = {str(one.delivery) for one in read_deliveries(db) if not one.withdrawn_at}
    return bool(live and served) and live != set((served[0][0] or "").split(","))


def _drop(project: MeterProject, schema: str) -> None:
    with open_database(project) as db:
        db.fetch(f"drop schema if exists {quote(schema)} cascade")
