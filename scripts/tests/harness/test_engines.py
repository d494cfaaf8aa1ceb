"""Replay gives dbt's answer, on projects that are made to trip it."""

import pytest

from support import by_name, faults, fixture_project, grade, long, query, verdicts

pytestmark = pytest.mark.slow

EVERY = 1000


def checked(name, tmp_path, **arguments):
    """The project's own faults and a few swept ones, each replayed and then run by dbt."""
    project = fixture_project(name, tmp_path)
    own = (project / "dyetest.yml").read_text().count("name:") if (project / "dyetest.yml").exists() else 0
    results = grade(project, **{"sweep": True, "max_faults": own + 4, "seed": 1, "verify": EVERY} | arguments)
    assert results.failed_gates == []
    assert results.verified == sum(fault.engine == "replay" for fault in results.faults)
    return results


def test_compiling_reads_the_warehouse(tmp_path):
    results = checked("compiling_reads_the_warehouse", tmp_path)
    assert {fault.engine for fault in results.faults} == {"replay"}
    assert list(verdicts(results).items())[:7] == [
        ("weight_renamed", ("missed", None, None)),
        ("third_kind", ("caught", "has_two_kinds", 3)),
        ("another_third_kind", ("caught", "has_two_kinds", 3)),
        ("one_lost", ("missed", None, None)),
        ("id_renamed", ("crashed", "weighted", 2)),
        ("unread_column", ("inert", None, None)),
        ("no_such_rows", ("not_injected", None, None)),
    ]
    assert by_name(results)["weight_renamed"].changed == ["weighted"]
    assert "sell_events" in by_name(results)["another_third_kind"].differences["by_kind"].after.columns


def test_test_configs_and_contracts(tmp_path):
    results = checked("test_configs", tmp_path)
    assert {name: verdict[:2] for name, verdict in list(verdicts(results).items())[:10]} == {
        "one_null": ("missed", None),
        "three_nulls": ("warned", "few_warn_many_fail"),
        "ten_nulls": ("caught", "few_warn_many_fail"),
        "strange_weights": ("caught", "warns_on_clean_data"),
        "low_id_without_kind": ("missed", None),
        "high_id_without_kind": ("caught", "only_high_ids"),
        "one_repeat": ("missed", None),
        "many_repeats": ("warned", "counts_repeats"),
        "breaks_constraint": ("crashed", "contracted"),
        "breaks_contract": ("crashed", "contracted"),
    }
    found = by_name(results)
    assert (found["breaks_constraint"].engine, found["breaks_contract"].engine) == ("replay", "dbt")
    assert "contract" in found["breaks_contract"].slow_because
    assert [test.name for test in results.tests if test.verdict == "red_on_clean_data"] == ["red_on_clean_data"]


def test_file_sources_external_and_python_models(tmp_path):
    results = checked("file_sources", tmp_path)
    found = by_name(results)
    assert (found["parquet"].outcome, found["parquet"].lag, found["parquet"].engine) == ("caught", 0, "replay")
    assert (found["glob"].rows, found["glob"].row_counts["catalogue"]) == (10, 10)
    # A CSV file has no types, and one with only a header is read as text.
    assert (found["csv_retyped"].outcome, found["csv_empty"].outcome) == ("not_injected", "crashed")
    assert (found["function_call"].outcome, found["function_call"].changed) == ("missed", ["exported"])
    assert (found["view_over_file"].detector, found["view_over_file"].engine) == ("not_null_tripled_rate", "dbt")
    assert "Python model" in found["view_over_file"].slow_because
    assert sorted(file.name for file in (tmp_path / "project" / "data").iterdir() if "ed." in file.name) == []


def test_models_that_keep_state_are_built_from_nothing(tmp_path):
    found = by_name(checked("models_keep_state", tmp_path, next_batch=False))
    assert (found["old_rows"].changed, found["old_rows"].engine) == (["balances", "history"], "replay")
    assert found["padded_key"].row_counts["accounts"] == 5


def test_the_next_batch_lands_on_clean_earlier_ones(tmp_path):
    results = checked("models_keep_state", tmp_path)
    found = by_name(results)
    assert found["padded_key"].row_counts["accounts"] == 6
    assert found["old_rows"].changed == ["balances"]
    assert {fault.engine for fault in results.faults} == {"replay"}


