"""What a failed check does: alert, quarantine or halt."""

import pytest

from builds import JULY, SAMPLE, Warehouse, failed
from dyetest.dbt.invocation import load_manifest
from support import warehouse as sample_warehouse

pytestmark = pytest.mark.slow

SERVED = {"model.dyetest.rpt_region_mean", "model.dyetest.rpt_region_month"}
CHECKS = {
    "no_hotels": "condition: type <> 'hotel'}, config: {severity: warn, meta: {action: quarantine, quarantine_days: 0}",
    "on_trial": "condition: region <> 'bati'}, config: {meta: {action: quarantine, probation_days: 7}",
    "spot_check": "condition: index > 0, sample_fraction: 0.25}, config: {meta: {action: halt}",
    "half_seen": "condition: index < 0, sample_fraction: 0.5}, config: {severity: warn",
    "muddled": "condition: index > 0}, config: {severity: error, tags: [apart], meta: {action: alert}",
    "endless": "condition: (select count(*) from range(1e13::int8) where hash(range) = 1) = 0}, config: {tags: [apart]",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    warehouse = Warehouse.new(tmp_path_factory.mktemp("actions"))
    warehouse.vars = {"as_of": "2027-01-15", "tolerated_share": 0}
    for name, text in CHECKS.items():
        warehouse.add_check(f"satisfies: {{name: {name}, arguments: {{{text}}}}}")
    warehouse.edit("models/meter/staging/meter_readings.yml", "staleness_minutes: 64800", "staleness_minutes: 0")
    hotel = f"case when {JULY} and subscriber <= 'A003' then 'hotel' else type end as type"
    loaded = warehouse.deliver("year.csv", f"select * replace ({hotel}) from {SAMPLE}")
    return warehouse, loaded, warehouse.build("--exclude", "tag:apart")


@pytest.mark.parametrize("source", ["sample", "landing"])
def test_every_halting_check_stands_above_all_that_is_served(built, tmp_path, source):
    project = built[0] if source == "landing" else Warehouse(sample_warehouse(tmp_path))
    manifest = load_manifest(project.dbt._manifest)
    manifest.build_parent_and_child_maps()

    def above(node):
        return {found for parent in manifest.parent_map[node] for found in {parent} | above(parent)}

    tests = [node for node in manifest.nodes.values() if node.resource_type.value == "test" and node.name not in CHECKS]
    actions = {test.name: (test.config.meta["action"], test.config.severity.lower()) for test in tests}
    assert set(actions.values()) <= {
        ("alert", "warn"),
        ("halt", "error"),
        ("quarantine", "warn"),
        ("quarantine", "error"),
    }
    halting = [test for test in tests if actions[test.name][0] == "halt"]
    assert len(halting) == {"sample": 10, "landing": 4}[source]
    for test in halting:
        read = set(test.depends_on.nodes)
        # dbt skips a model only if all that the test reads lies above it.
        assert [model for model in SERVED if not read <= above(model)] == [], test.name


def test_a_teams_own_check_quarantines_its_rows_and_the_rest_go_on(built):
    warehouse, loaded, statuses = built
    assert (failed(statuses), statuses["no_hotels"]) == ([], "warn")
    assert warehouse.table("quarantine", "subscriber, check_name") == [(f"A00{n}", "no_hotels") for n in (1, 2, 3)]
    assert warehouse.table("stg_readings_screened", "count(*)") == [(loaded.accepted,)] == [(2397,)]
    assert warehouse.ledger("quarantine_batch", "delivery, row_count, share_of_batch") == [(1, 3, 3 / 2400)]


def test_expired_quarantine_is_debt_and_a_dataset_past_its_limit_is_stale(built):
    status = built[0].json("status")
    assert [(debt["kind"], debt["subject"], debt["owner"], debt["age_days"]) for debt in status["debt"]] == [
        ("expired_quarantine", "no_hotels in delivery 1", "pipeline", 0)
    ]
    assert [batch["row_count"] for batch in status["quarantine"]] == [3]
    assert [stale["dataset"] for stale in status["stale_datasets"]] == ["meter_readings"]


def test_on_probation_a_check_only_alerts(built):
    warehouse, _, statuses = built
    assert statuses["on_trial"] == "warn"
    assert warehouse.ledger("event", "distinct action", "check_name = 'on_trial'") == [("alert",)]
    assert warehouse.ledger("assertion", "status", "name = 'on_trial'") == [("probation",)]


def test_a_pass_on_a_sample_is_no_full_pass(built):
    columns = "check_name, outcome, sample_fraction, failing_rows"
    half, quarter = built[0].ledger("ledger_failures", columns, "sample_fraction < 1")
    assert quarter == ("spot_check", "sample_pass", 0.25, 0)
    assert half[:3] == ("half_seen", "fail", 0.5) and 1100 < half[3] < 1300


def test_an_anomaly_is_an_event_with_its_range_and_owner_and_is_sent_once(built):
    warehouse = built[0]
    columns = "kind, period, group_value, observed, expected_low, owner"
    assert warehouse.ledger("event", columns, "check_name = 'missing_meters'") == [
        ("anomaly", "2026-07", "A001", 0, 1, "pipeline")
    ]
    events = warehouse.folder / "events.jsonl"
    assert warehouse.run("notify", "--to", events).exit_code == 0
    assert [(len(events.read_text().splitlines()),)] == warehouse.ledger("event", "count(*)")
    assert warehouse.build("--select", "missing_meters") == {"missing_meters": "warn"}
    assert "nothing new" in warehouse.run("notify", "--to", events).output


def test_an_action_that_its_severity_contradicts_is_refused(built):
    assert built[0].build("--select", "muddled") == {"muddled": "error"}
    assert "muddled has the action alert, which needs `severity: warn`" in built[0].messages["muddled"]


def test_running_out_of_time_halts(built, monkeypatch):
    monkeypatch.setenv("DYETEST_STATEMENT_SECONDS", "3")
    statuses = built[0].build("--select", "endless", "stg_readings_screened", "--indirect-selection", "empty")
    assert statuses == {"endless": "error", "stg_readings_screened": "skipped"}
    assert built[0].ledger("event", "kind, action", "check_name = 'endless'") == [("error", "halt")]
