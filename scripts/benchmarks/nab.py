"""Scores the anomaly method beside a rolling z-score on the real series of the Numenta Anomaly Benchmark.

Usage: python scripts/benchmarks/nab.py FOLDER [SENSITIVITY]
FOLDER is a checkout of github.com/numenta/NAB. Both methods get each series as hourly means, and never read a label.
The constants were chosen on these series: anomaly_tuning.py gives the figures with each left out.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import duckdb

from dyetest.dbt.macros import package

WARM_UP = 0.15
"""The share of each series that NAB leaves unscored."""
Z_HOURS = 168
Z_LIMITS = (3, 4, 5)
HEADING = f"{'windows found':>13} {'hours in them flagged':>21} {'other hours flagged':>20}"
Hours = set[tuple[str, str]]
"""By series, and as dyetest writes a period."""
Tally = Counter[tuple[str, bool]]
"""Each `window`, and each hour `inside` or `outside` one, by whether it was flagged."""


def load(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
    labels = json.loads((folder / "labels/combined_windows.json").read_text(encoding="utf-8"))
    db.execute("create table hours (series text, hour timestamp, value double)")
    db.execute("create table windows (series text, first timestamp, last timestamp)")
    db.execute("create table measured (group_value text, metric text, step integer, observed double, noise integer)")
    one = package().metric_series("(from hours where series = $name)", "hour", "hour", "avg(value)")
    for name in sorted(name for name in labels if name.startswith("real")):
        means = "select ?, date_trunc('hour', timestamp), avg(value) from read_csv(?) group by 2"
        db.execute(f"insert into hours {means}", [name, str(folder / "data" / name)])
        # As a metric of its own, no series is another's peer.
        db.execute(f"insert into measured select * replace ($name as metric) from ({one})", {"name": name})
        for first, last in labels[name]:
            db.execute("insert into windows values (?, date_trunc('hour', ?::timestamp), ?)", [name, first, last])


def flagged_by_dyetest(db: duckdb.DuckDBPyConnection, sensitivity: float = 1) -> Hours:
    judged, hour = package().judge("measured", "hour", sensitivity), package().step_label("step", "hour")
    return set(db.execute(f"select metric, {hour} from ({judged}) where is_anomaly").fetchall())


def flagged_by_z_score(db: duckdb.DuckDBPyConnection, limit: float) -> Hours:
    query = f"""
        select series, strftime(hour, '%Y-%m-%d %H:00') from hours
        window earlier as (partition by series order by hour rows between {Z_HOURS} preceding and 1 preceding)
        qualify abs(value - avg(value) over earlier) > ? * stddev_samp(value) over earlier
    """
    return set(db.execute(query, [limit]).fetchall())


def tally(db: duckdb.DuckDBPyConnection, flagged: Hours) -> dict[str, Tally]:
    query = f"""
        select hours.series, strftime(hour, '%Y-%m-%d %H:00'), first from hours
        left join windows on hours.series = windows.series and hour between first and last
        qualify percent_rank() over (partition by hours.series order by hour) >= {WARM_UP}
    """
    hours = db.execute(query).fetchall()
    tallies: dict[str, Tally] = {name: Counter() for name in sorted({name for name, _, _ in hours})}
    for name, hour, window in hours:
        tallies[name]["inside" if window else "outside", (name, hour) in flagged] += 1
    found = {(name, window) for name, hour, window in hours if (name, hour) in flagged}
    for name, window in {(name, window) for name, _, window in hours if window}:
        tallies[name]["window", (name, window) in found] += 1
    return tallies


def figures(tallies: Iterable[Tally]) -> str:
    total: Tally = sum(tallies, Counter())
    inside, outside = (total[at, True] / (total[at, True] + total[at, False]) for at in ("inside", "outside"))
    found, missed = total["window", True], total["window", False]
    return f"{found:6} of {found + missed} {inside:21.1%} {outside:20.2%}"


def main(folder: Path, sensitivity: float) -> None:
    with duckdb.connect() as db:
        load(db, folder)
        methods = {"dyetest": flagged_by_dyetest(db, sensitivity)}
        methods |= {f"z-score over {limit}": flagged_by_z_score(db, limit) for limit in Z_LIMITS}
        print(f"{'':15} {HEADING}")
        for method, flagged in methods.items():
            print(f"{method:15} {figures(tally(db, flagged).values())}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not Path(sys.argv[1], "labels").is_dir():
        sys.exit(__doc__)
    main(Path(sys.argv[1]), float(sys.argv[2]) if sys.argv[2:] else 1)
