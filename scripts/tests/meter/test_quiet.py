"""A healthy year sends next to nothing, and one wrong file sends one event."""

import shutil

import pytest

from builds import Warehouse, failed
from dyetest.meter.load.loading import load
from healthy_year import REGIONS, as_csv, dated, healthy_year, scaled
from support import long

pytestmark = pytest.mark.slow

MONTHS = [f"2025-{month:02}" for month in range(1, 13)]
NOVEMBER = "2025-11"


def deliver(warehouse, files, period):
    load(
        warehouse.options,
        [
            warehouse.file(as_csv(rows), f"{region}_{month}.csv")
            for (month, region), rows in files.items()
            if month == period
        ],
    )


def build(warehouse, period):
    statuses = warehouse.build(dyetest_today=f"{period}-28")
    assert failed(statuses) == [], warehouse.messages
    return statuses


def events(warehouse):
    return warehouse.ledger("event", "kind, check_name, period, group_value")


@pytest.mark.parametrize("seed", long(1, 2))
def test_a_healthy_year_never_halts_and_sends_at_most_three_events(tmp_path, seed):
    warehouse, files = Warehouse.new(tmp_path), healthy_year(seed)
    for period in MONTHS:
        deliver(warehouse, files, period)
        build(warehouse, period)
    assert len(events(warehouse)) <= 3, events(warehouse)
    assert (warehouse.ledger("corruption_window"), warehouse.ledger("suspect_mark")) == ([], [])


@pytest.fixture(scope="module")
def until_october(tmp_path_factory):
    warehouse, files = Warehouse.new(tmp_path_factory.mktemp("quiet")), healthy_year(1)
    for period in MONTHS[:10]:
        deliver(warehouse, files, period)
    build(warehouse, "2025-10")
    shutil.copyfile(warehouse.folder / "warehouse.duckdb", warehouse.folder / "october")
    return warehouse, files, events(warehouse)


def november_with(until_october, east):
    """The warehouse after a November in which the east sent these rows, or none."""
    warehouse, files, _ = until_october
    shutil.copyfile(warehouse.folder / "october", warehouse.folder / "warehouse.duckdb")
    deliver(warehouse, {key: rows for key, rows in (files | {(NOVEMBER, "east"): east}).items() if rows}, NOVEMBER)
    build(warehouse, NOVEMBER)
    return warehouse


def served(warehouse, period):
    return {
        region
        for (region,) in warehouse.table("rpt_region_month", "region", f"period = '{period}' and share_covered > 0.9")
    }


def test_ten_healthy_months_with_a_summer_are_silent(until_october):
    assert until_october[2] == []


def test_the_rest_of_a_healthy_year_sends_at_most_three_events(until_october):
    warehouse = november_with(until_october, until_october[1][NOVEMBER, "east"])
    deliver(warehouse, until_october[1], "2025-12")
    build(warehouse, "2025-12")
    assert len(events(warehouse)) <= 3, events(warehouse)
    assert (warehouse.ledger("corruption_window"), warehouse.ledger("suspect_mark")) == ([], [])


# The unit tests of the holds have each sign of a wrong file.
@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param(lambda files: scaled(files[NOVEMBER, "east"], 3), id="times three"),
        pytest.param(lambda files: scaled(files[NOVEMBER, "east"], 1000), id="litres", marks=pytest.mark.long),
        pytest.param(lambda files: dated(files["2025-10", "east"], NOVEMBER), id="stale", marks=pytest.mark.long),
    ],
)
def test_a_wrong_file_is_held_and_is_one_event_until_it_is_corrected(until_october, wrong):
    files = until_october[1]
    warehouse, begun = november_with(until_october, wrong(files)), ("failure", "held_files", NOVEMBER, "east")
    assert (events(warehouse), served(warehouse, NOVEMBER)) == ([begun], REGIONS.keys() - {"east"})
    assert warehouse.table("rpt_region_month", where=f"region = 'east' and period = '{NOVEMBER}'") == []
    assert warehouse.ledger("suspect_mark") == []
    assert f"a file is held. east_{NOVEMBER}.csv (delivery" in " ".join(warehouse.run("status").stdout.splitlines()[:2])

    deliver(warehouse, files, "2025-12")
    build(warehouse, "2025-12")
    assert (events(warehouse), served(warehouse, "2025-12")) == ([begun], REGIONS.keys())

    assert warehouse.run("withdraw", f"east_{NOVEMBER}.csv", "--reason", "wrong").exit_code == 0
    warehouse.load(as_csv(files[NOVEMBER, "east"]), "corrected.csv")
    build(warehouse, "2025-12")
    assert events(warehouse) == [begun, ("resolved", *begun[1:])]


def test_a_region_that_sent_nothing_is_one_event_and_marks_nothing(until_october):
    warehouse = november_with(until_october, [])
    assert [event[1:3] for event in events(warehouse)] == [("missing_delivery", NOVEMBER)]
    assert warehouse.run("status").stdout.splitlines()[1] == "No reads for November have come from east."
    assert (served(warehouse, NOVEMBER), warehouse.ledger("suspect_mark")) == (REGIONS.keys() - {"east"}, [])


@pytest.mark.parametrize("check", ["missing_meters", "counter"])
def test_a_fifth_of_a_region_missed_or_standing_still_is_one_event(until_october, check):
    rows, before = until_october[1][NOVEMBER, "east"], until_october[1]["2025-10", "east"]
    kept = [row for row in rows if row[0] > "S00400"]
    stale = dated([row for row in before if row[0] <= "S00400"], NOVEMBER)
    warehouse = november_with(until_october, kept + stale * (check == "counter"))
    assert [event[1:3] for event in events(warehouse)] == [(check, NOVEMBER)]


def test_a_release_outlasts_the_next_delivery(until_october):
    files = until_october[1]
    warehouse = november_with(until_october, dated(files["2025-10", "east"], NOVEMBER))
    assert warehouse.run("release", f"east_{NOVEMBER}.csv", "--reason", "the water was off").exit_code == 0
    deliver(warehouse, files, "2025-12")
    build(warehouse, "2025-12")
    assert (warehouse.table("int_files_held"), served(warehouse, NOVEMBER)) == ([], REGIONS.keys())
