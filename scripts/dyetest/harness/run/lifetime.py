"""How long a result holds where SQL reads the clock: for good, for the day, or for this run alone."""

import re
from functools import cached_property
from zoneinfo import ZoneInfo, available_timezones

from sqlglot import exp

from dyetest.dbt.graph import Node
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.clock import READS_THE_TIME
from dyetest.harness.model.reading import SNAPSHOT_STAMPS, parsed

_DAYS_OR_MORE = ("day", "week", "month", "quarter", "year")
_SETS_A_ZONE = re.compile(r"time[ _]?zone", re.I)


class Lifetimes:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline, self._moment = baseline, baseline.clock.stamp

    def of(self, node: Node) -> set[str]:
        """The times that a result of the node is tied to."""
        times = {time for sql in self._statements(node) for time in self._read_by(sql)}
        if node.materialized == "snapshot" and any(self._mentions(name) for name in SNAPSHOT_STAMPS):
            times.add(self._moment)
        return times - {""}

    def _read_by(self, sql: str) -> list[str]:
        if self._moment not in sql:
            return [self._moment] if READS_THE_TIME.search(sql) else []
        query = parsed(sql, self._baseline.dialect)
        held = [one for one in query.find_all(exp.Literal) if self._moment in one.name] if query else []
        return [self._kept_of(one) for one in held] or [self._moment]

    def _kept_of(self, time: exp.Expr) -> str:
        """What the expressions around the time leave of it."""
        around = time.parent
        if isinstance(around, exp.Alias):
            # A stamp that nothing reads only tells of the run. A union or a subquery may read it without its name.
            is_one_of_many = around.parent and len(around.parent.expressions) > 1
            is_read = not is_one_of_many or around.find_ancestor(exp.SetOperation) or self._mentions(around.alias) > 1
            return self._moment if is_read else ""
        if around is None or around.args.get("zone"):
            return self._moment
        if _is_a_day(around):
            return self._day
        return self._kept_of(around) if isinstance(around, exp.Cast | exp.Paren) else self._moment

    @cached_property
    def _day(self) -> str:
        now, zone = self._baseline.clock.now, self._baseline.time_zone
        hooks = (hook for run in self._baseline.runs.values() for hook in run.hooks)
        if (zone and zone not in available_timezones()) or any(map(_SETS_A_ZONE.search, hooks)):
            return self._moment
        return f"{now:%F} {now.astimezone(ZoneInfo(zone) if zone else None):%F}"

    def _mentions(self, column: str) -> int:
        return len(re.findall(rf"(?<!\w){re.escape(column.lower())}(?!\w)", self._all_code))

    @cached_property
    def _all_code(self) -> str:
        nodes = self._baseline.project.in_order(self._baseline.scope.nodes)
        merged_on = (key for node in nodes if node.increment for key in node.increment.unique_key)
        return " ".join([*(sql for node in nodes for sql in self._statements(node)), *merged_on]).lower()

    def _statements(self, node: Node) -> list[str]:
        run = self._baseline.run_of(node.id)
        # A merge may have a filter of its own. A snapshot's reads the clock only for its stamps.
        merge = [] if node.materialized == "snapshot" else [one.replace(run.sql, "select 1") for one in run.script]
        return [run.sql, *merge, *run.hooks, *run.compile_queries, node.freshness.query if node.freshness else ""]


def _is_a_day(value: exp.Expr) -> bool:
    if isinstance(value, exp.TimestampTrunc | exp.DateTrunc | exp.DatetimeTrunc):
        return value.text("unit").lower() in _DAYS_OR_MORE
    return value.is_type("date") if isinstance(value, exp.Cast) else isinstance(value, exp.Date | exp.TsOrDsToDate)