def test_a_fault_in_a_view_is_gone_when_its_table_has_the_next(tmp_path):
    results = grade(fixture_project("inputs_in_hiding", tmp_path), engine="dbt")
    assert by_name(results)["recent_visit_lost"].differences["recent_count"].after.rows == [["9"]]


def test_inputs_in_hiding(tmp_path):
    results = checked("inputs_in_hiding", tmp_path, vars={"with_extras": True}, max_faults=11)
    found = by_name(results)
    assert verdicts(results)["nameless_shop"] == ("caught", "not_null_a_hard_coded_name", 2)
    assert found["recent_visit_lost"].changed == ["recent_count", "visit_count"]
    swept = {fault.input for fault in results.faults[3:]}
    assert swept == {"raw.shops", "raw.visits", "raw.recent_visits", "raw.extras"}
    assert [(entry.what, entry.name) for entry in results.left_out] == [("input", "raw.absent")]


@pytest.mark.parametrize("select", [[], *long(["priced"])])
def test_an_input_that_a_model_only_names_when_it_runs_is_graded(tmp_path, select):
    project = fixture_project("under_review", tmp_path)
    for model in (project / "models").iterdir():
        model.unlink()
    (project / "models/sources.yml").write_text(
        "sources: [{name: raw, tables: [{name: orders}]}, {name: main, tables: [{name: fees}]}]"
    )
    (project / "models/priced.sql").write_text(
        "{% if execute %} select id, cents + fee as price "
        "from {{ source('raw', 'orders') }} inner join {{ source('main', 'fees') }} using (status) {% endif %}"
    )
    options = {"sweep": True, "max_faults": 6, "select": select, "cache": True}
    first, second = grade(project, verify=1, **options), grade(project, **options)
    assert {one.name for one in first.inputs} == {"raw.orders", "fees"} and not first.coverage.ungraded
    assert ("missed", ["priced"]) in [(fault.outcome, fault.changed) for fault in first.faults]
    assert not first.failed_gates and second.reused >= 6


def test_related_inputs_with_freshness_and_an_ephemeral_model(tmp_path):
    def late(days):
        where = f"placed_at > (select max(placed_at) from orders) - interval {days} day"
        return {"name": f"{days} late", "input": "raw.orders", "kind": "late_rows", "where": where}

    cents = {"name": "cents", "input": "raw.payments", "kind": "scale", "column": "amount", "factor": 100}
    results = checked("related_inputs", tmp_path, config=faults(late(1), late(4), cents), max_faults=9)
    found = by_name(results)
    assert found["1 late"].alarms["source_freshness_raw_orders"].status == "warn"
    assert verdicts(results)["4 late"] == ("caught", "source_freshness_raw_orders", 0)
    assert verdicts(results)["cents"] == ("caught", "orders_are_paid_in_full", 2)


@pytest.mark.parametrize("engine", ["auto", "dbt"])
def test_a_broken_an_unstable_and_a_hanging_model(tmp_path, engine):
    results = grade(fixture_project("partly_broken", tmp_path), engine=engine, fault_time_limit=8)
    assert {name: verdict[0] for name, verdict in verdicts(results).items()} == {
        "hangs": "timeout",
        "unread_column": "unknown",
        "stable_column": "missed",
    }
    assert by_name(results)["stable_column"].changed == ["stamped"]
    assert results.unstable["stamped"] == ["position", "run_id"]
    assert "sampled" in results.unstable
    assert [(entry.name, entry.below) for entry in results.left_out] == [("broken", ["below_broken"])]


def test_an_input_larger_than_the_memory_limit(tmp_path):
    project = fixture_project("test_configs", tmp_path)
    profile = (project / "profiles.yml").read_text().replace("}", ", settings: {memory_limit: 200MB}}")
    (project / "profiles.yml").write_text(profile)
    (project / "models" / "schema.yml").unlink()
    wide = "select range as id, date '2025-01-01' as day, repeat(md5(range::varchar), 16) as text from range(500000)"
    query(project / "fixture.duckdb", f"create or replace table events as {wide}")
    results = grade(project, config=faults({"name": "twice", "input": "raw.events", "kind": "duplicate_rows"}))
    assert (results.faults[0].engine, results.faults[0].row_counts["contracted"]) == ("replay", 1_000_000)
