"""Ordinary situations of a real utility, each with its right totals. All of them share one warehouse."""

import csv
import io
from pathlib import Path

import pytest

from builds import WITHOUT_LEDGER, Warehouse, failed
from dyetest.meter.load.loading import load
from dyetest.meter.trace import trace_back, trace_forward

CASES = Path(__file__).with_name("cases")

# For each region and unit, the use of consecutive months from the first.
TOTALS = {
    "multiplier/mult": ("2026-10", [8300, 8300]),
    "bimonthly/bi": ("2026-05", [5.25, 14.75, 20.24, 20.16, 19.59, 15.08, 4.92]),
    "irregular_dates/irr": ("2026-08", [30, 30, 31, 30]),
    "read_on_the_first/first": ("2026-09", [870, 39.68, 0.32]),
    "silent_two_months/gap": ("2026-07", [10, 10.11, 9.78, 10.11, 10]),
    "change_of_tenant/tenant": ("2026-10", [31, 30]),
    "opening_read/town": ("2026-10", [10, 911]),
    "one_of_two_retired/retire": ("2026-09", [1001, 1000, 1000]),
    "moves_region/east": ("2026-09", [20, 10, 10]),
    "moves_region/west": ("2026-10", [10, 10]),
    "account_corrected/town": ("2026-10", [31, 31]),
    "actual_after_estimate/corr": ("2026-09", [41.25, 38.75, 40]),
    "estimate_words/codes": ("2026-10", [50, -10]),
    "no_access_zero/town": ("2026-10", [31, 31]),
    "typo_too_high/typo": ("2026-08", [10, 9.84, 10.16, 10]),
    "misread_on_new_meter/town": ("2026-10", [31, 30]),
    "two_reads_one_day/town": ("2026-11", [31]),
    "usage_not_counter/usage": ("2026-09", [301, 342, 413]),
    "district_times_ten/north": ("2026-06", [44] * 6),
    "district_times_ten/east": ("2026-06", [33] * 5),
    "new_shop/town": ("2026-10", [300, 300]),
    "irrigators/farms": ("2026-02", [3, 6, 3, 9, 600, 1203]),
    "restated/north": ("2026-09", [49, 39, 44, 11]),
    "zeros/town": ("2026-06", [30, 31, 31, 30, 31]),
    "register_numbers/town": ("2026-10", [30, 30]),
    "ids_come_and_go/town": ("2026-07", [31, 31, 30, 31, 30]),
    "tenant_without_a_shared_read/town": ("2026-09", [30, 31, 30]),
    "another_meter_without_an_id/town": ("2026-07", [31, 31, None, 31, 30]),
    "burst_pipe/town": ("2026-08", [10, 10, 5000, 10]),
    "a_year_and_more/town": ("2025-02", [28, *[None] * 20, 30]),
    "times_ten_twice/east": ("2026-07", [33] * 3),
}


def set_apart(file, folder):
    """A copy whose subscribers, meters and regions are its case's own."""
    case = file.stem.rstrip("123").removesuffix("_")
    rows = list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))
    for row in rows:
        row |= {name: f"{case}/{row[name]}" for name in ("subscriber", "region", "meter_id") if row.get(name)}
        row |= {"index_kind": "usage"} if case == "usage_not_counter" else {}
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    (folder / file.name).write_text(text.getvalue(), encoding="utf-8", newline="")
    return folder / file.name


def build_cases(warehouse):
    warehouse.vars = WITHOUT_LEDGER | {"as_of": "2026-12-20"}
    load(warehouse.options, [set_apart(file, warehouse.folder) for file in sorted(CASES.glob("*.csv"))])
    assert failed(warehouse.build()) == [], warehouse.messages
    return warehouse


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build_cases(Warehouse.new(tmp_path_factory.mktemp("cases")))


def months(warehouse, region, column="consumption"):
    found = warehouse.table("rpt_region_month", f"period, {column}", f"region = '{region}'")
    return {period: round(float(value), 2) for period, value in found}


def expected(region):
    first, totals = TOTALS[region]
    start = int(first[:4]) * 12 + int(first[5:]) - 1
    return {f"{n // 12}-{n % 12 + 1:02}": total for n, total in enumerate(totals, start) if total is not None}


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
        ("future.csv", "2027-10", "future_reads", 1),
        ("misread_on_new_meter.csv", "2026-10", "counter_falls", 1),
        ("new_shop.csv", "2026-11", "counter_falls", 1),
        ("times_ten_twice_2.csv", "2026-10", "held_files", 3),
        ("times_ten_twice_3.csv", "2026-11", "held_files", 3),
        ("typo_too_high.csv", "2026-09", "counter_falls", 1),
        ("unknown_word.csv", "2026-11", "readable", 1),
        *[("zeros.csv", f"2026-0{month}", "counter_falls", 1) for month in (7, 8, 9)],
    ]


def test_what_is_not_served_is_reported_with_its_volume(built):
    assert built.table(
        "int_readings_unpaired", "subscriber, outcome, volume", "volume <> 0 and region !~ '.*east'"
    ) == [
        ("a_year_and_more/A", "lost", 608),
        ("another_meter_without_an_id/A", "lost", 54000),
        ("new_shop/P2", "held", 6489),
    ]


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
