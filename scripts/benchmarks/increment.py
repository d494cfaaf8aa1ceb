"""Times the build that adds one month to the readings, against a full rebuild of the same data. Run it alone."""

import json
import os
import tempfile
from pathlib import Path

import click
import duckdb

from dyetest.common.sql import literal
from dyetest.meter.scaffold import write_project
from readings import readings_sql
from speed import seconds


def timed(folder: Path, *arguments: str) -> float:
    total = seconds(folder, "dbt", *arguments)
    results = json.loads((folder / "target/run_results.json").read_text())["results"]
    slowest = sorted(results, key=lambda one: -one["execution_time"])[:10]
    nodes = ", ".join(f"{one['unique_id'].split('.')[2]} {one['execution_time']:.1f}" for one in slowest)
    click.echo(f"dbt {' '.join(arguments)}: {total:.1f} s ({nodes})")
    return total


@click.command(help=__doc__)
@click.option("--rows", type=click.IntRange(min=12), default=24_000_000, show_default=True)
@click.option("--months", type=click.IntRange(min=2), default=12, show_default=True, help="Before the new one.")
@click.option("--checks", is_flag=True, help="Also time the data tests, which read all months either way.")
def main(rows: int, months: int, checks: bool) -> None:
    click.echo(f"{rows:,} readings in {months} months, DuckDB {duckdb.__version__}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_project(folder, empty=True)
        with duckdb.connect(folder / "readings.duckdb") as db:
            db.execute(f"create table readings as {readings_sql(rows // months * (months + 1), months=months + 1)}")
            files = []
            for (period,) in db.execute("select distinct period from readings order by 1").fetchall():
                files.append(folder / f"{period}.parquet")
                db.execute(f"copy (from readings where period = '{period}') to {literal(files[-1])}")
        seconds(folder, "dyetest", "load", *files[:-1])
        seconds(folder, "dbt", "run")
        seconds(folder, "dyetest", "load", files[-1])
        month, whole = timed(folder, "run"), timed(folder, "run", "--full-refresh")
        click.echo(f"A month costs {month / whole:.2f} of a full rebuild.")
        if checks:
            tests = timed(folder, "test")
            click.echo(f"With the checks on both sides, {(month + tests) / (whole + tests):.2f}.")


if __name__ == "__main__":
    main()
