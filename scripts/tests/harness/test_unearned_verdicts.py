"""What can't earn a catch says so: freshness rules that are red or can't fire, and a seed that its hook rewrites."""

import pytest

from dyetest.harness.model.kinds import BENIGN_CHANGES
from dyetest.harness.reports.text import extent_lines
from support import by_name, faults, fixture_project, grade, query

SOURCES = """
sources:
  - name: old
    schema: raw
    config: {freshness: {error_after: {count: 1, period: day}}}
    tables:
      - {name: visits, config: {loaded_at_field: seen_at}}
      - {name: undated}
"""
FILES = {
    "models/old.yml": SOURCES,
    "models/seen.sql": "select * from {{ source('old', 'visits') }}, {{ source('old', 'undated') }}",
    "models/priced.sql": "select * from {{ ref('prices') }}",
    "seeds/prices.csv": "id,price\n1,5\n2,7\n",
    "seeds/prices.yml": "seeds: [{name: prices, config: {post_hook: 'update {{ this }} set price = abs(price)'}}]",
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = fixture_project("daily_orders", tmp_path_factory.mktemp("unearned"))
    for name, text in FILES.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    query(
        project / "fixture.duckdb",
        "create table raw.undated as select 1 as one; create table raw.visits as "
        "select n as id, timestamp '2020-01-01' + to_days(n::int) as seen_at from range(10) as days (n)",
    )
    late = {"name": "late", "input": "old.visits", "kind": "drop_rows", "where": "id > 6"}
    negative = {"name": "negative", "input": "prices", "kind": "flip_sign", "column": "price"}
    doubled = {"name": "doubled", "input": "old.undated", "kind": "duplicate_rows"}
    inputs = {name: {"skip_benign": BENIGN_CHANGES} for name in ("old.visits", "prices")}
    return grade(project, config=faults(late, negative, doubled, inputs=inputs))


def test_the_score_is_also_shown_without_a_rule_that_is_red_today(results):
    assert (results.score.detected, results.red_freshness_rules) == (1, ["source_freshness_old_visits"])
    assert any("Without them, the score is 0.00 (0 of 2)" in line for line in extent_lines(results))


def test_a_rule_without_a_field_is_listed(results):
    (entry,) = results.left_out
    assert entry.name == "source_freshness_old_undated" and "loaded_at_field" in entry.reason


def test_a_fault_that_a_seeds_hook_might_undo_is_unknown(results):
    fault = by_name(results)["negative"]
    assert (fault.outcome, fault.damage) == ("unknown", None) and "hook of the seed prices" in fault.doubt


def test_such_a_rule_is_not_said_to_have_a_chance(results):
    assert (by_name(results)["doubled"].outcome, by_name(results)["doubled"].doubt) == ("missed", None)
