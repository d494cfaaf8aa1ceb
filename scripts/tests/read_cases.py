"""The files in meter/cases, each with its right totals, and a warehouse that holds them all."""

import csv
import io
from pathlib import Path

from builds import WITHOUT_LEDGER, failed
from dyetest.meter.load.loading import load

CASES = Path(__file__).parent / "meter" / "cases"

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
    "zeros_at_first/town": ("2026-10", [0]),
    "estimate_in_litres/town": ("2026-10", [31]),
    "half_stale/town": ("2026-09", [100, 100]),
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


def months(warehouse, region, column="consumption"):
    found = warehouse.table("rpt_region_month", f"period, {column}", f"region = '{region}'")
    return {period: round(float(value), 2) for period, value in found}


def expected(region):
    first, totals = TOTALS[region]
    start = int(first[:4]) * 12 + int(first[5:]) - 1
    return {f"{n // 12}-{n % 12 + 1:02}": total for n, total in enumerate(totals, start) if total is not None}
