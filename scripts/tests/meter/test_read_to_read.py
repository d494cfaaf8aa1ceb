"""Ordinary situations of a real utility, each with its right totals. All of them share one warehouse."""

import pytest

from builds import Warehouse
from dyetest.meter.trace import trace_back, trace_forward
from read_cases import TOTALS, build_cases, expected, months

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_cases(Warehouse.new(tmp_path_factory.mktemp("cases")))


@pytest.mark.parametrize("region", TOTALS)
def test_the_months_are_right(built, region):
    assert months(built, region) == expected(region)


def test_water_and_electricity_of_one_subscriber_stand_side_by_side(built):
    assert built.table("rpt_region_month", "unit, consumption", "region = 'two_services/town'") == (
        [("kWh", 300)] * 2 + [("m3", 10)] * 2
    )


def test_use_belongs_to_the_subscriber_of_the_later_read(built):
    found = built.table("fct_consumption", "subscriber, period, consumption", "subscriber ~ '(change_of|account).*'")
    assert [(subscriber.partition("/")[2], *rest) for subscriber, *rest in found] == [
        ("1014", "2026-10", 31),
        ("1014", "2026-11", 31),
        ("T1", "2026-10", 5),
        ("T2", "2026-10", 26),
        ("T2", "2026-11", 30),
    ]


@pytest.mark.parametrize(
    ("region", "shares"),
    [
        ("change_of_tenant/tenant", [1, 1]),
        ("moves_region/east", [1, 1, 1]),
        ("moves_region/west", [1, 1]),
        ("opening_read/town", [1, 1]),
        ("misread_on_new_meter/town", [1, 1]),
        ("usage_not_counter/usage", [1, 1, 1]),
        ("no_access_zero/town", [1, 0.5]),
        ("read_on_the_first/first", [1, 1, 0.03]),
        ("bimonthly/bi", [0.52, 0.75, 1, 1, 1, 0.74, 0.25]),
        ("restated/north", [1, 1, 1, 0.25]),
    ],
)
def test_coverage_is_the_share_of_meter_days(built, region, shares):
    assert list(months(built, region, "share_covered").values()) == shares


def test_one_early_read_does_not_drag_the_mean(built):
    assert built.table("rpt_region_mean", "mean_consumption", "region = 'restated/north'") == [(44,)]


def test_only_what_is_doubtful_is_held(built):
    held = built.table(
        "quarantine", "source_file, period, check_name, count(*) over (partition by source_file, period)"
    )
    assert sorted(set(held)) == [
        ("another_meter_without_an_id.csv", "2026-09", "counter_falls", 1),
        ("district_times_ten_2.csv", "2026-11", "held_files", 3),
        ("estimate_in_litres.csv", "2026-11", "counter_falls", 1),
        ("future.csv", "2027-10", "future_reads", 1),
        ("half_stale.csv", "2026-11", "held_files", 10),
        ("misread_on_new_meter.csv", "2026-10", "counter_falls", 1),
        ("new_shop.csv", "2026-11", "counter_falls", 1),
        ("times_ten_twice_2.csv", "2026-10", "held_files", 3),
        ("times_ten_twice_3.csv", "2026-11", "held_files", 3),
        ("typo_too_high.csv", "2026-09", "counter_falls", 1),
        ("unknown_word.csv", "2026-11", "readable", 1),
        *[("zeros.csv", f"2026-0{month}", "counter_falls", 1) for month in (7, 8, 9)],
        ("zeros_at_first.csv", "2026-11", "counter_falls", 1),
    ]


def test_what_is_not_served_is_reported_with_its_volume(built):
    assert built.table(
        "int_readings_unpaired", "subscriber, outcome, volume", "volume <> 0 and region !~ '.*east|half.*|estimate.*'"
    ) == [
        ("a_year_and_more/A", "lost", 608),
        ("another_meter_without_an_id/A", "lost", 54000),
        ("new_shop/P2", "held", 6489),
        ("zeros_at_first/A", "held", 55226),
    ]


def test_a_read_that_is_not_served_says_whether_it_fell(built):
    cases = "subscriber ~ '(zeros|typo_too_high|another_meter_without_an_id)/.*'"
    assert built.table("int_readings_unpaired", "distinct region", f"has_fallen and {cases}") == [("zeros/town",)]


def test_a_month_traces_back_to_the_reads_around_it_and_past_a_typo(built):
    found = trace_back(built.dbt, built.folder, "typo_too_high/typo", "2026-09", 0)
    assert [(one["source_file"], one["source_line"], one["index"]) for one in found["readings"]] == [
        ("typo_too_high.csv", 3, 1110),
        ("typo_too_high.csv", 5, 1130),
    ]
    typo = trace_forward(built.dbt, built.folder, "typo_too_high/Y1", "2026-09")
    assert (typo["lost_at"], typo["reason"]) == ("consumption", "the reads around it show that it is too high")


@pytest.mark.parametrize(
    "harm",
    [
        "update fct_consumption set consumption = consumption + 0.0001 where subscriber = 'multiplier/F1'",
        "delete from fct_consumption where subscriber = 'change_of_tenant/T1'",
    ],
)
def test_volume_that_goes_missing_halts(built, harm):
    built.query(f"create or replace table kept as from fct_consumption; {harm}")
    statuses = built.build("--select", "volume_reconciles")
    built.query("delete from fct_consumption; insert into fct_consumption from kept")
    assert statuses == {"volume_reconciles": "fail"}
