"""The `hardened` suite on the sample and on real readings, graded by the harness."""

import json

import duckdb
import pytest

import eia
from support import by_name, command, faults, grade, real_data, warehouse

INPUTS = {"meter_readings": {"key": ["subscriber", "period"], "period": "period", "entity": "subscriber"}}
MONTHS = [f"2026-{month:02}" for month in range(2, 13)]


def fault(name, month, kind, rows="true", **arguments):
    where = f"period = '{month}' and {rows}"
    return {"name": f"{name}.{month}", "input": "meter_readings", "kind": kind, "where": where, **arguments}


def six_faults(month, last_late, region):
    return [
        fault("late_arrival", month, "drop_rows", f"subscriber <= '{last_late}'"),
        fault("duplicated", month, "duplicate_rows", f"subscriber <= '{last_late}'"),
        fault("schema_changed", month, "rename_column", column="index", to="index_value"),
        fault("unit_changed", month, "scale", column="index", factor=1000),
        fault("missing_partition", month, "drop_rows", f"region = '{region}'"),
        fault("type_drift", month, "retype", column="index", to="varchar"),
    ]


def hardened(listed):
    return faults(*listed, suites=["hardened"], ignore="bookkeeping", inputs=INPUTS)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    project = warehouse(tmp_path_factory.mktemp("sample"))
    listed = [one for month in MONTHS for one in six_faults(month, "A040", "kuzey")]
    listed += [fault("one_meter", month, "drop_rows", "subscriber = 'A117'") for month in ("2026-02", "2026-12")]
    listed += [
        fault("stale", "2026-12", "drop_rows"),
        fault("one_counter", "2026-12", "scale", "subscriber = 'A117'", column="index", factor=2),
        fault("one_type", "2026-02", "set_null", "subscriber = 'A117'", column="type"),
        fault("one_delivery", "2026-12", "set_null", "subscriber = 'A117'", column="delivery"),
    ]
    return grade(project, config=hardened(listed), sweep=True, max_faults=len(listed) + 1)


@pytest.mark.slow
def test_silent_on_clean_data_and_benign_changes(sample):
    assert sample.left_out == []
    assert {change.name: change.fired for change in sample.benign} == {
        name: [] for name in ("new_period", "new_entity", "new_column", "row_order", "retention")
    }


@pytest.mark.slow
def test_every_fault_is_noticed_at_the_source_in_every_month(sample):
    listed = [one for one in sample.faults if ".2026-" in one.name]
    assert len(listed) == 72
    assert [one.name for one in listed if one.lag != 0 or one.outcome not in ("caught", "warned")] == []


@pytest.mark.slow
def test_errors_are_for_what_cannot_be_right(sample):
    found = by_name(sample)
    assert {found[f"unit_changed.{month}"].detector for month in MONTHS} == {"counters_together"}
    assert {found[f"{name}.2026-12"].outcome for name in ("one_meter", "one_counter", "stale")} == {"warned"}
    assert found["one_type.2026-02"].fired == ["labels", "meter_details"]


@pytest.fixture(scope="module")
def cambridge(tmp_path_factory):
    file, project = real_data("cambridge_meter_readings.csv"), warehouse(tmp_path_factory.mktemp("cambridge"))
    with duckdb.connect(project / "warehouse.duckdb") as db:
        db.execute("create schema landing")
        db.execute("create table landing.meter_readings as from read_csv(?)", [str(file)])
    return project


@pytest.mark.slow
def test_real_readings_raise_no_error_and_few_warnings(cambridge):
    built = command(
        "dbt", "build", "--exclude-resource-type", "unit_test", "--vars", "{meter_source: landing}", cwd=cambridge
    )
    assert built.returncode == 0, built.stdout
    results = json.loads((cambridge / "target/run_results.json").read_text())["results"]
    warnings = {one["unique_id"].split(".")[2]: one["failures"] for one in results if one["status"] == "warn"}
    assert warnings == {"missing_meters": 1, "counter": 1, "volume": 7, "freshness": 1}
    # The sample's date is not the landing table's.
    assert "2027-01-15" not in next(cambridge.glob("target/compiled/**/freshness.sql")).read_text()


@pytest.mark.slow
@pytest.mark.long
def test_faults_in_real_readings_are_noticed_at_the_source(cambridge):
    listed = six_faults("2021-07", "b19", "gas") + six_faults("2022-12", "b19", "gas")
    results = grade(cambridge, config=hardened(listed), vars={"meter_source": "landing"})
    assert [(one.outcome in ("caught", "warned"), one.lag) for one in results.faults] == [(True, 0)] * 12


def test_real_errors_in_electricity_demand_are_found():
    tallies = eia.tally(real_data("eia_daily_demand.csv")).values()
    assert eia.flagged_share(tallies, "wrong") >= 0.85
    assert eia.flagged_share(tallies, "clean") <= 0.001
