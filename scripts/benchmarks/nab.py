"""Scores `dyetest.anomalies` beside a rolling z-score on the real series of the Numenta Anomaly Benchmark.

Usage: python scripts/benchmarks/nab.py FOLDER [SENSITIVITY]
FOLDER is a checkout of github.com/numenta/NAB. Both methods get each series as hourly means, and never read a label.
"""

import json
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import duckdb

import dyetest

WARM_UP = 0.15
"""The share of each series that NAB leaves unscored."""
Z_HOURS = 168
Z_LIMITS = (3, 4, 5)
Hours = set[tuple[str, str]]
"""By series, and as dyetest writes a period."""


def load(db: duckdb.DuckDBPyConnection, folder: Path, windows: dict[str, list[list[str]]]) -> None:
    db.execute("create table hours (series text, hour timestamp, value double)")
    db.execute("create table windows (series text, first timestamp, last timestamp)")
    for name, labelled in windows.items():
        means = "select ?, date_trunc('hour', timestamp), avg(value) from read_csv(?) group by 2"
        db.execute(f"insert into hours {means}", [name, str(folder / "data" / name)])
        for first, last in labelled:
            db.execute("insert into windows values (?, date_trunc('hour', ?::timestamp), ?)", [name, first, last])


def flagged_by_dyetest(db: duckdb.DuckDBPyConnection, names: list[str], sensitivity: float) -> Hours:
    found: Hours = set()
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        file = Path(scratch) / "series.parquet"
        for name in names:
            db.sql("from hours where series = ?", params=[name]).write_parquet(str(file))
            anomalies = dyetest.anomalies(file, period="hour", metric="avg(value)", sensitivity=sensitivity)
            found |= {(name, anomaly.period) for anomaly in anomalies}
    return found


def flagged_by_z_score(db: duckdb.DuckDBPyConnection, limit: float) -> Hours:
    query = f"""
        select series, strftime(hour, '%Y-%m-%d %H:00') from hours
        window earlier as (partition by series order by hour rows between {Z_HOURS} preceding and 1 preceding)
        qualify abs(value - avg(value) over earlier) > ? * stddev_samp(value) over earlier
    """
    return set(db.execute(query, [limit]).fetchall())


def score(db: duckdb.DuckDBPyConnection, names: list[str], flagged: Hours) -> str:
    query = f"""
        select hours.series, strftime(hour, '%Y-%m-%d %H:00'), first from hours
        left join windows on hours.series = windows.series and hour between first and last
        where list_contains(?, hours.series)
        qualify percent_rank() over (partition by hours.series order by hour) >= {WARM_UP}
    """
    hours = db.execute(query, [names]).fetchall()
    windows = {(name, window) for name, _, window in hours if window}
    found = {(name, window) for name, hour, window in hours if window and (name, hour) in flagged}
    tally = Counter((bool(window), (name, hour) in flagged) for name, hour, window in hours)
    inside, outside = (tally[is_in, True] / (tally[is_in, True] + tally[is_in, False]) for is_in in (True, False))
    return f"{len(found):7} of {len(windows)} {inside:21.1%} {outside:20.2%}"


def main(folder: Path, sensitivity: float) -> None:
    labels = json.loads((folder / "labels/combined_windows.json").read_text(encoding="utf-8"))
    names = sorted(name for name in labels if name.startswith("real"))
    with duckdb.connect() as db:
        load(db, folder, {name: labels[name] for name in names})
        methods = {"dyetest": flagged_by_dyetest(db, names, sensitivity)}
        methods |= {f"z-score over {limit}": flagged_by_z_score(db, limit) for limit in Z_LIMITS}
        print(f"{'':28} {'windows found':>13} {'hours in them flagged':>21} {'other hours flagged':>20}")
        # Only every other series, in alphabetical order, was looked at while the method was made.
        for half, members in {"tuning half": names[::2], "other half": names[1::2]}.items():
            for method, flagged in methods.items():
                print(f"{half:12} {method:15} {score(db, members, flagged)}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1], "labels").is_dir():
        sys.exit(__doc__)
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1)
