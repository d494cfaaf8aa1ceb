"""Times the build that adds one month to the readings, against a full rebuild of the same data. Run it alone."""

import json
import os
import tempfile
from pathlib import Path

import click
import duckdb

from dyetest.common.sql import literal
from readings import readings_sql
from speed import ENVIRONMENT, seconds

LONG_AFTER = ("--vars", "{as_of: '2099-01-01'}")


def timed(folder: Path, *arguments: str) -> float:
    total = seconds(folder, "dbt", *arguments, *LONG_AFTER)
    results = json.loads((folder / "target/run_results.json").read_text())["results"]
    slowest = sorted(results, key=lambda one: -one["execution_time"])[:10]
    nodes = ", ".join(f"{one['unique_id'].split('.')[2]} {one['execution_time']:.1f}" for one in slowest)
    click.echo(f"dbt {' '.join(arguments)}: {total:.1f} s ({nodes})")
    return total


def monthly_files(folder: Path, rows: int, months: int, missed: float) -> list[Path]:
    with duckdb.connect() as db:
        db.execute(f"""
            create table readings as from ({readings_sql(rows // months * (months + 1), months=months + 1)})
            where hash(subscriber, period) % 10000 >= {missed * 10000}
        """)
        periods = [period for (period,) in db.execute("select distinct period from readings order by 1").fetchall()]
        for period in periods:
            db.execute(f"copy (from readings where period = '{period}') to {literal(folder / f'{period}.parquet')}")
    return [folder / f"{period}.parquet" for period in periods]


def filled_project(folder: Path, files: list[Path]) -> Path:
    seconds(folder.parent, "dyetest", "init", folder, "--empty")
    seconds(folder, "dyetest", "load", *files, *LONG_AFTER)
    return folder


@click.command(help=__doc__)
@click.option("--rows", type=click.IntRange(min=12), default=24_000_000, show_default=True)
@click.option("--months", type=click.IntRange(min=2), default=12, show_default=True, help="Before the new one.")
@click.option("--missed", type=click.FloatRange(0, 1), default=0.03, show_default=True, help="The share of reads.")
@click.option("--checks", is_flag=True, help="Also time the data tests, which read all months either way.")
@click.option(
    "--against",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A checkout of another version, whose full build is timed too.",
)
def main(rows: int, months: int, missed: float, checks: bool, against: Path | None) -> None:
    click.echo(f"{rows:,} readings in {months} months, DuckDB {duckdb.__version__}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        files = monthly_files(Path(scratch), rows, months, missed)
        folder = filled_project(Path(scratch) / "today", files[:-1])
        timed(folder, "run")
        seconds(folder, "dyetest", "load", files[-1], *LONG_AFTER)
        month, whole = timed(folder, "run"), timed(folder, "run", "--full-refresh")
        click.echo(f"A month costs {month / whole:.2f} of a full rebuild.")
        tests = timed(folder, "test") if checks else 0
        if checks:
            click.echo(f"With the checks on both sides, {(month + tests) / (whole + tests):.2f}.")
        if against:
            ENVIRONMENT["PYTHONPATH"] = str(against.resolve() / "scripts")
            folder = filled_project(Path(scratch) / "other", files)
            other = timed(folder, "run", "--full-refresh")
            click.echo(f"A full rebuild takes {whole / other:.2f} times as long as that of {against}.")
            if checks:
                click.echo(f"With the checks on both sides, {(whole + tests) / (other + timed(folder, 'test')):.2f}.")


if __name__ == "__main__":
    main()
