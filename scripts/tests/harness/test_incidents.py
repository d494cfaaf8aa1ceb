"""A default sweep plans what really happened, on a small input of each incident's shape.

The numbers are rows of the public list of 37 incidents (docs/verdicts.md), and the others come from public bug
reports. Shapes and predicates are model-labelled.
"""

from functools import cache

import duckdb
import pytest

from dyetest.harness.changes.corrupt import corrupt
from planned import roles_of, swept

DEFAULT_BUDGET = 150
DAY = "date '2021-03-01' + cast(n // 8 as integer)"
SHAPES = {
    "daily counts": {
        "counts": f"""
            select 'Land ' || chr(cast(65 + n % 8 as integer)) as country, {DAY} as day,
                100 + 7 * n as cases, 3 + n // 3 as deaths, 40 + 2 * n as recovered
            from range(240) as t (n)"""
    },
    "events": {
        "events": """
            select n as id, timestamp '2021-03-01' + to_minutes(97 * n) as happened_at,
                1614556800000 + 5820000 * n as sent_time, ['view', 'click', 'buy'][1 + n % 3] as event_type,
                'Zoë ' || n as author
            from range(400) as t (n)"""
    },
    "timetable": {
        "agencies": "select 'a' || n as agency_id, 'Line ' || n as name from range(4) as t (n)",
        "routes": "select 'r' || n as route_id, 'a' || n % 4 as agency_id from range(20) as t (n)",
        "trips": "select 't' || n as trip_id, 'r' || n % 20 as route_id from range(100) as t (n)",
        "stops": "select 's' || n as stop_id, 48.1 + n / 1e3 as stop_lat from range(60) as t (n)",
        "stop_times": """
            select 't' || n // 6 as trip_id, 's' || n % 60 as stop_id, 'D' || n // 120 as district
            from range(600) as t (n)""",
    },
    "readings": {
        "readings": """
            select 'S' || n % 4 as station, timestamp '2021-03-01' + to_hours(6 * (n // 4)) as read_at,
                if(n % 50 = 7, null, 20.5 + n % 37) as level
            from range(480) as t (n)"""
    },
    "filings": {
        "filings": """
            select n as id, 2010 + n // 30 as report_year, 'U' || n % 30 as utility,
                0.02 + n % 9 / 100 as mercury, 500 + n * 13 % 900 as energy
            from range(300) as t (n)"""
    },
    "players": {
        "players": """
            select 10000 + 13 * n as player_id, 'Player ' || n as name, 'Team ' || n % 6 as team
            from range(90) as t (n)"""
    },
    "subscriptions": {
        "subscriptions": f"""
            select n as id, ['active', 'ended', 'trial'][1 + n % 3] as status, n % 9 = 0 as is_deleted,
                {DAY} as created_at, {DAY} + cast(n % 4 as integer) as updated_at
            from range(240) as t (n)"""
    },
    "export": {
        "export": """
            select cast(n as varchar) as id, 'Site ' || n as name, 'Town ' || n % 7 as town, 'Box ' || n % 3 as wanted
            from range(80) as t (n)"""
    },
    "share prices": {
        "prices": f"select 'T' || n % 8 as ticker, {DAY} as day, 12.5 + n % 31 as price from range(240) as t (n)"
    },
}


def a(kind, about="", **arguments):
    """Whether a fault is of this kind, with words in its `about`, and arguments that are equal or pass a check."""

    def fits(fault):
        given = [(getattr(fault, name), wanted) for name, wanted in arguments.items()]
        is_alike = fault.kind == kind and about in fault.about
        return is_alike and all(wanted(value) if callable(wanted) else value == wanted for value, wanted in given)

    return fits


