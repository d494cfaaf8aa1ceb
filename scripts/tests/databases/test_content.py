"""What counts as a change in a model."""

import json

import duckdb
import pytest

from dyetest.databases.base import Database
from dyetest.databases.duckdb import DuckDB


@pytest.mark.parametrize(
    ("clean", "faulty", "reads_alike"),
    [
        ("(1, 'a'), (2, 'b')", "(2, 'b'), (1, 'a')", True),
        ("(1, 'a'), (2, 'b')", "(1, 'b'), (2, 'a')", False),
        ("(1, 2)", "(2, 1)", False),
        ("(1, 'a'), (1, 'a'), (2, 'b'), (2, 'b')", "(1, 'a'), (1, 'a'), (1, 'a'), (1, 'a')", False),
        ("(-1::int, null::int)", "(-1::bigint, null::double)", True),
        ("(1::int, 0)", "(1.4::double, 0)", False),
        ("(1, 0)", "('1', 0)", False),
        ("('', 0)", "(null::varchar, 0)", False),
        ("(0.1::double + 0.2::double, 0)", "(0.3::double, 0)", True),
        ("(1000000.01::double, 0)", "(1000000.02::double, 0)", False),
        ("([1, 2], {'a': 1})", "([1, 2], {'a': 2})", False),
    ],
)
def test_two_relations(clean, faulty, reads_alike):
    with duckdb.connect() as db:
        before = DuckDB(db).measure(f"(values {clean})")
        after = DuckDB(db).measure(f"(values {faulty})", before)
    assert after.reads_like(before) == reads_alike
    assert not after.is_exactly(before)


def test_a_view_that_cannot_be_read_has_changed():
    with duckdb.connect() as db:
        before = DuckDB(db).measure("(select cast(text as integer) as n from (values ('1')) as t (text))")
        after = DuckDB(db).measure("(select cast(text as integer) as n from (values ('x')) as t (text))", before)
    assert (after.rows, after.reads_like(before)) == (None, False)


@pytest.mark.parametrize("after", ["[1, 2, 2, 3]", "[1, 2, 9, 3]", "[3, 2, 1, 2]", "[2, 3]", "[1, 2, 2, 3, 3]", "[]"])
def test_passing_over_rows_in_their_place_leaves_the_same_difference(after):
    sides = [
        f"select n % 2 as row_key, n as hashed from unnest({side}::int[]) as t (n)" for side in ("[1, 2, 2, 3]", after)
    ]
    with duckdb.connect() as db:
        plain, quick = (
            db.execute(
                f"select row_key, hashed, sum(weight) as surplus from ({kind.weighted(DuckDB(db), *sides)}) "
                "group by all having surplus <> 0 order by all"
            ).fetchall()
            for kind in (Database, DuckDB)
        )
    assert quick == plain
    assert bool(quick) == (sorted(json.loads(after)) != [1, 2, 2, 3])
