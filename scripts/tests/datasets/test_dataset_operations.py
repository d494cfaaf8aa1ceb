"""The five operations on a file, through the command line."""

import json
import statistics

import duckdb
import pytest
from click.testing import CliRunner

from dyetest.cli import main

SALES = """
    select
        n as id, date '2026-03-01' + (n // 20)::int as day, ['[red]north', 'O''Neill'][1 + n % 2] as "Sales Region",
        100 + n % 7 as amount
    from range(600) as sales (n)
"""
SERIES = ["--period", "day", "--metric", "sum(amount)", "--by", "sales region"]


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Writes a select over `sales` as a Parquet file, in a folder with no dbt project."""
    monkeypatch.chdir(tmp_path)

    def table(select="from sales"):
        duckdb.execute(f"copy (with sales as ({SALES}) {select}) to '{tmp_path}/sales.parquet'")
        return "sales.parquet"

    return table


def call(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def answer(*arguments):
    result = call(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_profile(table):
    profile = answer("profile", table("select nullif(amount, 100) as amount, 'nan'::double as x, [id] as y from sales"))
    amounts = [100 + n % 7 for n in range(600) if n % 7]
    amount, not_a_number, _ = profile["columns"]
    assert (profile["format"], profile["rows"]) == (1, 600)
    assert [amount[key] for key in ("nulls", "distinct", "min", "max", "mean", "stddev")] == pytest.approx(
        [86, 6, 101, 106, statistics.mean(amounts), statistics.stdev(amounts)]
    )
    assert (not_a_number["mean"], not_a_number["max"]) == (None, "nan")
    assert "[red]north" in call("profile", table()).stdout


def test_profile_of_very_large_numbers(table):
    file = table("select unnest([1e200, 3e200, 5, 'inf'::double]) as x, unnest([1.7e308, -1.7e308]) as y")
    result = call("profile", file, "--json")
    x, y = json.loads(result.stdout)["columns"]
    assert (x["mean"], x["stddev"]) == pytest.approx((4e200 / 3, statistics.stdev([1, 3, 0]) * 1e200))
    assert (y["mean"], y["stddev"]) == (0, None) and "y has no standard deviation" in result.stderr
    (wide,) = answer("profile", table(f"select '{'9' * 38}'::decimal(38, 0) as x from range(2)"))["columns"]
    assert (wide["max"], wide["mean"]) == (10**38 - 1, pytest.approx(1e38))


def test_only_a_blank_text_column_counts_as_numbers(table):
    file = table("select id, '' as note, 'x' as word from sales")
    rules = ["a: id > note or abs(note) in (1, 2)", "b: note = '' and 'note > 1' like 'note%'"]
    result = answer("validate", file, *(f"--rule={rule}" for rule in rules))
    assert [rule["fail_count"] for rule in result["rules"]] == [600, 0]
    assert call("validate", file, "--rule", "a: word > 0").exit_code == 2


def test_validate_counts_a_record_once_and_the_table_apart(table):
    file = table("select id, nullif(id, 599) as copy from sales")
    rules = ["late: id >= 10", "later: copy >= 30", "once: count(*) over (partition by id) = 1", "big: count(*) > 999"]
    arguments = ["validate", file, *(f"--rule={rule}" for rule in [*rules, "some: max(id)::int > 0"])]
    result = answer(*arguments)
    assert [result[key] for key in ("total_records", "passing_records", "failing_records")] == [600, 569, 31]
    assert [(rule["pass_count"], rule["fail_count"]) for rule in result["rules"]] == [(590, 10), (569, 31), (600, 0)]
    assert result["table_rules"] == [{"name": "big", "passed": False}, {"name": "some", "passed": True}]
    assert result["quality_score"] == pytest.approx(569 / 600 / 2)
    assert [call(*arguments, "--fail-under", score).exit_code for score in ("0.4", "0.5")] == [0, 1]


def test_validate_invents_no_counts(table):
    assert answer("validate", table(), "--rule", "big: count(*) > 9")["passing_records"] is None
    assert answer("validate", table("from sales limit 0"), "--rule", "positive: id > 0")["quality_score"] == 0


@pytest.mark.parametrize(
    ("select", "drift"),
    [
        ("select * replace (id as id, day + 30 as day) from sales where id % 50 <> 0", set()),
        ("from sales where id % 3 = 0", {("volume", None, "rows")}),
        ("select * replace (amount + 3 as amount) from sales", {("distribution", "amount", "mean")}),
        ("select * replace (nullif(id, 5) as id) from sales", {("distribution", "id", "null rate")}),
        (
            """select * replace (if(id = 0, 'south', "Sales Region") as "Sales Region") from sales""",
            {("distribution", "Sales Region", "share of 'south'")},
        ),
        (
            'select id::text as id, day as sold, "Sales Region", amount::double as amount from sales',
            {("schema", "id", "type"), ("schema", "day", "column removed"), ("schema", "sold", "column added")},
        ),
    ],
)
def test_monitor(table, tmp_path, select, drift):
    (tmp_path / "before.json").write_text(call("profile", table(), "--json").stdout, encoding="utf-16")
    arguments = ["monitor", table(select), "--baseline", "before.json"]
    found = {(one["kind"], one["column"], one["metric"]) for one in answer(*arguments)}
    assert {one for one in found if one[1] != "amount" or "share" not in one[2]} == drift
    assert call(*arguments, "--fail-on-drift").exit_code == bool(drift)


def test_trend(table):
    points = answer(
        "trend", table(), "--period", "day", "--metric", "count(*)", "--from", "2026-03-29", "--to", "2026-03"
    )
    assert points == [{"group": "(all)", "period": f"2026-03-{day}", "value": 20} for day in (29, 30)]
    plot = call("trend", table(), *SERIES, "--grain", "month").stdout
    assert "[red]north" in plot and "2026-03" in plot and "█" in plot


@pytest.mark.parametrize(
    ("period", "first_two"),
    [
        ("timestamp '2026-03-01' + to_hours(id % 30)", ["2026-03-01 00:00", "2026-03-01 01:00"]),
        ("timestamp '2026-03-01' + to_minutes(id * 17)", ["2026-03-01", "2026-03-02"]),
        ("date '2026-03-04' + (7 * (id % 9))::int", ["2026-03-02", "2026-03-09"]),
        ("last_day(date '2026-03-01' + to_months((id % 9)::int))", ["2026-03", "2026-04"]),
        ("date '2026-01-01' + to_months((3 * (id % 9))::int)", ["2026-01", "2026-04"]),
    ],
)
def test_the_grain_is_that_of_the_data(table, period, first_two):
    points = answer("trend", table(f"select {period} as p from sales"), "--period", "p", "--metric", "count(*)")
    assert [point["period"] for point in points[:2]] == first_two
    assert all(point["value"] for point in points)


def test_anomalies(table):
    file = table("select * replace (if(id = 401, 9000, amount) as amount) from sales")
    (found,) = answer("anomalies", file, *SERIES)
    assert list(found) == "group period metric observed expected_low expected_high score detected_at open_since".split()  # noqa: SIM905
    assert (found["group"], found["period"], found["metric"]) == ("O'Neill", "2026-03-21", "sum(amount)")
    assert "O'Neill" in call("anomalies", file, *SERIES).stdout


def test_notes_go_to_stderr(table):
    result = call(
        "anomalies", table("select * replace (if(id, day, null) as day) from sales limit 60"), *SERIES, "--json"
    )
    assert json.loads(result.stdout) == []
    assert "Too little history" in result.stderr and "1 of 60 rows are left out" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["profile", "sails.csv"], "no file sails.csv"),
        (["profile", "sales"], "no dbt_project.yml"),
        (["validate", "sales.parquet"], "--rule"),
        (["validate", "sales.parquet", "--rule", "id::int > 0"], "needs a name"),
        (["validate", "sales.parquet", "--rule", "a: amount"], "not true or false"),
        (["validate", "sales.parquet", "--rule", "a: amont > 0"], "rule 'a'"),
        (["validate", "sales.parquet", "--rule", "a: true); select (true"], "semicolon"),
        (["monitor", "sales.parquet", "--baseline", "sales.parquet"], "not a profile"),
        (["trend", "sales.parquet", "--period", "dy", "--metric", "count(*)"], "Did you mean 'day'"),
        (["trend", "sales.parquet", "--period", "amount", "--metric", "count(*)"], "A period is a date"),
        (["trend", "sales.parquet", "--period", "day", "--metric", "amount"], "no aggregate"),
        (["trend", "sales.parquet", *SERIES, "--from", "March"], "YYYY-MM"),
        (["trend", "sales.parquet", *SERIES, "--grain", "daily"], "Use one of"),
    ],
)
def test_a_wrong_call_names_the_cause(table, arguments, cause):
    table()
    result = call(*arguments)
    assert result.exit_code == 2 and cause in result.stderr


def test_an_empty_table_has_no_all_clear(table, tmp_path):
    (tmp_path / "before.json").write_text(call("profile", table("from sales limit 0"), "--json").stdout)
    assert call("monitor", "sales.parquet", "--baseline", "before.json", "--fail-on-drift").exit_code == 2
    assert "no rows" in call("anomalies", table("from sales limit 0"), *SERIES).stderr
