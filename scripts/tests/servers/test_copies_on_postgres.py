"""A copy of a source behaves as the source does: collations, types, keys and row-level security."""

import shutil

import pytest

from dyetest.harness.model.kinds import BENIGN_CHANGES
from support import by_name, faults, grade, verdicts

TYPES = {
    "numeric(5, -2)": "1200",
    "numeric(3, 5)": "0.00123",
    "numeric(60, 1)": "1e50",
    "numeric": "NaN",
    "date": "infinity",
    "timestamp(0)": "0044-03-15 12:00 BC",
    "interval year": "3 years",
    "timetz": "10:00+02",
    "money": "12.5",
    "bytea": "\\x00ff",
    "bit(3)": "101",
    "varbit(5)": "10",
    '"char"': "x",
    "name": "n",
    "json": '{"a":  1}',
    "point": "(1,2)",
    "inet": "10.0.0.1/8",
    "int4range": "[1,5)",
    "tsvector": "a b",
    "varchar(3)[]": "{a,b}",
    "char(2)[]": "{ab,cd}",
    "real": "0.1",
}
TOTALS = """
select c.id, c.name, sum(o.amount) as total
from {{ %s }} as c inner join {{ source('raw', 'sales') }} as o on o.client = c.id
group by c.id
"""


def graded(shop, setup, tables, files, *tried, **options):
    """A project of these sources and files alone."""
    for folder in ("models", "snapshots", "tests"):
        shutil.rmtree(shop.project / folder)
    shop.ask(f"{setup}; grant select on all tables in schema raw to {shop.reader['PGUSER']}")
    listed = ", ".join(f"{{name: {table}}}" for table in tables)
    shop.add(files | {"models/sources.yml": f"sources: [{{name: raw, tables: [{listed}]}}]"})
    inputs = {f"raw.{table}": {"skip_benign": BENIGN_CHANGES} for table in tables}
    return grade(shop.project, config=faults(*tried, inputs=inputs), **options)


def lost(table, where="id = 1"):
    return {"name": f"lost_{table}", "input": f"raw.{table}", "kind": "drop_rows", "where": where}


def test_a_copy_keeps_its_collation(shop):
    results = graded(
        shop,
        """create collation raw.any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        create table raw.people (id int, email text collate raw.any_case);
        insert into raw.people values (1, 'a@x'), (2, 'A@X'), (3, 'b@x')""",
        ["people"],
        {
            "models/addresses.sql": "select count(distinct email) as n from {{ source('raw', 'people') }}",
            "tests/two_addresses.sql": "select * from {{ ref('addresses') }} where n <> 2",
        },
        lost("people"),
        lost("people", "id = 3") | {"name": "lost_address"},
    )
    assert verdicts(results) == {"lost_people": ("inert", None, None), "lost_address": ("caught", "two_addresses", 1)}


def test_any_legal_type_is_copied(shop):
    values = ", ".join(f"cast('{value}' as {own}) as c{at}" for at, (own, value) in enumerate(TYPES.items()))
    results = graded(
        shop,
        f"create table raw.odd as select id, {values} from generate_series(1, 3) as id",
        ["odd"],
        {"models/others.sql": "select * from {{ source('raw', 'odd') }} where id > 1"},
        lost("odd"),
        lost("odd", "id = 2") | {"name": "lost_other"},
    )
    assert {entry.what for entry in results.left_out} <= {"hook"}
    assert [fault.outcome for fault in results.faults] == ["inert", "missed"]


def test_a_table_that_row_level_security_empties_is_named(shop):
    results = graded(
        shop,
        "alter table raw.customers enable row level security",
        ["customers", "orders"],
        {
            f"models/all_{name}.sql": f"select * from {{{{ source('raw', '{name}') }}}}"
            for name in ("customers", "orders")
        },
        lost("orders"),
    )
    assert [entry.name for entry in results.left_out if "row-level security" in entry.reason] == ["raw.customers"]


@pytest.mark.parametrize("options", [{}, {"engine": "dbt"}, {"sample": 100}])
def test_a_model_that_groups_by_a_primary_key_is_graded(shop, options):
    with_key = "{{ config(materialized='table', post_hook='alter table {{ this }} add primary key (id)') }}"
    results = graded(
        shop,
        """create table raw.clients as select id, 'n' || id as name from generate_series(1, 300) as id;
        create table raw.sales as select id, 1 + id % 300 as client, id as amount from generate_series(1, 900) as id;
        alter table raw.clients add primary key (id); alter table raw.sales add primary key (id)""",
        ["clients", "sales"],
        {
            "models/totals.sql": TOTALS % "source('raw', 'clients')",
            "models/keyed.sql": with_key + "select * from {{ source('raw', 'clients') }}",
            "models/more_totals.sql": TOTALS % "ref('keyed')",
        },
        lost("clients"),
        lost("sales"),
        *(
            {"name": f"twice_{t}", "input": f"raw.{t}", "kind": "duplicate_rows", "where": "id = 1"}
            for t in ("clients", "sales")
        ),
        **options,
    )
    found = by_name(results)
    assert [entry for entry in results.left_out if entry.broken] == []
    assert {name: fault.outcome for name, fault in found.items()} == {
        "lost_clients": "missed",
        "lost_sales": "missed",
        "twice_clients": "not_injected",
        "twice_sales": "missed",
    }
    assert sorted(found["lost_sales"].changed) == ["more_totals", "totals"]
