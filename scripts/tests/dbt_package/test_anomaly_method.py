"""The anomaly method on series whose right answer is known."""

import math
import random
import re
from datetime import date, timedelta

import duckdb
import pytest

import dyetest
from dyetest.dbt.macros import package

MONDAY = date(2024, 1, 1)


@pytest.fixture
def judge(tmp_path):
    """Values in, anomalies out, by position."""

    def judge(values, monthly=False, **options):
        periods = [
            f"{2020 + n // 12}-{n % 12 + 1:02}" if monthly else str(MONDAY + timedelta(n)) for n in range(len(values))
        ]
        file = tmp_path / "series.csv"
        file.write_text("period,x\n" + "".join(f"{period},{x}\n" for period, x in zip(periods, values, strict=True)))
        found = dyetest.anomalies(file, period="period", metric="sum(x)", **options)
        return {periods.index(anomaly.period): anomaly for anomaly in found}

    return judge


def wobbling(level, periods):
    return [level * (1 + (n * 7 % 5 - 2) / 100) for n in range(periods)]


def test_the_tested_point_does_not_train_its_own_baseline(judge):
    history = [100, 102, 98, 101, 99, 103]
    (high,), (low,) = judge([*history, 100_000]).values(), judge([*history, 3]).values()
    assert (high.expected_low, high.expected_high) == (low.expected_low, low.expected_high)
    assert high.score > 1 and low.score < -1


def test_later_periods_change_no_earlier_verdict(judge):
    chance = random.Random(1)
    values = [400 if n % 9 == 8 else 100 + n + chance.randrange(8) for n in range(60)]
    whole, start = (
        {n: (one.expected_low, one.score) for n, one in judge(part).items() if n < 30} for part in (values, values[:30])
    )
    assert whole == start != {}


def test_an_old_spike_does_not_hide_a_new_outage(judge):
    assert list(judge([100] * 4 + [1000] + [100] * 8 + [0])) == [4, 13]


def test_a_flat_history_is_no_hair_trigger(judge):
    assert judge([1_000_000] * 13 + [1_000_001]) == {}
    assert list(judge([1_000_000] * 13 + [900_000])) == [13]


def test_zero_is_judged_like_any_value(judge):
    assert judge([0] * 20) == {}
    assert judge([0] * 20 + [5])[20].observed == 5


@pytest.mark.parametrize("level", [0, 100, -1000])
def test_noise_is_no_anomaly(judge, level):
    chance = random.Random(level)
    values = [round(chance.gauss(level, 20), 2) for _ in range(1000)]
    assert len(judge(values)) <= 2
    assert 1000 in judge([*values, level + 400])


def test_a_trend_is_followed(judge):
    rising = [100 + 50 * n for n in range(40)]
    assert judge(rising) == {}
    assert list(judge([*rising, rising[-5]])) == [40]


@pytest.mark.parametrize("weekend", [0, 0.3])
def test_a_week_is_learnt(judge, weekend):
    weeks = [x * (weekend if n % 7 >= 5 else 1) for n, x in enumerate(wobbling(100, 71))]
    assert [n for n in judge(weeks) if n >= 7] == []
    assert 71 in judge([*weeks, 100 * weekend])  # A Sunday's value on a Tuesday.
    assert 68 in judge([*weeks[:68], 100])  # And a weekday's on a Saturday.


def test_a_year_is_learnt(judge):
    decembers = [x * (3 if n % 12 == 11 else 1) for n, x in enumerate(wobbling(100, 41))]
    assert list(judge([*decembers, 300], monthly=True)) == [11, 41]
    heating = [round(1000 + 800 * math.cos(n * math.pi / 6)) for n in range(42)]
    assert [n for n in judge([*heating, 1800], monthly=True) if n >= 12] == [42]


@pytest.mark.parametrize("factor", [0.01, 0.5, 2, 1000])
@pytest.mark.parametrize("weekend", [1, 0.3])
def test_an_incident_stays_open_until_the_data_is_back(judge, factor, weekend):
    values = [x * (weekend if n % 7 >= 5 else 1) for n, x in enumerate(wobbling(100, 300))]
    wrong = [*range(120, 180), *range(230, 260)]
    found = judge([x * factor if n in wrong else x for n, x in enumerate(values)])
    assert [n for n in found if n >= 7] == wrong
    assert {found[n].open_since for n in wrong} == {found[120].period, found[230].period}
    assert all(
        abs(one.score) > 1 and not one.expected_low <= one.observed <= one.expected_high for one in found.values()
    )


