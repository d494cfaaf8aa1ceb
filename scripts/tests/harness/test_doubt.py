"""In a project with ties, a clock and random numbers, doubt is confined, and is never good news."""

from datetime import UTC, datetime

import duckdb
import pytest

from dyetest.harness.model.clock import Clock
from support import by_name, fixture_project, grade

RIGHT = {
    "all_amounts": ("missed", ["latest", "revenue"]),
    "no_amounts": ("missed", ["latest", "revenue"]),
    "one_cent": ("missed", ["latest"]),
    "one_site": ("missed", ["latest"]),
    "tie_far_off": ("missed", ["latest", "revenue"]),
    "tie_nudged": ("unknown", []),
    "unread": ("inert", []),
    "all_prices": ("missed", ["drawn"]),
    "no_tickets": ("missed", ["drawn"]),
    "one_price": ("unknown", []),
    "undrawn_column": ("inert", []),
    "trimmed_away": ("inert", []),
    "an_hour_early": ("missed", ["ages"]),
}


@pytest.mark.parametrize("engine", ["auto", pytest.param("dbt", marks=pytest.mark.slow)])
def test_what_varies_by_itself_hides_no_fault(tmp_path, engine):
    results = grade(fixture_project("varies_by_itself", tmp_path), engine=engine)
    assert {fault.name: (fault.outcome, fault.changed) for fault in results.faults} == RIGHT
    assert results.unstable == {"latest": ["amount", "site"], "revenue": ["revenue"], "drawn": [], "ages": ["run_id"]}
    found = by_name(results)
    assert found["one_cent"].served == "unknown"
    assert "latest differs between two clean builds in amount, site" in found["tie_nudged"].doubt
    assert "random numbers" in found["one_price"].doubt
    assert (results.score.detected, results.score.scored) == (0, 8)


@pytest.mark.parametrize(
    ("sql", "row"),
    [
        ("select year(now()) as y, year(current_date) as d", {"y": 2001, "d": 2001}),
        ("select year(t) as y from (select current_timestamp as t)", {"y": 2001}),
        ('select year("now()") as y from (select 1, now())', {"y": 2001}),
        ("select year(greatest(date '1999-01-01', today(), date '1999-01-01')) as y", {"y": 2001}),
        ("select 'now()' as now, t.today from (select 1 as today) as t -- now()", {"now": "now()", "today": 1}),
        ("select current_date from (select 7 as current_date)", {"current_date": 7}),
    ],
)
def test_the_clock_stands_still(sql, row):
    with duckdb.connect() as db:
        result = db.execute(Clock(datetime(2001, 6, 15, tzinfo=UTC)).held(sql))
        assert dict(zip([name for name, *_ in result.description], result.fetchall()[0], strict=True)) == row
