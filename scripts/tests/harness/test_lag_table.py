"""The six faults, and others like them, against the reference figures."""

import csv
import json

import pytest

from dyetest.harness.model.config import load_config
from support import ROOT, by_name, faults, grade, reference, verdicts, warehouse

STAGES = {
    "source": "meter_readings",
    "screen": "stg_readings_screened",
    "dedupe": "int_readings_deduped",
    "consumption": "fct_consumption",
    "summary": "fct_region_summary",
    "serve": "rpt_region_mean",
}
SIX = load_config(ROOT / "dyetest.yml")


@pytest.fixture(scope="module", params=["dbt", "auto"])
def six(request, tmp_path_factory):
    project = warehouse(tmp_path_factory.mktemp("six"))
    results = grade(project, engine=request.param, config=SIX.model_copy(update={"suites": ["standard", "flawed"]}))
    assert {fault.engine for fault in results.faults} == {"dbt" if request.param == "dbt" else "replay"}
    return results, project / "target" / "dyetest"


def test_the_lag_table_is_the_reference(six):
    expected = reference("lag_table.csv")
    with (six[1] / "lag_table.csv").open() as file:
        assert [{column: row[column] for column in expected[0]} for row in csv.DictReader(file)] == expected


def test_rows_at_each_stage_are_the_reference(six):
    found = by_name(six[0])
    for row in reference("stage_rows.csv")[1:]:
        fault = found[row["fault"]]
        assert {stage: str(fault.row_counts[model]) for stage, model in STAGES.items()} == {s: row[s] for s in STAGES}
        summary = fault.differences.get("fct_region_summary")
        assert (summary.rows_lost if summary else 0) == int(row["summary_cells_changed_or_lost"])


def test_served_values_are_the_reference(six):
    expected = {}
    for row in reference("served.csv"):
        expected.setdefault(row["fault"], {})[row["region"]] = row["mean_consumption"]
    for fault in six[0].faults:
        served = fault.differences.get("rpt_region_mean")
        changed = {region: mean for region, mean, _ in (served.after.rows if served else [])}
        assert expected["clean"] | changed == expected[fault.name]


def test_litres_wreck_the_summary_and_cancel_out_in_the_mean(six):
    litres = by_name(six[0])["unit_changed"]
    cells = {tuple(row[:2]): float(row[2]) for row in litres.differences["fct_region_summary"].after.rows}
    assert cells["kuzey", "2026-07"] == 1812946491
    assert (litres.served, litres.furthest, litres.furthest_lag) == ("same", "rpt_region_month", 5)


def test_failing_rows_say_what_is_wrong(six):
    found = by_name(six[0])
    assert found["missing_partition"].alarms["partition_period"].failing_rows.rows == [["kuzey", "2026-07", "missing"]]
    assert found["duplicated"].alarms["uniqueness"].failing_rows.rows[0] == ["A001", "2026-07", "1", "2"]
    assert found["schema_changed"].alarms["schema"].failing_rows.rows[0][:3] == ["index", "A001", "2026-07"]
    assert found["type_drift"].alarms["type"].failing_rows.rows == [["index", "a number", "varchar"]]


def test_routing_is_the_reference(six):
    stages, found = {model: stage for stage, model in STAGES.items()}, []
    for fault in six[0].faults:
        routing = fault.suites["standard"].routing
        found.append(
            {
                "fault": fault.name,
                "caught_at": stages[fault.alarms[fault.detector].reads[-1]],
                "position_owner": "" if fault.detector in six[0].unowned_checks else routing.recipient,
                "recipient": routing.recipient,
                "repair_at": stages[fault.definition["repair_at"]],
                "distance": str(routing.distance),
                "authority": {True: "yes", False: "no"}[routing.authority],
                "access": {True: "yes", False: "no"}[routing.access],
            }
        )
    assert found == reference("routing.csv")
    assert "`late_arrival` goes to `reporting`" in (six[1] / "summary.md").read_text()


def test_the_output_files(six):
    saved = json.loads((six[1] / "results.json").read_text())
    assert (saved["format"], saved["score"]) == (
        1,
        {"detected": 6, "scored": 6, "damage_stopped": 1, "damage_blocked": 1},
    )
    nobody = {"recipient": None, "distance": None, "authority": False, "access": False, "owner": None}
    missed = {"outcome": "missed", "detector": None, "lag": None, "fired": [], "routing": nobody}
    assert saved["faults"][3]["suites"]["flawed"] == missed | {"doubt": None, "left_out": []}
    assert "| `unit_changed` | 200 | caught | `distribution` | 4 | same |" in (six[1] / "lag_table.md").read_text()
    assert load_config(six[1] / "plan.yml").faults == SIX.faults


@pytest.mark.slow
def test_nothing_is_special_about_july(tmp_path):
    def moved(month):
        for fault in SIX.faults:
            yield fault.definition() | {"name": f"{fault.name} {month}", "where": fault.where.replace("2026-07", month)}

    lost = {"name": "lost month", "input": "meter_readings", "kind": "drop_rows", "where": "period = '2026-04'"}
    renamed = {"name": "renamed", "input": "meter_readings", "kind": "rename_column", "column": "index", "to": "i"}
    blank = {"name": "blank", "input": "meter_readings", "kind": "set_null", "column": "type"}
    own = {"name": "own", "input": "meter_readings", "kind": "sql"}
    own |= {
        "sql": "select * replace ('n/a' as index) from input",
        "where": "period = '2026-03' and subscriber = 'A007'",
    }
    config = faults(
        *moved("2026-03"), *moved("2026-12"), lost, renamed, blank, own, suites="standard", ignore=SIX.ignore
    )
    results = grade(warehouse(tmp_path), config=config, verify=4)
    found, july = by_name(results), {row["fault"]: row for row in reference("lag_table.csv")}
    for name, row in july.items():
        for month in ("2026-03", "2026-12"):
            expected = ("caught", row["standard_detector"], int(row["standard_lag"]))
            # December has no next month, so late rows cost each region only a fifth of one cell.
            if (name, month) == ("late_arrival", "2026-12"):
                expected = ("missed", None, None)
            assert verdicts(results)[f"{name} {month}"] == expected
    assert found["late_arrival 2026-03"].row_counts["fct_consumption"] == 2200 - 2 * 40
    assert found["late_arrival 2026-12"].row_counts["fct_consumption"] == 2200 - 40
    assert found["unit_changed 2026-12"].served == "changed"
    assert found["lost month"].fired == ["partition_period", "row_count"]
    assert found["lost month"].row_counts["fct_region_summary"] == 55 - 2 * 5
    assert (found["renamed"].fired, found["renamed"].served) == (["schema", "type"], "not_built")
    assert (found["blank"].outcome, found["blank"].furthest) == ("missed", "int_readings_deduped")
    assert (found["own"].detector, found["own"].row_counts["stg_readings_quarantined"]) == ("type", 1)
    assert (results.verified, results.failed_gates) == (4, [])