@pytest.mark.parametrize("factor", [0.5, 2])
def test_an_incident_in_a_growing_or_an_hourly_series_ends_with_its_fix(factor):
    chance = random.Random(1)
    hourly = [(100 + 60 * math.sin(n * math.pi / 12)) * chance.gauss(1, 0.03) for n in range(900)]
    growing = [100 * 1.01**n * chance.gauss(1, 0.02) for n in range(200)]
    for values, grain, wrong in [(hourly, "hour", range(500, 650)), (growing, "day", range(100, 121))]:
        judged = verdicts([x * factor if n in wrong else x for n, x in enumerate(values)], grain)
        assert [row[0] for row in judged[48:] if row[-2]] == list(wrong)


def test_a_feed_that_is_right_for_two_days_is_not_fixed(judge):
    values = wobbling(100, 100) + wobbling(10, 20) + [100, 100] + wobbling(10, 30) + wobbling(100, 30)
    assert list(judge(values)) == [*range(100, 120), *range(122, 152)]


def test_a_half_fixed_feed_is_not_back(judge):
    noisy = [100 + 8 * math.sin(n * n) for n in range(60)]
    assert judge([*noisy, 75]) == {}
    assert list(judge([*noisy, 0, 75, 100])) == [60, 61]


def test_a_group_without_a_value_stays_an_anomaly(judge):
    assert list(judge(wobbling(100, 60) + [""] * 20 + wobbling(100, 10))) == list(range(60, 80))


@pytest.mark.parametrize("level", [69, 145])
def test_a_moderate_shift_closes_when_the_series_is_itself_again(judge, level):
    assert list(judge(wobbling(100, 100) + wobbling(level, 40))) == [100, 101]


def flagged(series):
    """The flagged days of each (metric, group), in one query. The first day is MONDAY."""
    rows = [
        f"select '{metric}' as metric, '{group}' as group_value, {MONDAY.toordinal() - 2} + n::int as step, observed,"
        f" 0 as noise from unnest({values}::double[]) with ordinality as given (observed, n)"
        for (metric, group), values in series.items()
    ]
    judged = package().judge(f"({' union all '.join(rows)})", "day")
    with duckdb.connect() as db:
        found = db.execute(f"select metric, group_value, step from ({judged}) where is_anomaly order by 3").fetchall()
    return {key: [row[2] + 1 - MONDAY.toordinal() for row in found if row[:2] == key] for key in series}


def test_a_moderate_move_of_most_groups_keeps_nothing_open():
    def moved(factor, weekend=1):
        values = wobbling(100, 100) + wobbling(100 * factor, 10)
        return [x * (weekend if n % 7 >= 5 else 1) for n, x in enumerate(values)]

    cases = {"cold": (1.45, 1.4, 1.45), "alone": (1.45, 1, 1), "against": (1.45, 0.7, 0.7), "dead": (0, 0, 0)}
    series = {
        (case, n): moved(factor) for case, factors in cases.items() for n, factor in zip("abc", factors, strict=True)
    }
    series |= {("twice", n): moved(2) for n in "abc"} | {("weekly", n): moved(1.4, 0.3)[:103] for n in "abc"}
    found = {case: [day for day in days if day >= 7] for (case, n), days in flagged(series).items() if n == "a"}
    assert found["cold"] == found["weekly"] == [100]
    assert found["alone"] == found["against"] == [100, 101]
    assert found["dead"] == found["twice"] == list(range(100, 110))


def test_a_return_to_the_level_before_the_outage_closes_it(judge):
    assert list(judge([*wobbling(100, 60), 92, 84, 76, 0, 0, 76, 78])) == [63, 64]


def test_a_month_is_learnt():
    chance, days = random.Random(0), [MONDAY + timedelta(n) for n in range(1200)]

    def billed(is_due, weekend=1):
        return [
            (400 * is_due(day) + 100 * (weekend if day.weekday() > 4 else 1)) * chance.gauss(1, 0.02) for day in days
        ]

    def changed(values, **by_day):
        return [by_day.get(f"{day:%b_%d_%Y}", x) for day, x in zip(days, values, strict=True)]

    first = billed(lambda day: day.day == 1)
    series = {
        "first": first,
        "last": billed(lambda day: (day + timedelta(1)).day == 1),
        "twice": changed(billed(lambda day: day.day in (1, 15), weekend=0.3), Mar_10_2027=200),
        "missed": changed(first, Dec_01_2024=100, Jan_01_2025=100, Mar_01_2027=100),
        "late": changed(first, Dec_01_2024=100, Dec_02_2024=500),
        "outages": changed(wobbling(100, 1200), May_07_2024=0, Jun_07_2024=0, Jul_07_2024=0),
    }
    found = flagged({(name, "a"): values for name, values in series.items()})
    assert {name: [str(days[n]) for n in numbers if n > 20] for (name, _), numbers in found.items()} == {
        "first": [],
        "last": ["2024-01-31"],
        "twice": ["2027-03-10"],
        "missed": ["2024-12-01", "2025-01-01", "2027-03-01"],
        "late": ["2024-12-01", "2024-12-02"],
        "outages": ["2024-05-07", "2024-06-07", "2024-07-07"],
    }


