"""Each kind leaves the input as a loader that evolves its schema would."""

from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest

from dyetest import ConfigError, Fault
from dyetest.common.sql import columns_of
from dyetest.harness.changes.corrupt import corrupt
from dyetest.harness.model.baseline import Table
from dyetest.harness.model.kinds import KINDS

ROWS = """
    (1, 'a7', 'Köln', 100::smallint, 9.99::decimal(3, 2), date '2026-03-04', timestamp '2026-03-04 02:00'),
    (2, 'a7', 'Leeds', 250, 1.25, date '2026-04-20', timestamp '2026-04-20 12:30'),
    (3, 'b08', null, 0, null, date '2026-04-20', null)
"""


def corrupted(kind, **arguments):
    with duckdb.connect() as db:
        db.execute(f"create table t as from (values {ROWS}) as t (id, code, city, n, price, day, seen)")
        fault = Fault(name="f", input="t", kind=kind, **arguments)
        corruption = corrupt(db, Table("main.t", "t", columns_of(db, "t")), fault)
        db.execute(f"create table after as {corruption.select}")
        types = columns_of(db, "after")
        values = {name: [value for (value,) in db.execute(f'select "{name}" from after').fetchall()] for name in types}
        return corruption.rows, types, values


CASES = [
    ("drop_rows", {"where": "city <> 'Leeds'"}, 1, "id", [2, 3], "INTEGER"),
    ("drop_partition", {"where": "code = 'a7'"}, 2, "id", [3], "INTEGER"),
    ("drop_period", {"where": "month(day) = 3 -- March"}, 1, "id", [2, 3], "INTEGER"),
    ("late_rows", {"where": "id = (select max(id) from t)"}, 1, "id", [1, 2], "INTEGER"),
    ("stale", {"period": "day"}, 2, "id", [1], "INTEGER"),
    ("empty_load", {}, 3, "id", [], "INTEGER"),
    ("duplicate_rows", {"where": "id = 2"}, 1, "id", [1, 2, 3, 2], "INTEGER"),
    ("resend_changed", {"column": "n", "where": "id = 1"}, 1, "n", [100, 250, 0, 90], "SMALLINT"),
    ("reformat_key", {"column": "id", "to": "padded", "where": "id = 2"}, 1, "id", ["1", "02", "3"], "VARCHAR"),
    (
        "reformat_key",
        {"column": "code", "to": "unpadded", "resend": True},
        1,
        "code",
        ["a7", "a7", "b08", "b8"],
        "VARCHAR",
    ),
    ("orphan", {"column": "id", "where": "id = 1"}, 1, "id", [1000000008, 2, 3], "INTEGER"),
    ("set_null", {"column": "CITY"}, 2, "city", [None] * 3, "VARCHAR"),
    ("set_default", {"column": "city", "where": "city is null"}, 1, "city", ["Köln", "Leeds", ""], "VARCHAR"),
    ("scale", {"column": "n", "factor": 10}, 2, "n", [1000, 2500, 0], "SMALLINT"),
    ("scale", {"column": "n", "factor": 1e8, "where": "id = 1"}, 1, "n", [10**10, 250, 0], "BIGINT"),
    ("scale", {"column": "n", "factor": 0.01}, 2, "n", [1, 2.5, 0], "DOUBLE"),
    ("scale", {"column": "price", "factor": 100}, 2, "price", [Decimal(999), Decimal(125), None], "DECIMAL(38,2)"),
    ("scale", {"column": "n", "factor": 1}, 0, "n", [100, 250, 0], "SMALLINT"),
    ("scale", {"column": "n", "also": "id", "factor": 10}, 3, "id", [10, 20, 30], "INTEGER"),
    ("scale", {"column": "n", "factor": 0.25, "digits": 0}, 2, "n", [25, 63, 0], "SMALLINT"),
    ("set_constant", {"column": "n", "value": -999, "where": "id = 1"}, 1, "n", [-999, 250, 0], "SMALLINT"),
    ("set_constant", {"column": "n", "value": "12%", "where": "id = 1"}, 1, "n", ["12%", "250", "0"], "VARCHAR"),
    ("copy_column", {"column": "n", "other": "id", "where": "id > 1"}, 2, "n", [100, 2, 3], "SMALLINT"),
    ("replay_rows", {"period": "day", "where": "id > 1"}, 2, "day", [date(2026, 3, 4), date(2026, 4, 20)], "DATE"),
    ("replay_rows", {"period": "day", "where": "id > 1"}, 2, "n", [100, 100], "SMALLINT"),
    (
        "replay_rows",
        {"period": "seen", "where": "id = 2"},
        1,
        "seen",
        [datetime(2026, 3, 4, 2), None, datetime(2026, 4, 20, 2)],
        "TIMESTAMP",
    ),
    ("rename_entity", {"column": "city", "where": "id > 1"}, 1, "city", ["Köln", "Leeds (new)", None], "VARCHAR"),
    ("rename_entity", {"column": "city", "to": "Cologne"}, 2, "city", ["Cologne", "Cologne", None], "VARCHAR"),
    ("shift_date", {"column": "day", "days": 365}, 3, "day", [date(2027, 3, 4), *[date(2027, 4, 20)] * 2], "DATE"),
    ("reformat_time", {"column": "day", "to": "month_first"}, 3, "day", ["3/4/26", "4/20/26", "4/20/26"], "VARCHAR"),
    ("reformat_time", {"column": "seen", "to": "epoch"}, 2, "seen", ["1772589600", "1776688200", None], "VARCHAR"),
    (
        "reformat_time",
        {"column": "n", "to": "iso", "where": "id = 1"},
        1,
        "n",
        ["1970-01-01 00:01:40", "250", "0"],
        "VARCHAR",
    ),
    ("flip_sign", {"column": "n"}, 2, "n", [-100, -250, 0], "SMALLINT"),
    ("lose_precision", {"column": "n", "digits": -2}, 1, "n", [100, 300, 0], "SMALLINT"),
    (
        "freeze",
        {"column": "n", "period": "day", "entity": "code", "where": "id > 1"},
        1,
        "n",
        [100, 100, 0],
        "SMALLINT",
    ),
    (
        "swap_columns",
        {"column": "code", "other": "city", "where": "id = 2"},
        1,
        "code",
        ["a7", "Leeds", "b08"],
        "VARCHAR",
    ),
    (
        "new_category",
        {"column": "city", "value": "it's", "where": "id = 1"},
        1,
        "city",
        ["it's", "Leeds", None],
        "VARCHAR",
    ),
    (
        "reformat_key",
        {"column": "code", "to": "shortened", "where": "id = 3"},
        1,
        "code",
        ["a7", "a7", "b0"],
        "VARCHAR",
    ),
    ("displace", {"column": "n"}, 2, "n", [100, 100, 250], "SMALLINT"),
    ("reuse_key", {"column": "id", "where": "id = 3"}, 1, "id", [1, 2, 2], "INTEGER"),
    ("stuck_value", {"column": "code", "where": "id = 1"}, 1, "code", ["b08", "a7", "b08"], "VARCHAR"),
    ("miss_deletes", {"column": "seen"}, 2, "seen", [None] * 3, "TIMESTAMP"),
    ("running_total", {"column": "n", "period": "day"}, 2, "n", [100, 350, 350], "SMALLINT"),
    ("repeat_header", {}, 1, "n", ["100", "250", "0", "n"], "VARCHAR"),
    ("shift_columns", {"column": "code", "where": "id = 1"}, 1, "city", ["a7", "Leeds", None], "VARCHAR"),
    ("respell", {"column": "city"}, 2, "city", ["KÖLN", "LEEDS", None], "VARCHAR"),
    ("add_whitespace", {"column": "city"}, 2, "city", ["Köln ", "Leeds ", None], "VARCHAR"),
    ("truncate_text", {"column": "city", "length": 4}, 1, "city", ["Köln", "Leed", None], "VARCHAR"),
    ("garble_encoding", {"column": "city"}, 1, "city", ["KÃ¶ln", "Leeds", None], "VARCHAR"),
    (
        "shift_time",
        {"column": "seen", "hours": -5, "where": "id <> 2"},
        1,
        "seen",
        [datetime(2026, 3, 3, 21), datetime(2026, 4, 20, 12, 30), None],
        "TIMESTAMP",
    ),
    ("swap_day_month", {"column": "day"}, 1, "day", [date(2026, 4, 3), *[date(2026, 4, 20)] * 2], "DATE"),
    ("rename_column", {"column": "n", "to": "m", "where": "id = 2"}, 1, "n", [100, None, 0], "SMALLINT"),
    ("rename_column", {"column": "n", "to": "m", "where": "id = 2"}, 1, "m", [None, 250, None], "SMALLINT"),
    ("drop_column", {"column": "n", "where": "id = 2"}, 1, "n", [100, None, 0], "SMALLINT"),
    ("retype", {"column": "n", "to": "text", "where": "id = 2"}, 1, "n", ["100", "250", "0"], "VARCHAR"),
    ("retype", {"column": "n", "to": "int2"}, 0, "n", [100, 250, 0], "SMALLINT"),
    ("sql", {"sql": "update input set n = n * 2", "where": "id > 1"}, 1, "n", [100, 500, 0], "SMALLINT"),
    ("sql", {"sql": "select * from {{ input }} where id > 1;"}, 1, "id", [2, 3], "INTEGER"),
]


