"""Times the whole `dyetest load` command against DuckDB's own read_csv into a table, each in a new process."""

import os
import shutil
import tempfile
from pathlib import Path

import click
import duckdb

from dyetest.meter.scaffold import write_project
from package_cost import compare, process_seconds
from readings import write_readings

BY_HAND = """
import duckdb, sys
with duckdb.connect(sys.argv[1]) as db:
    db.execute("create table readings as from read_csv(?)", [sys.argv[2]])
"""


@click.command(help=__doc__)
@click.option("--rows", type=click.IntRange(min=12), default=2_000_000, show_default=True)
@click.option("--repeats", type=click.IntRange(min=1), default=5, show_default=True, help="The median is printed.")
def main(rows: int, repeats: int) -> None:
    click.echo(f"{rows:,} readings, DuckDB {duckdb.__version__}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        file, project, database = (Path(folder) / name for name in ("readings.csv", "warehouse", "by_hand.duckdb"))
        write_readings(file, rows)

        def load() -> float:
            shutil.rmtree(project, ignore_errors=True)
            write_project(project, empty=True)
            place = ["--project-dir", str(project), "--profiles-dir", str(project), "--target", "duckdb"]
            return process_seconds("-m", "dyetest", "load", str(file), *place)

        def read_csv() -> float:
            database.unlink(missing_ok=True)
            return process_seconds("-c", BY_HAND, str(database), str(file))

        compare("load of a clean CSV file, against read_csv", repeats, load, read_csv)


if __name__ == "__main__":
    main()
