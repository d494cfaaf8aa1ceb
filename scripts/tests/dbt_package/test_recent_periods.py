"""The rule of usual_volume, on ten weeks of two stores that are quiet at weekends."""

import duckdb
import pytest

from dyetest.dbt.macros import package

ORDERS = """
    select date '2026-01-05' + cast(days.range as integer) as day, store, rows.range as n
    from range(70) as days, unnest(['east', 'west']) as stores (store), range(200) as rows
    where rows.range < case when days.range % 7 < 5 then 200 else 60 end
"""
LAST = "date '2026-03-15'"


def shortfalls(lost, last_day=LAST, grain="day", **options):
    macros = package()
    rows, last_step = f"(from ({ORDERS}) where not ({lost}))", macros.to_step(last_day, "day")
    recent = macros.recent_periods(rows, "day", grain, last_step, 3, by="store")
    with duckdb.connect() as db:
        return sorted(
            row[:2] for row in db.execute(macros.volume_shortfalls(f"({recent})", 0.65, **options)).fetchall()
        )


@pytest.mark.parametrize(
    ("lost", "options", "expected"),
    [
        ("false", {}, []),
        (f"day = {LAST} and store = 'west'", {}, [("(all)", "2026-03-15"), ("west", "2026-03-15")]),
        (f"day = {LAST} and n % 2 = 0", {}, [(group, "2026-03-15") for group in ("(all)", "east", "west")]),
        (f"day = {LAST} and n % 2 = 0", {"last_day": f"{LAST} - 1"}, []),
        (f"day = {LAST} - 3", {}, []),
        (f"day = {LAST} - 1", {"allow_empty_periods": True}, []),
        ("dayofweek(day) = 6", {}, []),
        (f"store = 'west' and day < {LAST} - 8", {}, []),
        (f"day in ({LAST}, {LAST} - 7) and store = 'west'", {}, [("(all)", "2026-03-15"), ("west", "2026-03-15")]),
        (f"day > {LAST} - 5 and store = 'west'", {"grain": "week"}, [("west", "2026-03-09")]),
    ],
    ids=[
        "quiet weekends",
        "a store is out",
        "half a day",
        "today is still loading",
        "an old incident",
        "a closed day",
        "closed every Saturday",
        "a new store",
        "last week's outage hides nothing",
        "by week",
    ],
)
def test_what_is_a_shortfall(lost, options, expected):
    assert shortfalls(lost, **options) == expected


def findings(kept, last_day=LAST, grain="day"):
    macros = package()
    recent = macros.recent_periods(f"(from ({ORDERS}) where {kept})", "day", grain, macros.to_step(last_day, "day"), 3)
    found = macros.recent_findings(f"({macros.volume_shortfalls('recent', 0.65)})", "recent", needs_history=True)
    with duckdb.connect() as db:
        return [row[1] for row in db.execute(f"with recent as ({recent}) {found}").fetchall()]


@pytest.mark.parametrize("grain", ["day", "week"])
def test_no_day_after_a_long_pause_fails(grain):
    resumed = "day not between date '2026-01-15' and date '2026-02-25'"
    assert not any(findings(resumed, f"{LAST} - {ago}", grain) for ago in range(18))


@pytest.mark.parametrize("kept", [f"day > {LAST} - 9", "day(day) = 15", f"day > {LAST} - 9 or day = '2026-01-05'"])
def test_a_table_that_never_had_comparable_periods_fails(kept):
    assert findings(kept) == ["no recent rows to compare"]