@pytest.mark.parametrize(("kind", "arguments", "rows", "column", "values", "column_type"), CASES)
def test_a_kind(kind, arguments, rows, column, values, column_type):
    touched, types, found = corrupted(kind, **arguments)
    assert (touched, found[column], types[column]) == (rows, values, column_type)


def test_every_kind_has_a_case():
    assert {case[0] for case in CASES} == KINDS.keys()


@pytest.mark.parametrize(("kind", "arguments"), [("rename_column", {"to": "m"}), ("drop_column", {})])
def test_a_column_changed_in_every_row_is_gone(kind, arguments):
    assert "n" not in corrupted(kind, column="n", **arguments)[1]


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("set_null", {"column": "citty"}, "Did you mean 'city'"),
        ("drop_rows", {"where": "citty = 1"}, "`where: citty = 1` does not run.*city"),
        ("drop_rows", {"where": "id = = 1"}, "does not run.*syntax"),
        ("drop_rows", {"where": "city = \u2018Leeds\u2019"}, "straight quotes"),
        (
            "drop_rows",
            {"where": "true) as boolean), false) from t); drop table t; select * from (select (((1"},
            "where",
        ),
        ("scale", {"column": "day", "factor": 2}, "day is DATE"),
        ("retype", {"column": "n", "to": "strng"}, "not a DuckDB type"),
        ("retype", {"column": "city", "to": "integer"}, "Could not convert"),
        ("rename_column", {"column": "n", "to": "ID"}, "no column has"),
        ("replay_rows", {"period": "day", "where": "id = 1"}, "No row has an earlier day"),
        ("sql", {"sql": "drop table t"}, "must be one SELECT"),
    ],
)
def test_a_fault_that_does_not_fit(kind, arguments, message):
    with pytest.raises(ConfigError, match=f"Fault 'f' on t: .*{message}"):
        corrupted(kind, **arguments)