INCIDENTS = {
    "1 columns get new names": ("daily counts", a("rename_column")),
    "2 a country is renamed from one day on": ("daily counts", a("rename_entity", "and later", column="country")),
    "3 one day's times are month-first": ("events", a("reformat_time", "day", column="happened_at", to="month_first")),
    "4 the newest counts are yesterday's": ("daily counts", a("freeze", "newest", column="cases")),
    "5 cases are overwritten with deaths": ("daily counts", a("copy_column", column="cases")),
    "6 the newest day is blank": ("daily counts", a("set_null", "newest", column="cases")),
    "7 two counts change places": ("daily counts", a("swap_columns", column="deaths", other="recovered")),
    "8 a running total is filled from another column": ("daily counts", a("copy_column", column="deaths")),
    "9 old rows are published as today's": ("events", a("replay_rows", "newest")),
    "10 only the date moves on": ("daily counts", a("replay_rows", "newest")),
    "11 today's rows are absent": ("daily counts", a("stale")),
    "12 part of a day's results come late": ("events", a("late_rows", "half")),
    "13 a connector writes rows twice": ("events", a("duplicate_rows")),
    "14 a number becomes a timestamp": ("events", a("reformat_time", column="sent_time", to="iso")),
    "15 a field moves and its column stays": ("events", a("rename_column", "newest")),
    "16 an API withdraws a column": ("events", a("drop_column")),
    "17 some events are exported twice": ("events", a("duplicate_rows", "row")),
    "18 a day's export is not on time": ("events", a("stale")),
    "19 one stop's latitude is far off": ("timetable", a("set_constant", "one row", column="stop_lat")),
    "20 agencies get ids that no route has": ("timetable", a("reformat_key", input="agencies", resend=None)),
    "21 trips name an unknown route": ("timetable", a("orphan", input="trips", column="route_id")),
    "22 a trip comes under two ids": ("timetable", a("reformat_key", input="trips", resend=True)),
    "23 a district's stop times are lost": ("timetable", a("drop_partition", "one district", input="stop_times")),
    "24 output is a quarter of the truth": ("readings", a("scale", factor=0.25)),
    "25 output is half too high": ("readings", a("scale", factor=1.5)),
    "26 many rows share an implausible value": (
        "filings",
        a("set_constant", column="mercury", value=lambda value: value.isdigit()),
    ),
    "27 some records have the wrong sign": ("filings", a("flip_sign", "row", column="energy")),
    "28 a year is filed in the wrong unit": ("filings", a("scale", "period", column="energy", factor=1000)),
    "29 prices are 100 times too high": ("share prices", a("scale", "period", factor=100)),
    # 30, a measure that is redefined as an index, has no kind.
    "31 readings are -999": ("readings", a("set_constant", value="-999")),
    "32 a counter is 0 for a while": (
        "readings",
        a("set_default", column="level", value="0", where=lambda where: "is null" not in where),
    ),
    "33 a clock jumps a year": ("readings", a("shift_date", days=365)),
    "34 a count has a percent sign": ("daily counts", a("set_constant", value="12%")),
    "35 UTF-8 is misread": ("events", a("garble_encoding")),
    "36 times are hours off": ("readings", a("shift_time")),
    "37 the file is empty": ("readings", a("empty_load")),
    "ids lack their last digit": ("players", a("reformat_key", to="shortened")),
    "a sync deletes the earlier rows": ("events", a("drop_rows", "all but the newest")),
    "two players get one id": ("players", a("reuse_key")),
    "players stay with their former teams": ("players", a("stuck_value", column="team")),
    "subscriptions keep their trial status": ("subscriptions", a("stuck_value", column="status")),
    "deleted rows stay": ("subscriptions", a("miss_deletes")),
    "the update time is the creation time": ("subscriptions", a("copy_column", column="updated_at")),
    "the header comes again": ("export", a("repeat_header")),
    "values move one column to the right": ("export", a("shift_columns")),
    "a column is displaced by some rows": ("filings", a("displace")),
    "daily figures become running totals": ("daily counts", a("running_total")),
}


@cache
def planned(shape):
    """The faults of a default sweep that really change rows."""
    with duckdb.connect(config={"threads": 1}) as db:
        for name, select in SHAPES[shape].items():
            db.execute(f"create table {name} as {select}")
        baseline, roles = roles_of(db, SHAPES[shape])
        tables = baseline.tables
        return [f for f in swept(db, roles, DEFAULT_BUDGET) if corrupt(db, tables[f.input], f, tables).rows]


@pytest.mark.parametrize("incident", INCIDENTS)
def test_an_incident_is_planned(incident):
    shape, is_like_it = INCIDENTS[incident]
    assert any(map(is_like_it, planned(shape)))
