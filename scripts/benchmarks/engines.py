"""Times `dbt build` of generated readings on DuckDB and on a local Spark session. Run it alone."""

import os
import shlex
import tempfile
from pathlib import Path

import click
import duckdb

from dyetest.common.sql import literal
from dyetest.meter.scaffold import write_project
from increment import timed
from readings import write_readings
from speed import ENVIRONMENT, seconds

# Any query that brought more than this to the driver would fail.
SPARK = f"""
    --master local[*] --driver-memory 12g --conf spark.driver.maxResultSize=32m
    --conf spark.sql.autoBroadcastJoinThreshold=1m --conf spark.sql.shuffle.partitions={4 * (os.cpu_count() or 1)}
    --conf spark.driver.host=127.0.0.1 --conf spark.driver.bindAddress=127.0.0.1 --conf spark.ui.enabled=false
    pyspark-shell
"""


@click.command(help=__doc__)
@click.option("--rows", type=click.IntRange(min=12), default=24_000_000, show_default=True)
@click.option("--target", "targets", type=click.Choice(["duckdb", "spark"]), multiple=True, default=["duckdb", "spark"])
def main(rows: int, targets: tuple[str, ...]) -> None:
    ENVIRONMENT.update(PYSPARK_SUBMIT_ARGS=shlex.join(SPARK.split()), SPARK_LOCAL_IP="127.0.0.1")
    click.echo(f"{rows:,} readings, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        folder, took = Path(scratch), {}
        write_project(folder, empty=True)
        write_readings(folder / "readings.parquet", rows)
        file = literal(folder / "readings.parquet")
        for target in targets:
            if target == "duckdb":
                with duckdb.connect(folder / "warehouse.duckdb") as db:
                    db.execute(f"create or replace table landing.meter_readings as from {file}")
            else:
                for sql in (
                    "create schema landing",
                    f"create table landing.meter_readings using parquet location {file}",
                ):
                    seconds(folder, "dbt", "run-operation", "run", "--args", f'{{sql: "{sql}"}}', "--target", target)
            took[target] = timed(folder, "build", "--exclude-resource-type", "unit_test", "--target", target)
    if len(took) == 2:
        click.echo(f"Spark takes {took['spark'] / took['duckdb']:.1f} times as long as DuckDB.")


if __name__ == "__main__":
    main()
