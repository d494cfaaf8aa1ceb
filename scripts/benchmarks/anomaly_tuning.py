"""Chooses the constants of macros/anomalies/constants.sql, and scores the choice with each series left out in turn.

Usage: python scripts/benchmarks/anomaly_tuning.py EIA_FILE NAB_FOLDER
For each series, the constants are chosen on all the others of both data sets, and only its own result with them counts.
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import duckdb

import eia
import nab
from dyetest.dbt.macros import package

CANDIDATES = {"errors": (8, 12), "hourly_errors": (4, 5, 8), "share": (0.3, 0.35), "bursts": (2, 3), "calm": (2, 3)}
Setting = tuple[float, ...]
Tallies = dict[str, eia.Tally]
"""By series."""


def shortfall(tallies: Tallies, z_score: Tallies, left_out: str | None) -> list[float]:
    """Each kind of mistake as a multiple of what is aimed at, the worst first."""
    ours, theirs = ([one for name, one in part.items() if name != left_out] for part in (tallies, z_score))
    aims = [
        (1 - eia.flagged_share(ours, "wrong")) / 0.15,
        eia.flagged_share(ours, "clean") / 0.001,
        (1 - eia.flagged_share(ours, "window")) / (1 - eia.flagged_share(theirs, "window")),
        # An incident stays red where a z-score falls silent, so no candidate comes near its share of hours.
        eia.flagged_share(ours, "outside") / (3 * eia.flagged_share(theirs, "outside")),
    ]
    return sorted(aims, reverse=True)


def choose(results: dict[Setting, Tallies], z_score: Tallies, left_out: str | None = None) -> Setting:
    return min(results, key=lambda setting: shortfall(results[setting], z_score, left_out))


def figures(tallies: Tallies, z_score: Tallies) -> str:
    wrong, clean = (eia.flagged_share(tallies.values(), label) for label in ("wrong", "clean"))
    return f"{wrong:10.1%} {clean:10.3%} {nab.figures(tallies[name] for name in z_score)}"


def main(file: Path, folder: Path) -> None:
    results: dict[Setting, Tallies] = {}
    by_sql: dict[str, Tallies] = {}
    print(", ".join(CANDIDATES))
    print(f"{'':28} {'wrong days':>10} {'clean days':>10} {nab.HEADING}")
    with duckdb.connect() as db:
        nab.load(db, folder)
        z_score = nab.tally(db, nab.flagged_by_z_score(db, 3))
        for setting in product(*CANDIDATES.values()):
            # `package` keeps one set of macros for each way of calling it.
            for macros in (package(), package(engine="duckdb")):
                macros.anomaly_constants = dict(zip(CANDIDATES, setting, strict=True)).copy
            daily, hourly = (package().judge("series", grain) for grain in ("day", "hour"))
            by_sql[daily] = by_sql.get(daily) or eia.tally(file)
            by_sql[hourly] = by_sql.get(hourly) or nab.tally(db, nab.flagged_by_dyetest(db))
            results[setting] = by_sql[daily] | by_sql[hourly]
            print(f"{setting!s:28} {figures(results[setting], z_score)}", flush=True)
    best = choose(results, z_score)
    chosen = {name: choose(results, z_score, left_out=name) for name in results[best]}
    print(f"{'each series left out':28} {figures({name: results[one][name] for name, one in chosen.items()}, z_score)}")
    print(f"{'z-score over 3':50} {nab.figures(z_score.values())}")
    print(f"Chosen on all series: {best}. With one left out: {dict(Counter(chosen.values()))}.")


if __name__ == "__main__":
    if len(sys.argv) != 3 or not Path(sys.argv[2], "labels").is_dir():
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
