"""What SQL says about the columns that it reads and makes."""

import pytest

from dyetest.dbt.graph import Node, Project
from dyetest.harness.model.baseline import Baseline
from dyetest.harness.model.reading import is_added_up, is_numbered, may_read_unnamed_columns, reads_no_data
from dyetest.harness.model.records import NodeRun


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select *, count(*) over () as n from t -- a union", False),
        ("select a from t union select 'natural' from u", False),
        ("select t.* from t join u using (a)", False),
        ("", False),
        ("select distinct t.* from t", True),
        ("select * from t union all select * from u", True),
        ("with renamed (a, b) as (select * from t) select a from renamed", True),
        ("select a from t natural join u", True),
        ("select max(columns('.*')) from t", True),
        ("select to_json(t) from t", True),
        ("select hash(t.*) from t", True),
        ("select from from", True),
    ],
)
def test_columns_that_are_read_without_their_name(sql, expected):
    assert may_read_unnamed_columns(sql, "duckdb") is expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("cast('run 1' as text)", [reads_no_data]),
        ("uuid()", [reads_no_data, is_numbered]),
        ("100 + row_number() over (order by a)", [is_numbered]),
        ("round(coalesce(sum(a * (b + (c - (d)))), 0), 2)", [is_added_up]),
        ("case when count(*) > 1 then max(ssn) end", []),
        ("a /* sum(a) as x */", []),
    ],
)
def test_what_a_column_is_made_of(expression, expected):
    nodes = {"staged": Node("staged", "staged", "model", set()), "mart": Node("mart", "mart", "model", {"staged"})}
    runs = {"staged": NodeRun(sql=f'select {expression} as "X" from t'), "mart": NodeRun(sql="select x from staged")}
    baseline = Baseline(Project("p", nodes, set(), False), None, None, runs=runs)
    assert [ask for ask in (reads_no_data, is_numbered, is_added_up) if ask(baseline, "mart", "x")] == expected
