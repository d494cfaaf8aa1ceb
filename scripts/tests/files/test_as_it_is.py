"""The dataset commands judge a file's text and times as they are, whatever its format."""

import csv
import json
import random
from datetime import UTC, datetime, timedelta, timezone

import duckdb
import openpyxl
import pytest

import dyetest

pytestmark = pytest.mark.filterwarnings("ignore:.*Spaces begin or end")


@pytest.fixture
def file(tmp_path):
    def file(*lines, name="data.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return tmp_path / name

    return file


def failures(file, *rules):
    result = dyetest.validate(file, rules={str(number): rule for number, rule in enumerate(rules)})
    return [rule.fail_count for rule in result.rules]


def points(file, **options):
    return [(one.period, one.value) for one in dyetest.trend(file, period="seen", metric="count(*)", **options)]


def test_every_way_to_write_an_offset_gives_the_instant(file):
    times = ["2026-05-20T08:00:00Z", "2026-05-20 13:30+05:30", "2026-05-20 03:00:00.0 -0500", "2026-05-20 08:00:00 UTC"]
    times += ["2026-05-20 10:00:00 GMT+2", "20/05/2026 9:00 AM +01:00", "2026-05-19T23:00:00-09"]
    (seen,) = dyetest.profile(file("seen", *times)).columns
    assert (seen.type, seen.distinct, seen.min) == ("TIMESTAMP WITH TIME ZONE", 1, "2026-05-20 08:00:00+00")


def test_the_hour_that_comes_twice_is_two_hours(file):
    night = file("seen", "2026-11-01T01:00-04:00", "2026-11-01T01:00-05:00", "2026-11-01T02:00-05:00")
    assert points(night) == [(f"2026-11-01 0{hour}:00", 1) for hour in (5, 6, 7)]
    assert points(night, start="2026-11-01 02:00:00-05:00") == [("2026-11-01 07:00", 1)]


def test_days_and_months_are_those_written(file):
    midnights = file("seen", "2026-03-29T00:00Z", "2026-03-30T00:00+01:00", "2026-03-31T00:00+01:00")
    assert points(midnights) == [(f"2026-03-{day}", 1) for day in (29, 30, 31)]
    july = file("Seen,due", "2026-07-01T00:30+02:00,2026-07-01", "2026-07-31T23:30-05:00,2026-07-31")
    assert points(july, grain="month") == [("2026-07", 2)]
    rules = [
        "seen::date = due and 'seen' = lower('SEEN')",
        'month("Seen") = 7 and extract(month from dataset.seen) = 7',
        "date_trunc('month', seen) = date '2026-07-01' and strftime(seen, '%m') = '07'",
        "seen >= '2026-07-01' and seen < date '2026-08-01' and seen >= due",
        "date(seen) = due and time_bucket(interval 1 day, seen)::date = due and date_trunc('day', seen) <= seen",
        "seen between '2026-07-01' and now()",
        "seen.month() = 7 and seen.strftime('%m') = '07'",
        "seen between make_date(2026, 7, 1) and '2026-07-31 23:59:59' and seen not between due + 1 and now()",
        "date_diff('day', due, seen) = 0 and date_part('hour', seen) in (0, 23)",
        "(select count(*) from (select seen from dataset) where day(seen) in (30, 1)) = 2",
        "seen in ('2026-06-30 22:30:00Z', '2026-08-01 04:30:00Z')",
        "date_trunc('hour', seen) in ('2026-06-30 22:00:00Z', '2026-08-01 04:00:00Z')",
    ]
    assert failures(july, *rules) == [0] * len(rules)


def test_floats_that_cancel_out_are_no_anomaly(file):
    days = [f"2026-01-0{day},{amount}" for day in range(1, 10) for amount in (0.5, -0.5)]
    for last, count in {-0.3: 0, -0.29: 1}.items():
        books = file("day,amount", *days, *(f"2026-01-10,{amount}" for amount in (0.1, 0.2, last)))
        assert len(dyetest.anomalies(books, period="day", metric="sum(amount)")) == count
    assert dyetest.trend(books, period="day", metric="epoch(avg(day))")
    assert dyetest.trend(books, period="day", metric="epoch(avg(interval 1 minute / 2))")[0].value == 30
    assert dyetest.trend(books, period="day", metric="sum(amount order by amount)")


def test_text_keeps_its_spaces_and_nothing_else_does(file, tmp_path):
    rows = [
        [" lot ", "kilos ", "day"],
        ["a", " 5", "2026-05-01 "],
        [" a", "7 ", " 2026-05-02"],
        ["a ", "9", "2026-05-03"],
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    lines = [",".join(row) for row in rows]
    quoted = file(*lines[:2], "", '  " a" ,7 , 2026-05-02', lines[3], name="quoted.csv")
    with pytest.warns(UserWarning, match="Skipped 1 line"):
        for one in (file(*lines), quoted, tmp_path / "data.xlsx"):
            assert failures(one, "lot = ltrim(lot)", "lot = rtrim(lot)", "kilos + day(day) < 10") == [1, 1, 1]


def test_only_a_space_after_every_delimiter_belongs_to_it(file):
    assert failures(file("id, lot", "1, a", "2,  a"), "lot = 'a'") == [1]
    assert failures(file("id, lot", "1,a", "2, a"), "lot = 'a'") == [1]
    assert failures(file("id,lot", "1, a", "2, a"), "lot = 'a'") == [2]


def test_json_tells_an_empty_text_from_null(file):
    records = file('{"lot": "", "n": ""}', '{"lot": null, "n": null}', '{"lot": "a", "n": 1}', name="data.jsonl")
    assert failures(records, "lot is not null", "lot is distinct from ''", "n is not null") == [1, 1, 2]


TYPES = {"id": "bigint", "code": "varchar", "amount": "double", "sent": "timestamptz", "received": "timestamptz"}
RULES = {
    "received >= sent": lambda row: row["received"] >= row["sent"],
    "received - sent < interval 1 hour": lambda row: row["received"] - row["sent"] < timedelta(hours=1),
    "code = trim(code)": lambda row: row["code"] is not None and row["code"] == row["code"].strip(" "),
    "length(code) < 3": lambda row: row["code"] is not None and len(row["code"]) < 3,
    "code is not null": lambda row: row["code"] is not None,
    "amount > 0": lambda row: (row["amount"] or 0) > 0,
}


@pytest.mark.parametrize("seed", range(4))
def test_the_same_rows_get_the_same_verdicts_in_every_format(tmp_path, seed):
    draw = random.Random(seed)

    def time():
        moment = datetime(2026, 3, 31, 22, tzinfo=UTC) + timedelta(minutes=30 * draw.randrange(8))
        return moment.astimezone(timezone(timedelta(minutes=draw.choice([-480, 0, 60, 330]))))

    # CSV has no empty text apart from NULL. Only every other file has line breaks, which take another way.
    letters = 'ab  é,;"\\\t' + "\n" * (seed % 2)
    rows = [
        {
            "id": number,
            "code": "".join(draw.choices(letters, k=draw.randrange(5))) or None,
            "amount": draw.choice([None, draw.randrange(-999, 999) / 4]),
            "sent": time(),
            "received": time(),
        }
        for number in range(30)
    ]
    with (tmp_path / "rows.csv").open("w", encoding="utf-8", newline="") as text:
        csv.writer(text).writerows([list(TYPES), *(row.values() for row in rows)])
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row, default=datetime.isoformat) + "\n" for row in rows))
    duckdb.execute(f"copy (from read_json('{tmp_path}/rows.jsonl', columns = {TYPES})) to '{tmp_path}/rows.parquet'")
    expected = [sum(not holds(row) for row in rows) for holds in RULES.values()]
    for suffix in ("csv", "jsonl", "parquet"):
        assert failures(tmp_path / f"rows.{suffix}", *RULES) == expected, suffix
