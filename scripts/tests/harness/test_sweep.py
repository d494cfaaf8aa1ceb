"""Grading a project with no faults written by hand."""

import json
from collections import Counter

import pytest

import dyetest
from dyetest.harness.model.config import load_config
from support import by_name, command, faults, fixture_project, grade, warehouse


@pytest.fixture(scope="module")
def meters(tmp_path_factory):
    config = faults(suites=["standard"], ignore="bookkeeping", inputs={"meter_readings": {}})
    return grade(warehouse(tmp_path_factory.mktemp("meters")), config=config, max_faults=500)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = fixture_project("related_inputs", tmp_path_factory.mktemp("shop"))
    return project, grade(project, max_faults=120)


@pytest.mark.slow
def test_the_warehouse_fills_500_faults_that_all_bite(meters):
    assert len({fault.name for fault in meters.faults}) == 500
    assert all(fault.rows for fault in meters.faults)


@pytest.mark.slow
def test_it_finds_that_late_rows_in_the_newest_month_are_missed(meters):
    [finding] = [finding for finding in meters.findings if finding.gap == "late data"]
    assert finding.served
    assert all("period = '2026-12'" in by_name(meters)[name].definition["where"] for name in finding.faults)


@pytest.mark.slow
def test_it_finds_that_partition_adds_nothing(meters):
    audit = {test.name: test for test in meters.tests}
    assert (audit["partition"].verdict, audit["partition"].covered_by) == ("redundant", ["partition_period"])
    assert audit["uniqueness"].verdict == "only_one"


@pytest.mark.slow
def test_it_finds_the_false_alarms(meters):
    fired = {change.name: change.fired for change in meters.benign}
    constants = ["partition_period", "row_count"]
    assert fired == {
        "new_period": constants,
        "retention": constants,
        "new_entity": [],
        "new_column": [],
        "row_order": [],
    }


@pytest.mark.slow
def test_findings_are_grouped_by_their_fix_and_the_worst_comes_first(meters):
    first, *_, last = meters.findings
    fixes = {fault.name: fault.fix for fault in meters.faults}
    assert first.served and first.damage > last.damage
    assert len({fixes[finding.faults[0]] for finding in meters.findings}) == len(meters.findings)
    misses = sum(fault.outcome == "missed" for fault in meters.faults)
    assert len(meters.findings) * 10 < misses == sum(len(finding.faults) for finding in meters.findings)


@pytest.mark.slow
def test_the_smallest_noticed_size(meters):
    sizes = {(found.column, found.kind): found for found in meters.thresholds}
    assert sizes[None, "duplicate_rows"].smallest_noticed == 1
    assert sizes[None, "late_rows"].largest_missed >= 6


def test_roles_come_from_the_data_and_the_tests(shop):
    hints = load_config(shop[0] / "target" / "dyetest" / "plan.yml").inputs
    assert hints["raw.orders"].model_dump(exclude_none=True) == {
        "key": ["id"],
        "period": "placed_at",
        "categories": ["status"],
        "measures": ["total"],
        "references": {"buyer": "raw.customers.id"},
    }
    assert hints["raw.payments"].references == {"order_id": "raw.orders.id"}


def test_benign_changes_keep_related_inputs_in_step(shop):
    tried = {(change.input, change.name) for change in shop[1].benign}
    assert {("raw.orders", "new_period"), ("raw.orders", "retention"), ("raw.customers", "new_entity")} <= tried
    assert ("raw.payments", "new_entity") not in tried
    assert [change for change in shop[1].benign if change.fired or change.errors] == []


def test_a_small_budget_favours_the_facts_and_is_spread_over_kinds(shop):
    first = shop[1].faults[:18]
    by_input = Counter(fault.input for fault in first)
    assert 0 < by_input["raw.customers"] < min(by_input["raw.orders"], by_input["raw.payments"])
    assert len({fault.kind for fault in first}) >= 10


def test_a_leaf_is_served_beside_what_an_exposure_names(shop):
    assert [model.name for model in shop[1].models if model.served] == ["cities", "revenue"]


def test_the_plan_follows_the_seed_and_is_a_config(shop, tmp_path):
    printed = command("dyetest", "plan", "--max-faults", "30", cwd=shop[0])
    (tmp_path / "plan.yml").write_text(printed.stdout)
    planned = [fault.definition() for fault in load_config(tmp_path / "plan.yml").faults]
    assert planned == [fault.definition for fault in shop[1].faults[:30]]
    spared = next(fault for fault in planned if "column" in fault)
    config = faults(inputs={spared["input"]: {"skip_columns": spared["column"]}})
    other = dyetest.plan(shop[0], max_faults=200, seed=1, config=config)
    assert (spared["input"], spared["column"]) not in {(fault.input, fault.column) for fault in other.faults}
    samples = {fault["where"] for fault in planned if "md5" in fault.get("where", "")}
    assert samples and samples.isdisjoint(fault.where for fault in other.faults)


def test_only_shows_one_fault_beyond_the_budget(shop):
    shown = command("dyetest", "run", "--only", "raw.orders.duplicate_rows.one_middle_3", cwd=shop[0]).stdout
    assert "union all" in shown and "unique_orders_order_id failed at lag 1" in shown and "n_records" in shown
    assert len(json.loads((shop[0] / "target" / "dyetest" / "results.json").read_text())["faults"]) == 120


def test_select_builds_only_what_the_part_needs(shop, tmp_path):
    results = grade(shop[0], select="cities", max_faults=10, out=tmp_path)
    assert [model.name for model in results.models] == ["customers", "cities"]
    assert {fault.input for fault in results.faults} == {"raw.customers"}


def test_state_keeps_the_faults_that_reach_a_removed_test(tmp_path):
    project = fixture_project("related_inputs", tmp_path)
    assert command("dbt", "parse", "--target-path", tmp_path / "old", cwd=project).returncode == 0
    schema = project / "models" / "schema.yml"
    schema.write_text(schema.read_text().replace("      - {name: order_id, data_tests: [unique]}\n", ""))
    results = grade(project, select="state:modified+", state=tmp_path / "old", max_faults=10)
    assert {fault.input for fault in results.faults} == {"raw.orders"}
    assert "revenue" in {model.name for model in results.models}
