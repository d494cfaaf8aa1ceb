"""Selectors, flags, stored failures and freshness mean what they mean to dbt."""

import shutil

import pytest

from support import ROOT, by_name, command, faults, fixture_project, grade, needs, verdicts

CONFIG = faults(
    {"name": "no_amount", "input": "raw.orders", "kind": "set_null", "column": "amount", "where": "id = 5"},
    {"name": "repeated", "input": "raw.orders", "kind": "duplicate_rows", "where": "id = 5"},
    {"name": "no_refund", "input": "raw.refunds", "kind": "set_null", "column": "amount", "where": "id = 5"},
    {"name": "no_kilos", "input": "raw.orders", "kind": "set_null", "column": "kilos", "where": "id = 5"},
    {"name": "lost_load", "input": "raw.orders", "kind": "drop_rows", "where": "id > 15"},
)


@pytest.fixture(scope="module", params=["auto", pytest.param("dbt", marks=pytest.mark.slow)])
def results(request, tmp_path_factory):
    return grade(
        fixture_project("as_dbt_has_it", tmp_path_factory.mktemp("own")),
        config=CONFIG,
        engine=request.param,
        strict=True,
    )


def test_a_model_reads_the_failures_that_the_fault_made_a_test_store(results):
    found = by_name(results)
    assert (found["no_amount"].outcome, found["no_amount"].row_counts["good_orders"]) == ("warned", 19)
    assert (found["repeated"].outcome, found["repeated"].row_counts["good_orders"]) == ("caught", 19)


def test_a_test_that_warns_on_clean_data_goes_on_storing_its_failures(results):
    fault = by_name(results)["no_refund"]
    assert (fault.outcome, fault.row_counts["good_refunds"]) == ("missed", 8)


def test_a_test_outside_the_default_selector_catches_nothing(results):
    assert by_name(results)["no_kilos"].outcome == "missed"


def test_a_lost_daily_load_is_a_day_old_by_a_rendered_query(results):
    assert verdicts(results)["lost_load"] == ("caught", "source_freshness_raw_orders", 0)


def test_a_test_that_dbt_dropped_is_named_and_one_that_was_disabled_is_not(results):
    reasons = {entry.name: entry.reason for entry in results.left_out}
    assert reasons.keys() == {"no_negative_kilos", "no_refund"}
    assert "'good_ordrs' which was not found" in reasons["no_negative_kilos"]
    assert by_name(results)["no_kilos"].left_out == ["no_negative_kilos"]
    assert "no_negative_kilos" not in [test.name for test in results.tests]


@pytest.fixture
def plain(tmp_path):
    project = fixture_project("in_microbatches", tmp_path)
    (project / "models/yearly.sql").write_text("select * from {{ source('raw', 'events') }}")
    return project


def test_vars_keep_their_types(plain):
    with (plain / "models/yearly.sql").open("a") as model:
        model.write(" where id + {{ var('eps') + 1 }} < {{ var('start').year }} and '{{ var('axis') + 'z' }}' = 'yz'")
    done = command("dyetest", "plan", "--vars", "{start: 2026-01-01, eps: 0.00001, axis: y}", cwd=plain)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_an_empty_selection_is_no_error_under_warn_error(plain):
    assert command("dbt", "parse", "--target-path", "before", cwd=plain).returncode == 0
    selection = ["--select", "state:modified+", "--state", "before", "--jobs", "1"]
    done = command("dyetest", "run", *selection, cwd=plain, DBT_WARN_ERROR="true")
    assert done.returncode == 0, done.stderr


def test_a_note_says_where_dbt_would_use_other_files(plain, tmp_path):
    def note(*flags):
        # The missing config ends the command before it builds.
        return command("dyetest", "plan", "--project-dir", plain, "--config", "absent.yml", *flags, cwd=tmp_path).stderr

    assert f"dbt would use {tmp_path / 'fixture.duckdb'}" in note("--profiles-dir", plain)
    shutil.copy(plain / "profiles.yml", tmp_path)
    assert f"dbt would use {tmp_path / 'profiles.yml'}" in note()


@pytest.mark.slow
def test_a_soda_contract_that_names_production_reads_the_sandbox(plain):
    needs((ROOT / ".venv-checkers" / "installed").exists(), "Soda Core: run `make checkers`")
    (plain / "contract.yml").write_text(
        "dataset: warehouse/prod/analytics/yearly\ncolumns:\n  - name: amount\n    checks:\n      - missing:\n"
    )
    config = faults(
        {"name": "nulls", "input": "raw.events", "kind": "set_null", "column": "amount", "where": "id = 20"},
        checkers=[{"name": "soda", "soda": ["contract.yml"], "python": str(ROOT / ".venv-checkers/bin/python")}],
        inputs={"raw.events": {"skip_benign": ["retention", "new_entity", "new_column", "new_period", "row_order"]}},
    )
    assert grade(plain, config=config).faults[0].suites["soda"].outcome == "caught"
