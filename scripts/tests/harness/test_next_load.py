"""A fault arrives in the next incremental run, on top of the state before."""

import shutil

import pytest

from dyetest.harness.model.kinds import BENIGN_CHANGES
from dyetest.harness.reports.text import extent_lines, miss_text
from support import by_name, faults, fixture_project, grade, query, verdicts

NO_BENIGN = {f"raw.{name}": {"skip_benign": BENIGN_CHANGES} for name in ("orders", "payments")}


def fault(name, kind, column, where, input="raw.orders", **more):
    return {"name": name, "input": input, "kind": kind, "column": column, "where": where} | more


ON_MERGED = [
    fault("no_time", "set_null", "ordered_at", "id >= 355"),
    fault("resent", "resend_changed", "amount", "id between 335 and 338"),
    fault("old_blank", "set_null", "amount", "id = 5"),
    fault("old_cents", "scale", "amount", "id = 5", factor=100),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return fixture_project("loaded_bit_by_bit", tmp_path_factory.mktemp("next_load"))


@pytest.fixture(scope="module")
def results(project):
    config = faults(
        *ON_MERGED, fault("cents", "scale", "amount", "id = 599", "raw.payments", factor=100), inputs=NO_BENIGN
    )
    return grade(project, config=config, select="merged by_id", verify=5)


def test_a_test_does_not_see_the_rows_that_a_run_loses_or_merges(results):
    found = by_name(results)
    assert [(found[name].outcome, found[name].build) for name in ("no_time", "resent")] == [("missed", "next_load")] * 2
    assert found["no_time"].row_counts["merged"] == 355


def test_a_fault_in_old_rows_is_judged_by_the_next_full_refresh(results):
    blank, cents = by_name(results)["old_blank"], by_name(results)["old_cents"]
    assert (blank.outcome, blank.build, cents.outcome) == ("caught", "full_refresh", "missed")
    assert "went from 19,620 to 21,105 at the next full refresh" in miss_text(cents)


def test_rows_without_a_date_are_loaded_by_their_id(results):
    cents = by_name(results)["cents"]
    assert (cents.build, cents.effect) == ("next_load", "Total amount in by_id went from 32,700 to 35,967")


def test_the_materialization_is_replayed_and_dbt_agrees(results):
    assert {one.engine for one in results.faults} == {"replay"}
    assert (results.verified, results.failed_gates) == (5, [])


@pytest.mark.slow
def test_a_build_from_scratch_says_so(project):
    results = grade(project, config=faults(*ON_MERGED[:2], inputs=NO_BENIGN), select="merged", next_batch=False)
    assert [one.outcome for one in results.faults] == ["caught", "caught"]
    assert any("were built from scratch: merged" in line for line in extent_lines(results))


@pytest.mark.slow
def test_a_stamp_of_the_run_is_no_change_in_either_build(project):
    unread = [fault(name, "set_null", "amount", where) for name, where in {"old": "id = 5", "new": "id = 359"}.items()]
    results = grade(project, config=faults(*unread, inputs=NO_BENIGN), select="stamped")
    assert [one.outcome for one in results.faults] == ["inert", "inert"]


@pytest.mark.slow
def test_a_changed_row_is_a_benign_change(project):
    results = grade(project, max_faults=1, select="+dim_tickets")
    assert [(one.name, one.fired) for one in results.benign if one.fired] == [
        ("updated_rows", ["unique_dim_tickets_id"])
    ]


@pytest.mark.slow
@pytest.mark.parametrize("built_up_to", [348, 360])
def test_history_that_only_the_model_has_is_built_on(tmp_path, built_up_to):
    """The landing table has only the last day, which the user's last build may have taken."""
    project = fixture_project("loaded_bit_by_bit", tmp_path)
    query(
        project / "fixture.duckdb",
        f"create table appended as select id, ordered_at, amount from raw.orders where id < {built_up_to};"
        "delete from raw.orders where id < 348",
    )
    (project / "tests").mkdir()
    (project / "tests/history_kept.sql").write_text("select count(*) from {{ ref('appended') }} having count(*) < 358")
    (project / "tests/once.sql").write_text("select id from {{ ref('appended') }} group by id having count(*) > 1")
    lost = {"name": "lost", "input": "raw.orders", "kind": "drop_rows", "where": "id >= 354"}
    restart = {"name": "restart", "input": "raw.orders", "kind": "sql", "sql": "update input set id = id - 348"}
    results = grade(project, config=faults(lost, restart, inputs=NO_BENIGN), select="appended")
    assert verdicts(results) == {"lost": ("caught", "history_kept", 1), "restart": ("caught", "once", 1)}
    assert not results.left_out


@pytest.mark.slow
def test_a_microbatch_model_reads_its_lookback_again(tmp_path):
    project = fixture_project("in_microbatches", tmp_path)
    blanks = (fault(f"at_{row}", "set_null", "amount", f"id = {row}", "raw.events") for row in (20, 14, 2))
    results = grade(project, config=faults(*blanks, inputs={"raw.events": {"skip_benign": BENIGN_CHANGES}}))
    assert [(one.outcome, one.build) for one in results.faults] == [
        ("caught", "next_load"),
        ("caught", "next_load"),
        ("caught", "full_refresh"),
    ]


@pytest.mark.slow
def test_a_seed_that_arrives_empty_keeps_its_types(tmp_path):
    project = fixture_project("in_microbatches", tmp_path)
    shutil.rmtree(project / "models")
    for folder in ("models", "seeds"):
        (project / folder).mkdir(exist_ok=True)
    rows = (f"{n},2025-01-{n:02},www.site{n}.example\n" for n in range(1, 29))
    (project / "seeds/pages.csv").write_text("id,day,host\n" + "".join(rows))
    (project / "models/views.sql").write_text(
        "{{ config(materialized='incremental') }} select id, day, replace(host, 'www.', '') as host"
        " from {{ ref('pages') }} {% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}"
    )
    empty = {"name": "empty", "input": "pages", "kind": "empty_load"}
    found = by_name(grade(project, config=faults(empty, inputs={"pages": {"skip_benign": BENIGN_CHANGES}})))["empty"]
    assert (found.outcome, found.build) == ("missed", "next_load")
