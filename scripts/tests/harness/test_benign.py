"""Imitations that would not be harmless are not made."""

from support import by_name, faults, fixture_project, grade, query

LEDGER = """
    create or replace table events as
    select range as id, range // 2 as entry_id, date '2025-01-01' + cast(range // 10 as integer) as day,
        if(range % 2 = 0, 1, -1) * (10 + range // 2) as amount
    from range(80)
"""


def test_a_ledger_stays_balanced_and_a_model_keeps_in_step_with_its_source(tmp_path):
    project = fixture_project("test_configs", tmp_path)
    query(project / "fixture.duckdb", LEDGER)
    (project / "models" / "schema.yml").unlink()
    (project / "tests").mkdir()
    checks = {
        "balances": "select entry_id from {{ ref('staged') }} group by all having sum(amount) <> 0 or count(*) <> 2",
        "complete": "select id from {{ ref('contracted') }} except select id from {{ ref('staged') }}",
    }
    for name, sql in checks.items():
        (project / "tests" / f"{name}.sql").write_text(sql)
    lost = [
        {"name": name, "input": name, "kind": "drop_rows", "where": "id = 1"} for name in ("raw.events", "contracted")
    ]
    results = grade(project, config=faults(*lost, suites=["balances", "all"]))
    tried = {f"{change.input}.{change.name}" for change in results.benign}
    assert "raw.events.new_period" in tried
    assert not tried & {"raw.events.new_entity", "contracted.new_period", "contracted.new_entity"}
    assert [suite.false_alarms for suite in results.suites.values()] == [0, 0]
    assert by_name(results)["raw.events"].detector == "balances"

    [closer] = grade(project, only="raw.events.new_period").benign
    assert closer.differences["raw.events"].rows_added == 10
