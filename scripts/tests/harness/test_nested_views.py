"""Replay stores some views of a chain, and only where dbt's build would do the same with the view."""

import pytest

from dyetest.harness.execute.nested_views import read_row_by_row
from support import by_name, faults, fixture_project, grade, query, verdicts

ORDERS = '"shop"."raw"."orders"'


@pytest.mark.parametrize(
    "select",
    [
        "select *, cast(null as int) as later, lower(status) as state from {}",
        "with orders as (select * from {}), renamed as (select id as order_id from orders) select * from renamed",
    ],
)
def test_sql_that_keeps_every_row(select):
    assert read_row_by_row(select.format(ORDERS)) == ("shop", "raw", "orders")


@pytest.mark.parametrize(
    "select",
    [
        "select * from {} where id > 1",
        "select * from {0} as one, {0} as other",
        "select distinct id from {}",
        "select * from (select * from {} limit 5)",
        "select * from {} order by id",
        "select max(id) as id from {}",
        "select row_number() over () as id from {}",
        "select unnest(items) as item from {}",
        "select random() as lot from {}",
        "select own_macro(id) as id from {}",
        "select (select 1) as id from {}",
        "select null as later from {}",
        "select * from read_csv('orders.csv')",
        "select * from orders",
    ],
)
def test_sql_that_may_not(select):
    assert read_row_by_row(select.format(ORDERS)) is None


@pytest.mark.slow
def test_dbt_agrees_on_a_value_that_a_view_cannot_compute(tmp_path):
    project = fixture_project("test_configs", tmp_path)
    for file in [*(project / "models").iterdir(), *project.glob("tests/*")]:
        file.unlink()
    rows = "select range as id, cast(range as varchar) as code, code as size from range(60)"
    query(project / "fixture.duckdb", f"create or replace table events as {rows}")
    (project / "models" / "sources.yml").write_text("sources: [{name: raw, schema: main, tables: [{name: events}]}]")
    (project / "tests").mkdir(exist_ok=True)
    for chain, condition in {"plain": "", "filtered": "where try_cast(code as integer) is not null or id < 0"}.items():
        parent = "source('raw', 'events')"
        for step in range(4):
            columns, where = ("*", "") if step else ("id, cast(code as integer) as code", condition)
            (project / "models" / f"{chain}_{step}.sql").write_text(f"select {columns} from {{{{ {parent} }}}} {where}")
            parent = f"ref('{chain}_{step}')"
        column = "code" if condition else "id"
        (project / "tests" / f"{chain}.sql").write_text(f"select id from {{{{ {parent} }}}} where {column} is null")
    (project / "models" / "late.sql").write_text(
        "select cast(size as integer) as size from {{ source('raw', 'events') }} "
        "where try_cast(size as integer) > 9 or id < 0"
    )
    (project / "tests" / "late.sql").write_text("select * from {{ ref('late') }} where size is null")
    change = {"input": "raw.events", "where": "id = 5"}
    config = faults(
        change | {"name": "text", "kind": "set_constant", "column": "code", "value": "five"},
        change | {"name": "unseen", "kind": "set_constant", "column": "size", "value": "five"},
        change | {"name": "blank", "kind": "set_null", "column": "id"},
    )
    results = grade(project, config=config, verify=3)
    assert (results.verified, results.failed_gates) == (3, [])
    assert verdicts(results)["blank"][:2] == ("caught", "plain")
    assert "plain" not in by_name(results)["text"].alarms
    assert verdicts(results)["text"][:2] == ("crashed", "filtered")
    assert verdicts(results)["unseen"][:2] == ("crashed", "late")
