"""The anomaly method on series whose right answer is known."""

import math
import random
from datetime import date, timedelta

import pytest

import dyetest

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


@pytest.mark.parametrize("level", [20, 150, 1000])
def test_a_level_shift_is_flagged_and_then_learnt(judge, level):
    found = list(judge(wobbling(100, 40) + wobbling(level, 40) + [100]))
    assert found[0] == 40 and found[-2] < 50 and found[-1] == 80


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
