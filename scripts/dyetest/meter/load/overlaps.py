"""Readings that a delivery gives a second time: after an earlier delivery, or within itself."""

from dataclasses import dataclass

from dyetest.databases.base import Database
from dyetest.meter.contract import Contract
from dyetest.meter.load.read_types import is_of_type, known_words
from dyetest.meter.load.screening import macros_of
from dyetest.meter.project import MeterProject

MAX_ROWS_FOR_REPEATS = 200_000


@dataclass(frozen=True)
class Replaced:
    readings: int
    periods: list[str]
    deliveries: list[int]


@dataclass(frozen=True)
class Repeats:
    rows: int
    first_lines: tuple[int, int]


class Overlaps:
    def __init__(self, db: Database, project: MeterProject, contract: Contract, reason: str) -> None:
        """`reason` is SQL that is NULL for a row that the build accepts."""
        self._db, self._reason, self._share = db, reason, float(project.var("quarantine_share", 0.5))
        present = db.table_columns("landing", "meter_readings")
        self._optional = [name for name in ("meter_id", "read_date", "register", "read_offset") if name in present]
        # The models that came with version 1 of the contract tell neither services nor types of read apart.
        self._service, self._is_read, self._is_estimate = "cast(null as text)", "true", "false"
        if contract.types.get("read_time") == "time":
            self._optional.append("read_time")
            self._service = macros_of(db, project).base_unit()
            if "read_type" in present:
                words = known_words(project)
                self._is_read, self._is_estimate = (
                    f"not {is_of_type('no access', words)}",
                    is_of_type("estimated", words),
                )
        self._key = ", ".join(["subscriber", "period", *self._optional])

    def replaced(self, number: int) -> Replaced | None:
        """The readings that stood until this delivery gave them another index."""
        live = f"select delivery from landing.deliveries where withdrawn_at is null and delivery < {number}"
        if not self._db.fetch(f"{live} limit 1"):
            return None
        its_periods = f"period in (select distinct period from landing.meter_readings where delivery = {number})"
        rivals = self._db.fetch(f"""
            select delivery from landing.meter_readings
            where delivery in (select delivery from landing.meter_readings where delivery in ({live}) and {its_periods})
            group by delivery
            having count({self._reason}) <= {self._share} * count(*)
        """)
        if not rivals:
            return None
        found = self._db.fetch(f"""
            with accepted as (
                select
                    delivery, source_line, index, {self._key},
                    coalesce({self._service}, '') as service, {self._is_estimate} as is_estimate
                from landing.meter_readings
                where delivery in ({number}, {", ".join(str(rival) for (rival,) in rivals)})
                    and {its_periods} and {self._is_read} and ({self._reason}) is null
            ),
            changed as (
                select later.source_line, later.period, earlier.delivery
                from accepted as later
                inner join accepted as earlier on {self._same("earlier", "later")} and earlier.index <> later.index
                where later.delivery = {number} and earlier.delivery < {number}
                    and (earlier.is_estimate or not later.is_estimate)
                    -- The earlier one was neither replaced before, nor is it sent again as it was.
                    and not exists (
                        select 1 from accepted as other
                        where {self._same("other", "earlier")} and other.delivery > earlier.delivery
                            and (earlier.is_estimate or not other.is_estimate)
                            and (other.delivery < {number} or other.index = earlier.index)
                    )
                    -- A new meter's zero shares its key with the first read, and is no news when both come again.
                    and not exists (
                        select 1 from accepted as other
                        where {self._same("other", "later")}
                            and other.delivery = earlier.delivery and other.index = later.index
                    )
            )
            select distinct period, delivery, (select count(distinct source_line) from changed) from changed
        """)
        if not found:
            return None
        return Replaced(found[0][2], sorted({row[0] for row in found}), sorted({row[1] for row in found}))

    def repeats(self, number: int) -> Repeats | None:
        """The rows that the test `uniqueness` reports."""
        counts = "meter_id is null or index <> 0" if "meter_id" in self._optional else "true"
        key = f"{self._key}, {self._service}, coalesce({self._is_estimate}, false)"
        found = self._db.fetch(f"""
            select count(*) over (), first_line, source_line
            from (
                select source_line, min(source_line) over (partition by {key}) as first_line
                from landing.meter_readings
                where delivery = {number} and ({counts}) and {self._is_read} and ({self._reason}) is null
            ) as keyed
            where source_line > first_line
            order by source_line
            limit 1
        """)
        return Repeats(found[0][0], found[0][1:]) if found else None

    def _same(self, one: str, other: str) -> str:
        """As in meter_replacements: reads of another time, meter, register or service stand beside each other."""
        optional = [f"coalesce({one}.{name} = {other}.{name}, true)" for name in self._optional]
        return " and ".join(
            [*(f"{one}.{name} = {other}.{name}" for name in ("subscriber", "period", "service")), *optional]
        )