@pytest.mark.parametrize(
    ("start", "most"), [([0] * 60, 1), (wobbling(50, 30), 2), (wobbling(20, 10), 10), (wobbling(1e5, 10), 10)]
)
def test_a_series_that_starts_wrong_recovers(judge, start, most):
    chance = random.Random(0)
    found = [n - len(start) for n in judge([*start, *(round(chance.gauss(100, 4)) for _ in range(60)), 50])]
    assert found[-1] == 60 and found[-2] < most


def test_bursts_that_are_usual_are_no_anomalies(judge):
    chance = random.Random(0)
    found = judge([*(chance.choice([100, 101, 99, 102, 400]) for _ in range(300)), 4000])
    assert [n for n in found if n > 120] == [300]


def verdicts(values, grain="day", setup="", **options):
    """Straight from the SQL, by step. Step 739,000 is 2024-04-25."""
    series = f"""(
        select 'a' as group_value, 'm' as metric, cast(738999 + n as integer) as step, observed, 0 as noise
        from unnest({values}::double[]) with ordinality as given (observed, n)
    )"""
    with duckdb.connect() as db:
        sql = package().judge(series, grain, **options)
        sql = re.sub(r"\b(least|greatest)\(", r"strict_\1(", sql) if setup else sql
        return db.execute(f"{setup} select step - 739000, * from ({sql}) order by 1").fetchall()


def test_no_verdict_depends_on_what_least_makes_of_null():
    """Snowflake and BigQuery give NULL if any argument is NULL."""
    strict = ""
    for name in ("least", "greatest"):
        lists = [", ".join("abcd"[:count]) for count in (2, 3, 4)]
        forms = [f"({one}) as if({one.replace(',', ' +')} is null, null, {name}({one}))" for one in lists]
        strict += f"create macro strict_{name}{', '.join(forms)};"
    values = [0] * 6 + wobbling(100, 30) + [5] * 12 + wobbling(100, 20) + [0] * 20
    assert verdicts(values, setup=strict) == verdicts(values)


def test_latest_leaves_out_old_periods_and_changes_no_verdict():
    values = wobbling(100, 600) + wobbling(5, 30)
    whole, recent = verdicts(values, "week"), verdicts(values, "week", first_step="(select 739625 as start_step)")
    assert recent[-5:] == whole[-5:] and all(row[-2] for row in recent[-5:]) and len(recent) < 400


def test_an_accepted_level_keeps_its_weekends():
    weeks = [x * (0.3 if n % 7 >= 5 else 1) * (5 if n >= 70 else 1) for n, x in enumerate(wobbling(100, 120))]
    accepted = [{"new_level_from": "2024-07-04", "reason": "A merger."}]
    assert [row[0] for row in verdicts([*weeks, 100], accepted=accepted)[7:] if row[-2]] == [120]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"from": "2026-03-01", "reason": "x"}, "from and to"),
        ({"period": "2026-03-01"}, "needs a reason"),
        ({"period": "March", "reason": "x"}, "as the failing row has it"),
        ({"since": "2026-03-01", "reason": "x"}, "Use one of: period, from, to, new_level_from"),
        ({"from": "2026-03-09", "to": "2026-03-01", "reason": "x"}, "Swap them"),
    ],
)
def test_a_wrong_entry_of_accepted_says_why(entry, cause):
    with pytest.raises(dyetest.ConfigError, match=cause):
        package().findings("found", "steps", "day", accepted=[entry], has_incidents=True)


def test_a_dead_feed_never_becomes_normal(judge):
    assert list(judge(wobbling(100, 100) + [0] * 60 + wobbling(100, 5))) == list(range(100, 160))


def test_sensitivity(judge):
    values = [*wobbling(100, 30), 120]
    assert judge(values) == {} and 30 in judge(values, sensitivity=3)
    with pytest.raises(dyetest.ConfigError, match="above 0"):
        judge(values, sensitivity=0)


def test_too_little_history_is_said(judge):
    with pytest.warns(UserWarning, match="Too little history"):
        assert judge([100, 100, 100, 100_000]) == {}


def test_a_fix_that_loads_everything_twice_is_an_anomaly(judge):
    assert list(judge(wobbling(100, 60) + [0] * 20 + [190, 100, 100, 190, 100])) == [*range(60, 81), 83]
