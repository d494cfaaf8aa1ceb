"""Transpiled SQL gives the server's value, or raises an error. It never gives another value."""

import duckdb
import pytest

from dyetest.common.sql import Relation
from dyetest.harness.workspaces.local.transpile import Unproven, transpiled

TABLES = {("shop", "orders"): Relation("memory", "main", "orders_0")}


def value_of(expression, given, dialect="postgres"):
    with duckdb.connect() as db:
        db.execute(f"create table orders_0 as select {given} as v")
        sql = transpiled(f"select {expression} from db.shop.orders", dialect, TABLES).sql
        return str(db.execute(sql).fetchall()[0][0])


@pytest.mark.parametrize(
    ("expression", "given", "dialect", "value"),
    [
        ("v / 2", "7", "postgres", "3"),
        ("v / 2", "-7", "trino", "-3"),
        ("v / 2", "7.0", "postgres", "3.5"),
        ("v / 2", "7", "snowflake", "3.5"),
        ("1 / nullif(v, 0)", "0", "postgres", "None"),
        ("cast(v as numeric)", "'0.12345'", "postgres", "0.123450000"),
        ("cast(v as date)", "'2026-03-01'", "postgres", "2026-03-01"),
        ("cast(v as integer)", "cast(null as varchar)", "postgres", "None"),
        ("to_date(v, 'DD/MM/YYYY')", "'03/01/2026'", "postgres", "2026-01-03"),
        ("db.shop.orders.v", "1", "postgres", "1"),
        (r"v like '%\_%'", "'a_b'", "postgres", "True"),
        (r"v not ilike '%\_%'", "'ab'", "postgres", "True"),
        (r"v like '%\_%'", "'a_b'", "trino", "False"),
    ],
)
def test_it_gives_the_servers_value(expression, given, dialect, value):
    assert value_of(expression, given, dialect) == value


@pytest.mark.parametrize(
    ("expression", "given"),
    [
        ("1.0 / v", "0"),
        ("7 % v", "0"),
        ("sum(v) / 2", "cast(7 as bigint)"),
        ("mod(7, v)", "0"),
        ("v::int", "'1.5'"),
        ("v::int", "'1_000'"),
        ("v::int", "cast(2.5 as double)"),
        ("v::date", "'2026/03/01'"),
        ("v::boolean", "'t'"),
        ("v::varchar(3)", "'abcd'"),
        ("v::text", "cast(1e20 as double)"),
        ("to_date(v, 'DD/MM/YYYY')", "'3/1/26'"),
    ],
)
def test_a_value_on_which_databases_differ_raises_an_error(expression, given):
    with pytest.raises(duckdb.Error, match="an unusual value"):
        value_of(expression, given)


@pytest.mark.parametrize("table", ["db.other.orders", '"secrets.csv"', "read_csv('secrets.csv')"])
def test_only_copied_tables_are_read(table):
    with pytest.raises(Unproven, match="has no local copy"):
        transpiled(f"select * from {table}", "postgres", TABLES)


@pytest.mark.parametrize(
    ("select", "typed"),
    [
        ("select a, b as c, count(d) from shop.orders where e is null group by a, b", set()),
        ("with t as (select a as b, c from shop.orders) select b + 1, c from t", {"a", "b"}),
        (
            "select * from shop.orders join shop.orders o using (a) where b in (select c from shop.orders)",
            set("abc"),
        ),
        ("select a from shop.orders union all select b from shop.orders", None),
    ],
)
def test_the_columns_whose_type_matters(select, typed):
    assert transpiled(select, "postgres", TABLES).typed == typed
