"""The types that the dataset commands give to a file's columns, and what they say when they can't."""

import json

import duckdb
import pytest

import dyetest

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def columns(tmp_path):
    def columns(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return dyetest.profile(tmp_path / name).columns

    return columns


def test_each_column_gets_the_narrowest_type(columns):
    content = "id,day,at,month,paid,town,amount,rowid,source_line\n"
    content += '417,1/5/26,2026-01-05T10:30:00,Jan 2026,true,Zürich,"1,234.56789",7,x\n'
    content += "418,1/13/26,9999-12-31,2026-02,FALSE,Bern,(3.75),7,y\n419,,,,,,N/A,,\n"
    assert [(one.name, one.type, one.nulls, one.min, one.max) for one in columns(content)] == [
        ("id", "BIGINT", 0, 417, 419),
        ("day", "DATE", 1, "2026-01-05", "2026-01-13"),
        ("at", "TIMESTAMP", 1, "2026-01-05 10:30:00", "9999-12-31 00:00:00"),
        ("month", "VARCHAR", 1, "2026-01", "2026-02"),
        ("paid", "BOOLEAN", 1, "false", "true"),
        ("town", "VARCHAR", 1, "Bern", "Zürich"),
        ("amount", "DOUBLE", 1, -3.75, 1234.56789),
        ("rowid", "BIGINT", 1, 7, 7),
        ("source_line", "VARCHAR", 1, "x", "y"),
    ]


@pytest.mark.parametrize("rule", ["kilos < 50", "kilos > date '2026-01-01'", "kilos like 'a%'"])
def test_a_blank_column_fits_any_rule(columns, tmp_path, rule):
    assert columns("box,kilos\na,\nb,\n")[1].nulls == 2
    assert dyetest.validate(tmp_path / "data.csv", rules={"r": f"kilos is null or {rule}"}).passing_records == 2


def test_a_header_alone_is_an_empty_table(columns):
    assert [one.name for one in columns("a,b\n")] == ["a", "b"]


def test_a_parquet_name_is_no_pattern(tmp_path):
    for name, rows in [("a[1].parquet", 2), ("a1.parquet", 5)]:
        duckdb.execute(f"copy (from range({rows})) to '{tmp_path / name}'")
    assert dyetest.profile(tmp_path / "a[1].parquet").rows == 2


@pytest.mark.parametrize(
    ("content", "note", "kind"),
    [
        ("id\n" + "417\n" * 30_000 + "00417\n", "'00417' on line 30002 has a leading zero", "VARCHAR"),
        ("a\n1\n2\n3\n#DIV/0!\n", "#DIV/0!", "VARCHAR"),
        ("a\n1.23E+05\n123456\n", "may have lost digits", "DOUBLE"),
        ("a\n26/07/67\n", "four digits", "DATE"),
        ("a\n2026-10-25 02:00:00 CEST\n2026-10-25 02:00:00 CET\n", "Line 2: .* has no offset", "TIMESTAMP"),
        ("a\n2026-10-25T02:00:00+02:00\n2026-10-25T02:00\n", "Line 3: .* has no offset", "TIMESTAMP WITH TIME ZONE"),
        ("a,b\nopen ,1\nshut,2\n ,3\n", "Spaces begin or end 2 values in column a", "VARCHAR"),
    ],
    ids=lambda value: value[:20],
)
def test_a_type_in_doubt_gets_a_note(columns, content, note, kind):
    with pytest.warns(UserWarning, match=note):
        assert columns(content)[0].type == kind


def test_another_column_settles_a_doubt(columns):
    assert columns("a;b\n1,234;0,5\n")[0].max == 1.234


def test_a_total_that_other_rows_have_too_is_data(columns):
    assert columns("kind,amount\nTotal,1\nPart,2\nTotal,3\n")[1].max == 3


@pytest.mark.parametrize(("last", "most"), [("Total,Nice,45", 45), ("Total,all,30.5", 20), ("Total,,45", 20)])
def test_only_an_evident_total_is_left_out(columns, last, most):
    with pytest.warns(UserWarning, match="Line 4"):
        assert columns(f"vendor,city,amount\nShell,Paris,10.5\nBP,Lyon,20\n{last}\n")[2].max == most


def test_json_keeps_its_numbers(columns):
    found = columns('{"id": 1234567890123456789, "meta": {"a": 1}}\n', "data.jsonl")
    assert [one.max for one in found] == [1234567890123456789, '{"a": 1}']


@pytest.mark.parametrize(
    ("metric", "hint"), [("sum(price)", r"price is text.*'\$3'"), ("max(year(packed))", "packed is empty.*cast")]
)
def test_an_error_explains_a_type(columns, tmp_path, metric, hint):
    columns("day,price,packed\n2026-01-01,$3,\n")
    with pytest.raises(dyetest.ConfigError, match=hint):
        dyetest.trend(tmp_path / "data.csv", period="day", metric=metric)


@pytest.mark.parametrize(
    ("days", "first"),
    [
        ("2026-06-30 2026-07-31", "2026-06"),
        ("2026-06-01 2026-07-01", "2026-06"),
        ("2026-06-30 2026-07-01", "2026-06-30"),
    ],
)
def test_two_ends_or_starts_of_months_are_monthly(columns, tmp_path, days, first):
    columns("\n".join(["day", *days.split()]))
    assert dyetest.trend(tmp_path / "data.csv", period="day", metric="count(*)")[0].period == first


def test_a_better_reader_is_no_drift(columns, tmp_path):
    columns("day\n30-JUN-26\n31-JUL-26\n")

    def drift(low, **reader):
        day = {"name": "day", "type": "VARCHAR", "nulls": 0, "distinct": 2, "min": low, "max": "31-JUL-26"}
        day |= {"mean": None, "stddev": None}
        (tmp_path / "old.json").write_text(json.dumps({"dataset": "data.csv", "rows": 2, "columns": [day]} | reader))
        return dyetest.monitor(tmp_path / "data.csv", baseline=tmp_path / "old.json")

    with pytest.warns(UserWarning, match="day is not compared"):
        assert drift("30-JUN-26") == []
    assert drift("1st of June") and drift("30-JUN-26", reader=dyetest.profile(tmp_path / "data.csv").reader)


def test_leading_zeros_that_the_baseline_had_get_no_note(tmp_path):
    (tmp_path / "a.csv").write_text("id\n007\n")
    with pytest.warns(UserWarning, match="leading zero"):
        baseline = dyetest.profile(tmp_path / "a.csv")
    assert dyetest.monitor(tmp_path / "a.csv", baseline=baseline) == []


def test_a_flag_is_checked(tmp_path):
    (tmp_path / "a.csv").write_text("a\n1\n")
    with pytest.raises(dyetest.ConfigError, match="'point' or 'comma'"):
        dyetest.profile(tmp_path / "a.csv", decimal="dot")
    with pytest.raises(dyetest.ConfigError, match="--sheet only applies to a file"):
        dyetest.profile("orders", sheet="july")
