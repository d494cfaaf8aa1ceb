"""Which mutants are made of a model's file."""

import re
from pathlib import Path

import duckdb
import pytest
import yaml

from dyetest.harness.planning.mutants.listing import slips_in
from dyetest.harness.planning.mutants.template import Template
from dyetest.harness.run.grading import Job
from dyetest.harness.run.runner import open_runner
from support import fixture_project

COLUMNS = {"id": "INTEGER", "amount": "DOUBLE", "day": "DATE", "paid_at": "TIMESTAMP", "kind": "VARCHAR"}
BUGS = yaml.safe_load(Path(__file__).with_name("real_bugs.yml").read_text(encoding="utf-8"))
TABLE = """
    select n as id, n % 4 as account_id, n % 3 as class_id, n % 5 as month, n as touches, 60 as offset_minutes,
        1.5 * n as amount, 2.5 * n as total_amount, n % 2 = 0 as is_deleted, n % 3 = 0 as is_active,
        'k' || n % 2 as kind, 't' || n % 3 as account_type, 'c' || n % 2 as account_class,
        timestamp '2025-01-01' + to_hours(9 * n) as created_at, created_at + to_hours(1) as started_at,
        created_at + to_hours(2) as synced_at
    from range(30) as numbers (n)
"""


def slips(source):
    template = Template(source)
    found = slips_in(template, [template.reading(None)], [COLUMNS], set(re.findall(r"\w+", source)), "duckdb")
    return {name: alike[0].made_in(source) for name, alike in found.items()}


def made(source, operator):
    return [text for name, text in slips(source).items() if name.startswith(f"{operator}.")]


def model(shape, side):
    sql = re.sub(r"«(.*?)\|(.*?)»", lambda pair: pair[side], shape)
    sql = re.sub(r"\b[AB]\b", lambda table: f"{{{{ source('bugs', '{table[0].lower()}') }}}}", sql)
    return sql.replace("+", "{{ config(materialized='incremental') }} ", sql.startswith("+"))


@pytest.mark.slow
def test_the_bugs_of_public_projects_are_among_the_mutants(tmp_path):
    project = fixture_project("edited_by_hand", tmp_path)
    for file in (project / "models").iterdir():
        file.unlink()
    (project / "models/sources.yml").write_text("sources: [{name: bugs, schema: raw, tables: [{name: a}, {name: b}]}]")
    with duckdb.connect(project / "fixture.duckdb") as db:
        db.execute(f"create table raw.a as {TABLE}; create table raw.b as {TABLE}")
    for name, shape in BUGS.items():
        (project / "models" / f"{name}.sql").write_text(model(shape, 1))
    job = Job(project, {}, mutants=10_000)
    with open_runner(job.dbt, 1, None, None, job.allowance) as runner:
        _, plan = runner.prepare(job.request, strict=True)
    texts = {" ".join(mutant.after.split()) for mutant in plan.mutants}
    assert [name for name, shape in BUGS.items() if model(shape, 2) not in texts] == []
    assert len(BUGS) == 43


def test_a_name_survives_edits_elsewhere_in_the_file():
    before = "select id, coalesce(amount, 0) as paid\nfrom t\nwhere kind = 'sale' and amount > 0\n"
    after = (
        "-- Paid sales.\r\nwith u as (select * from t where id > 3)\r\nselect\r\n  id,\r\n  coalesce(amount, 0) as due,"
        "\r\n  COALESCE( amount, 0 ) as paid\r\nfrom u\r\nwhere day is not null\r\n"
        "  and kind = 'sale'\r\n  and amount > 0"
    )
    assert len(slips(before)) > 5 and slips(before).keys() <= slips(after).keys()
    unwrapped = next(name for name in slips(before) if name.startswith("unwrap."))
    assert "  amount as paid" in slips(after)[unwrapped]


@pytest.mark.parametrize(
    ("source", "operator"),
    [
        ("select 1 from a join b on a.id = b.id", "drop_condition"),
        ("select 1 from a join b on {{ key }} = b.id and b.day > a.day", "negate"),
        ("select 1 from a join b on lower(kind) = lower(sort)", "negate"),
        ("select 1 from a, b where a.id = b.id", "drop_condition"),
        ("select 1 from t where 1 = 1", "drop_condition"),
        ("select 'where a and b' -- where a and b\nfrom t {# where a and b #}", "drop_condition"),
        ("with recursive r as (select 1 as n union all select n + 1 from r where n < 9) from r", "drop_condition"),
        ("select 1 from t where id in (select distinct id from u)", "drop_distinct"),
        ("select distinct id from t group by id", "drop_distinct"),
        ("select coalesce(count(*), 0) as n from t where coalesce(is_paid, false)", "unwrap"),
        ("select cast(day as date) as d, cast(kind as date) as e, cast(id as varchar) as f from t", "unwrap"),
        ("select id from t order by day, id", "reverse_order"),
    ],
)
def test_no_mutant_is_made_that_cannot_differ_or_that_nobody_would_make(source, operator):
    assert made(source, operator) == []


def test_a_condition_goes_with_its_line_and_leaves_a_between_whole():
    source = "select 1\nfrom t\nwhere id between 1 and 9\n    and (kind = 'a' or amount > 0)\n"
    assert sorted(made(source, "drop_condition")) == [
        "select 1\nfrom t\nwhere (kind = 'a' or amount > 0)\n",
        "select 1\nfrom t\nwhere id between 1 and 9\n",
        "select 1\nfrom t\nwhere id between 1 and 9\n    and (amount > 0)\n",
        "select 1\nfrom t\nwhere id between 1 and 9\n    and (kind = 'a')\n",
    ]


def test_no_edit_tears_a_block_of_jinja():
    source = "{{ config(meta={'a': {'b': 1}}) }} select 1 from t where id > 1 {%- if x %} and id < 9 {% endif -%}"
    assert [text.partition("where ")[2] for text in made(source, "drop_condition")] == [
        "true {%- if x %} and id < 9 {% endif -%}",
        "id > 1 {%- if x %} {% endif -%}",
    ]


def test_a_rule_says_that_a_column_is_a_sum_only_where_it_is():
    source = "select kind, sum(amount) as total, sum(amount) / nullif(sum(id), 0) as rate from events group by 1"
    template = Template(source)
    found = slips_in(template, [template.reading(None)], [COLUMNS], set(re.findall(r"\w+", source)), "duckdb")
    rules = {alike[0].rule for name, alike in found.items() if name.startswith("other_aggregate.")}
    assert rules == {"total is the sum of amount", "rate uses the sum of amount", "rate uses the sum of id"}
