"""dbt's source freshness rules, judged as of the clean data's newest load."""

from typing import Any

import duckdb

from dyetest.common.errors import gist
from dyetest.common.sql import family
from dyetest.databases.base import Database
from dyetest.dbt.graph import Freshness
from dyetest.harness.checks.check import Bench, Check
from dyetest.harness.model.records import NodeRun


def newest_load(db: Database, rule: Freshness) -> Any:
    """Seconds since 1970, or None for no rows."""
    newest = db.at_hand(f"({rule.query}\n) as dyetest_rule", "newest_load")
    query = f"select typeof(loaded), epoch(try_cast(loaded as timestamptz)) from (from {newest}) as newest (loaded)"
    own_type, seconds = (db.local.execute(query).fetchall() or [("TIMESTAMP", None)])[0]
    if family(own_type) != "timestamp" and seconds is not None:
        raise duckdb.InvalidInputException(f"dbt needs a timestamp for freshness, and this is {own_type}")
    return seconds


class FreshnessRule(Check):
    def evaluate(self, bench: Bench) -> NodeRun:
        rule = self.node.freshness
        assert rule
        try:
            newest = newest_load(bench.db, rule)
        except duckdb.Error as error:
            return NodeRun("error", message=gist(error))
        age = float("inf") if newest is None else bench.baseline.newest_loads[self.node.id] - newest
        if _exceeds(age, rule.error_after):
            return NodeRun("fail", 1)
        return NodeRun("warn", 1) if _exceeds(age, rule.warn_after) else NodeRun()


def _exceeds(age: float, limit: float | None) -> bool:
    # dbt measures from now, which is always later than the newest load. So just reaching the limit is too old.
    return limit is not None and age >= limit and age > 0
