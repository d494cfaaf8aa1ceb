"""Times the `hardened` suite against building the five stages, and `profile` against one hand-written query."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
import duckdb

from dyetest.common.sql import literal
from dyetest.meter.scaffold import write_project
from readings import write_readings

STAGES = "stg_readings_screened int_readings_deduped fct_consumption fct_region_summary rpt_region_mean"
COLUMNS = ["subscriber", "period", "region", "type", "index", "unit"]
FIGURES = ", ".join(f"count({name}), count(distinct {name}), min({name}), max({name})" for name in COLUMNS)


def dbt_seconds(project: Path, *arguments: str) -> dict[str, float]:
    """What each node took, which leaves out dbt's own start."""
    variables = "{meter_source: landing, as_of: 2027-01-15, dyetest_ledger: false}"
    command = [str(Path(sys.executable).with_name("dbt")), *arguments, "--quiet", "--vars", variables]
    subprocess.run(command, cwd=project, env=os.environ | {"DO_NOT_TRACK": "1"}, check=True)
    results = json.loads((project / "target/run_results.json").read_text())["results"]
    return {result["unique_id"].split(".")[2]: result["execution_time"] for result in results}


def process_seconds(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def compare(what: str, repeats: int, ours: Callable[[], float], reference: Callable[[], float]) -> None:
    pairs = [(reference(), ours()) for _ in range(repeats)]
    theirs, own = (median(seconds) for seconds in zip(*pairs, strict=True))
    click.echo(f"{what}: {own:.2f} s against {theirs:.2f} s, {own / theirs:.2f} times")


def time_hardened(project: Path, rows: int, repeats: int) -> None:
    write_project(project)
    write_readings(project / "warehouse.duckdb", rows)
    tests: dict[str, float] = {}

    def build() -> float:
        seconds = dbt_seconds(project, "run", "--select", "+rpt_region_mean")
        return sum(seconds[stage] for stage in STAGES.split())

    def test() -> float:
        tests.update(dbt_seconds(project, "test", "--selector", "hardened"))
        return sum(tests.values())

    compare("hardened, against the five stages", repeats, test, build)
    click.echo("  " + ", ".join(f"{name} {tests[name]:.1f}" for name in sorted(tests, key=lambda name: -tests[name])))


def time_profile(file: Path, rows: int, repeats: int) -> None:
    write_readings(file, rows)
    query = f"select count(*), {FIGURES}, avg(index), stddev_samp(index) from {literal(file)}"
    by_hand = "import duckdb, sys; duckdb.connect().execute(sys.argv[1]).fetchall()"
    compare(
        f"profile of a {file.suffix} file, against one query",
        repeats,
        lambda: process_seconds("-m", "dyetest", "profile", str(file), "--json"),
        lambda: process_seconds("-c", by_hand, query),
    )


@click.command(help=__doc__)
@click.option("--rows", type=click.IntRange(min=12), default=24_000_000, show_default=True)
@click.option("--repeats", type=click.IntRange(min=1), default=3, show_default=True, help="The median is printed.")
@click.option("--csv", is_flag=True, help="Profile a CSV file too.")
def main(rows: int, repeats: int, csv: bool) -> None:
    click.echo(f"{rows:,} readings, DuckDB {duckdb.__version__}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        time_hardened(Path(folder) / "warehouse", rows, repeats)
        for suffix in ["parquet", "csv"] if csv else ["parquet"]:
            time_profile(Path(folder) / f"readings.{suffix}", rows, repeats)


if __name__ == "__main__":
    main()
