"""Keeping fewer and fewer periods of the sample, against the reference figures."""

import shutil

import pytest

from builds import SAMPLE, Warehouse
from dyetest import ConfigError
from dyetest.meter.retention import retain
from dyetest.meter.trace import trace_back, trace_forward
from meters_with_known_use import HEADER, utility_of
from support import ROOT, reference

pytestmark = pytest.mark.slow

FIXED_CALENDAR = (
    "same_groups: {name: fixed_calendar, arguments: {columns: [region, period], "
    "expected: ref('calendar')}, config: {severity: warn}}"
)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    built = Warehouse.new(tmp_path_factory.mktemp("retention"))
    built.vars = {"as_of": "2027-01-15"}
    (built.folder / "seeds").mkdir()
    shutil.copyfile(ROOT / "seeds/expected_partitions.csv", built.folder / "seeds/calendar.csv")
    built.add_check(FIXED_CALENDAR)
    built.deliver("year.csv", f"from {SAMPLE}")
    assert built.build() == {}
    return built


def test_nothing_is_deleted_unless_told(warehouse):
    shown = warehouse.run("retain", 9, "--vars", "{as_of: '2027-01-15'}").output
    assert "would delete 600 rows of 2026-01, 2026-02, 2026-03" in shown and "--delete" in shown
    assert warehouse.query("select count(*) from landing.meter_readings") == [(2400,)]


def test_each_window_is_the_reference(warehouse):
    found = []
    for row in reference("retention.csv"):
        kept = retain(warehouse.dbt, int(row["window"]), delete=True)
        alarms = warehouse.build() if kept.is_done else {}
        auditable = list(kept.periods.values()).count("auditable")
        assert warehouse.table("fct_consumption", "count(distinct period)") == [(auditable,)]
        assert set(alarms) - {"fixed_calendar"} == set()
        [(dangling,)] = warehouse.ledger(
            "archived_lineage",
            "count(*)",
            "from_stage = 'dedupe' and from_period not in (select period from meter_readings)",
        )
        assert dangling == kept.dangling_links
        figures = (
            row["window"],
            warehouse.ledger("deleted_period", "count(*)")[0][0],
            warehouse.query("select count(*) from landing.meter_readings")[0][0],
            auditable,
            len(kept.periods) - auditable,
            kept.periods["2026-07"],
            "yes" if "fixed_calendar" in alarms else "no",
            dangling,
        )
        found.append(dict(zip(row, map(str, figures), strict=True)))
    assert found == reference("retention.csv")


def test_the_archive_outlives_a_full_refresh_and_still_has_the_totals(warehouse):
    warehouse.build("--full-refresh", "--exclude-resource-type", "test")
    assert warehouse.ledger("archived_summary", "region, period, cast(consumption as varchar)") == sorted(
        ((row["region"], row["period"], row["consumption"] + ".0000") for row in reference("summary.csv")), key=repr
    )
    traced = trace_back(warehouse.dbt, warehouse.folder, "kuzey", "2026-07", 0)
    assert ([cell["cell"] for cell in traced["cells"]], traced["readings"]) == (["kuzey/2026-07/m3"], [])
    assert "retention" in trace_forward(warehouse.dbt, warehouse.folder, "A002", "2026-07")["reason"]


def test_what_is_not_published_yet_is_not_deleted(warehouse):
    warehouse.deliver("late.csv", f"from {SAMPLE} where period = '2026-03'")
    with pytest.raises(ConfigError, match="nothing was deleted"):
        retain(warehouse.dbt, 1, delete=True)


@pytest.mark.long
def test_the_months_that_stay_keep_their_totals_whenever_meters_are_read(tmp_path):
    warehouse, utility = Warehouse.new(tmp_path), utility_of(seed=3, meters=100)
    warehouse.vars = {"as_of": "2026-12-15"}
    warehouse.load("\n".join([HEADER, *(line for line in utility.lines if ",2026-11-" not in line)]))
    assert warehouse.build_halting() == {}
    for keep in (9, 4):
        assert retain(warehouse.dbt, keep, delete=True).rows_to_delete > 100
        assert warehouse.build_halting() == {}
    warehouse.load("\n".join([HEADER, *(line for line in utility.lines if ",2026-11-" in line)]), "november.csv")
    assert warehouse.build_halting() == {}
    served = warehouse.table("rpt_region_month", "region, period, consumption")
    assert {(region, period): use for region, period, use in served} == {
        cell: use for cell, use in utility.truth.items() if cell[1] > "2026-07"
    }
